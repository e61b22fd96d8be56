find_path(YAJL_INCLUDE_DIR yajl/yajl_parse.h REQUIRED)
find_library(YAJL_LIBRARY yajl REQUIRED)

scopetab_unit_test(import_json reading.c)
# The same tests, on a copy of the reader that uses no vector instructions.
file(GLOB reader ${PROJECT_SOURCE_DIR}/src/import/json/json*.c)
foreach(part chrome/document chrome/event chrome/fields chrome/name_end chrome/reader
             chrome/loose chrome/resume)
  list(APPEND reader ${PROJECT_SOURCE_DIR}/src/import/${part}.c)
endforeach()
scopetab_unit_test(import_scalar reading.c ${reader})
target_compile_definitions(test_import_scalar PRIVATE SCOPETAB_SCALAR)
foreach(test test_import_json test_import_scalar)
  target_include_directories(${test} SYSTEM PRIVATE ${YAJL_INCLUDE_DIR})
  target_link_libraries(${test} PRIVATE ${YAJL_LIBRARY})
endforeach()

scopetab_unit_test(import_blocks reading.c)
scopetab_unit_test(import_details reading.c)
scopetab_unit_test(import_no_gzip reading.c)
scopetab_unit_test(import_sort)
scopetab_unit_test(import_memory reading.c)
target_link_options(test_import_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

foreach(name trace_rules trace_random trace_spellings trace_damage trace_files trace_writers
             trace_cases trace_devices trace_mending
             conformance)
  scopetab_cli_test(${name})
endforeach()
