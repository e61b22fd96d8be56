scopetab_unit_test(event_ids)
scopetab_unit_test(catalogue)
scopetab_cli_test(counters_cli)
scopetab_cli_test(counter_columns)
scopetab_cli_test(counter_collection)

if(SCOPETAB_HAVE_CUDA)
  scopetab_program(counter_scenes counter_scenes.c)
  target_link_libraries(counter_scenes PRIVATE cuda_double)
endif()

# Up to gcc 13, LeakSanitizer can misread the thread-local block of a library that is opened at run
# time, such as libnvperf_host, and crash. Leaks are still found without that interceptor.
set_property(TEST catalogue counters_cli counter_collection
             APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=intercept_tls_get_addr=0)
