foreach(name python_record python_profiles python_torch python_notebook)
  scopetab_cli_test(${name})
endforeach()
