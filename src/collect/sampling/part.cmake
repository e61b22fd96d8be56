# The readers of Python frames and open scopes serve the preloaded sampler as well.
scopetab_sources(sampling_sources collect/sampling/os record/samples/readers)
target_sources(scopetab_tool PRIVATE ${sampling_sources})
find_library(LIBRT_LIBRARY rt) # timer_create, before glibc 2.34
if(LIBRT_LIBRARY)
  target_link_libraries(scopetab_tool PRIVATE rt)
endif()
