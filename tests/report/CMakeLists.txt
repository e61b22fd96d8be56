scopetab_unit_test(report_views fixture.c)
scopetab_unit_test(report_groups fixture.c)
scopetab_unit_test(report_text fixture.c)
scopetab_unit_test(report_values)
