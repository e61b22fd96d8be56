# What the folders under tests/, examples/ and bench/ declare their contents with.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# Up to gcc 13, LeakSanitizer can misread the thread-local block of a library that is opened at run
# time, and crash. Leaks are still found without that interceptor.
set(leak_options LSAN_OPTIONS=intercept_tls_get_addr=0)
set(race_options "suppressions='${PROJECT_SOURCE_DIR}/tests/support/tsan.supp'")

add_custom_target(unit_tests)

set(show_skipped "\\\"${PROJECT_SOURCE_DIR}/scripts/show_skipped\\\" \\\"${PROJECT_BINARY_DIR}\\\"")
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake "set(CTEST_CUSTOM_POST_TEST \"${show_skipped}\")\n")

# A cmocka test from test_NAME.c and any further sources. It sees the project's internals.
function(scopetab_unit_test name)
  add_executable(test_${name} test_${name}.c ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${CMOCKA_INCLUDE_DIR})
  target_compile_definitions(test_${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE scopetab_tool ${CMOCKA_LIBRARY})
  add_dependencies(unit_tests test_${name})
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES
    LABELS unit TIMEOUT 600 SKIP_RETURN_CODE 77 ENVIRONMENT ${leak_options})
endfunction()

# A command-line test: the unittest file test_NAME.py, which imports tests/support/harness.py.
function(scopetab_cli_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set(environment SCOPETAB_TEST_BUILD=${PROJECT_BINARY_DIR}
                  SCOPETAB_TEST_SANITIZE=${SCOPETAB_SANITIZE}
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support ${leak_options}
                  TSAN_OPTIONS=${race_options})
  if(NOT SCOPETAB_HAVE_LIBDW) # or every run would warn that it cannot sample
    list(APPEND environment SCOPETAB_NO_SAMPLE=1)
  endif()
  # `ctest -L torch` picks the files that do more when SCOPETAB_TEST_PYTHON names a PyTorch.
  set(labels cli)
  file(STRINGS test_${name}.py mentions REGEX "needs_torch|SCOPETAB_TEST_PYTHON")
  if(mentions)
    list(APPEND labels torch)
  endif()
  set_tests_properties(${name} PROPERTIES
    LABELS "${labels}" TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

# The target bench-NAME, which `make bench` runs: scopetab_bench(NAME COMMAND ... DEPENDS ...).
add_custom_target(bench)
function(scopetab_bench name)
  add_custom_target(bench-${name} ${ARGN} USES_TERMINAL VERBATIM)
  add_dependencies(bench bench-${name})
endfunction()
