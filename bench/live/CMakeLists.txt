scopetab_program(bench_watching watching.c)
target_include_directories(bench_watching PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
scopetab_bench(watching COMMAND bench_watching $<TARGET_FILE:scopetab_cli> DEPENDS scopetab_cli)
