scopetab_unit_test(live_difference ../record/clocked.c ../model/sample.c)
scopetab_unit_test(live_ring ../record/clocked.c)

scopetab_program(service service.c)

foreach(name snapshot intervals top screen)
  scopetab_cli_test(live_${name})
endforeach()
