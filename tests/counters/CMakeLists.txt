scopetab_unit_test(event_ids)
scopetab_unit_test(catalogue)
scopetab_cli_test(counters_cli)
scopetab_cli_test(counter_columns)
scopetab_cli_test(counter_collection)

if(SCOPETAB_HAVE_CUDA)
  scopetab_program(counter_scenes counter_scenes.c)
  target_link_libraries(counter_scenes PRIVATE cuda_double)
endif()

# libnvperf_host clears 100 MB as it loads, which ThreadSanitizer would follow byte by byte. It would
# also sleep for a second at each exit that leaves the double's thread.
set_property(TEST catalogue counters_cli counter_collection
             APPEND PROPERTY ENVIRONMENT
             TSAN_OPTIONS=${race_options}:intercept_intrin=0:atexit_sleep_ms=0)
