scopetab_unit_test(timing)
scopetab_unit_test(sctab sample.c)
scopetab_unit_test(merge sample.c)
scopetab_unit_test(measures sample.c)
