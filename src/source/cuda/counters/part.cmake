# Only nvidia/ includes NVIDIA's headers. Without them, absent/ says what is missing.
if(SCOPETAB_HAVE_CUDA)
  scopetab_sources(counter_sources source/cuda/counters source/cuda/counters/nvidia)
  set_property(SOURCE source/cuda/counters/nvidia/range.c
               APPEND PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_LIST_DIR}/nvidia/shim)
else()
  scopetab_sources(counter_sources source/cuda/counters source/cuda/counters/absent)
endif()
target_sources(scopetab_objects PRIVATE ${counter_sources})
