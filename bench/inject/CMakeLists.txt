# The program is not linked with scopetab: it is measured as `scopetab run` injects it.
add_executable(bench_injected injected.c functions.c)
target_include_directories(bench_injected PRIVATE
                           .. ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bench_injected PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(functions.c PROPERTIES COMPILE_OPTIONS -finstrument-functions)
set_target_properties(bench_injected PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
if(NVTX_INCLUDE_DIR)
  target_compile_options(bench_injected PRIVATE -DHAVE_NVTX -isystem${NVTX_INCLUDE_DIR})
endif()
scopetab_bench(injected
  COMMAND scopetab_cli run --quiet --exclude ^excluded -- $<TARGET_FILE:bench_injected>
  COMMAND scopetab_cli run --quiet --max-depth 1 -- $<TARGET_FILE:bench_injected> flat
  COMMAND $<TARGET_FILE:bench_injected> untracked
  COMMAND scopetab_cli run --quiet --memory -- $<TARGET_FILE:bench_injected> tracked
  DEPENDS bench_injected)
