add_executable(bench_allocating allocating.cpp)
target_compile_options(bench_allocating PRIVATE -O2 -g -fomit-frame-pointer)
target_link_libraries(bench_allocating PRIVATE Threads::Threads)
set_target_properties(bench_allocating PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
scopetab_bench(allocations
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/beside_heaptrack.py
          $<TARGET_FILE:scopetab_cli> $<TARGET_FILE:bench_allocating>
  DEPENDS scopetab_cli bench_allocating)
