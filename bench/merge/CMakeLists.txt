add_executable(bench_ranks ranks.c)
target_link_libraries(bench_ranks PRIVATE scopetab_tool)
scopetab_bench(merge COMMAND bench_ranks $<TARGET_FILE:scopetab_cli>)
