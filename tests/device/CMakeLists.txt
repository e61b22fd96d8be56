scopetab_unit_test(device)
scopetab_cli_test(opencl)
