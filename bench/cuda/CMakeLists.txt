if(SCOPETAB_HAVE_CUDA)
  scopetab_program(bench_launch bench_launch.c)
  target_include_directories(bench_launch PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(bench_launch PRIVATE cuda_double)
  scopetab_bench(launch DEPENDS bench_launch
    COMMAND ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/double
            DOUBLE_RECORDS_A_BUFFER=0 $<TARGET_FILE:bench_launch>)
endif()
