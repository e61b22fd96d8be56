scopetab_program(thread_pool pool.c)
scopetab_cli_test(across_traces)
scopetab_cli_test(across_live)
