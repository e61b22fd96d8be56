scopetab_program(bench_scopes scopes.c)
target_include_directories(bench_scopes PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
scopetab_bench(scopes COMMAND bench_scopes)

scopetab_program(bench_live_threads live_threads.c)
scopetab_bench(live-threads
  COMMAND bench_live_threads $<TARGET_FILE:scopetab_cli> DEPENDS scopetab_cli)
