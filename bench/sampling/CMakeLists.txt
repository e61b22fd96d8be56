add_executable(bench_interruptions interruptions.c)
set_target_properties(bench_interruptions PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
scopetab_bench(sampling
  COMMAND ${Python3_EXECUTABLE} -B -u ${CMAKE_CURRENT_SOURCE_DIR}/cost.py ${PROJECT_BINARY_DIR}
  COMMAND ${Python3_EXECUTABLE} -B -u ${CMAKE_CURRENT_SOURCE_DIR}/agreement.py ${PROJECT_BINARY_DIR}
  DEPENDS scopetab_product bench_interruptions sampled_hazards)
