scopetab_program(thread_pool pool.c)
scopetab_cli_test(across_traces)
scopetab_cli_test(across_live)

# Only for clang-tidy: the test builds it with each compiler that has OpenMP.
add_library(openmp_regions OBJECT EXCLUDE_FROM_ALL regions.c)
target_compile_options(openmp_regions PRIVATE -fopenmp)
target_include_directories(openmp_regions PRIVATE ${PROJECT_SOURCE_DIR}/include)
