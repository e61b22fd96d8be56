scopetab_program(bench_scopes scopes.c)
target_include_directories(bench_scopes PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
scopetab_bench(scopes COMMAND bench_scopes)
