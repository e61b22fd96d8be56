foreach(name format_xspace format_nsight format_samples)
  scopetab_cli_test(${name})
endforeach()
