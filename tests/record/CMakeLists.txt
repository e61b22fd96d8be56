foreach(name figures misuse caps spool)
  scopetab_unit_test(record_${name} clocked.c)
endforeach()

scopetab_program(scenario scenario.c scenario_life.c scenario_load.c)
target_link_libraries(scenario PRIVATE ${CMAKE_DL_LIBS})
scopetab_program(exceptions exceptions.cpp)
add_library(inline_scopes_copy OBJECT inline_scopes.cpp)
target_compile_definitions(inline_scopes_copy PRIVATE SECOND_COPY)
target_link_libraries(inline_scopes_copy PRIVATE scopetab)
scopetab_program(inline_scopes inline_scopes.cpp $<TARGET_OBJECTS:inline_scopes_copy>)

foreach(name left right)
  add_library(plugin_${name} MODULE plugin.c)
  target_compile_definitions(plugin_${name} PRIVATE PLUGIN_NAME="${name}")
  target_link_libraries(plugin_${name} PRIVATE scopetab)
endforeach()
add_executable(plugin_host plugin_host.c)
target_link_libraries(plugin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# These link no library at all, and the static one.
add_executable(exceptions_disabled exceptions.cpp)
target_include_directories(exceptions_disabled PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(exceptions_disabled PRIVATE SCTAB_DISABLE)
add_executable(exceptions_static exceptions.cpp)
target_link_libraries(exceptions_static PRIVATE scopetab::static)

# A program that is easy to disturb, as nobody edited it and with the library inside.
foreach(name fragile fragile_static)
  add_executable(${name} fragile.c)
  target_compile_options(${name} PRIVATE -finstrument-functions)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(fragile_static PRIVATE -Wl,-u,sctab_version scopetab::static)

set_target_properties(fragile fragile_static plugin_left plugin_right plugin_host
  exceptions_disabled exceptions_static
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)

foreach(name endings life load storage intrusion losses cost)
  scopetab_cli_test(run_${name})
endforeach()

# A second of the soak is a test; `make soak` is the whole. Sanitizers hold freed memory back.
scopetab_program(soak_threads soak.c)
if(NOT SCOPETAB_SANITIZE)
  add_test(NAME soak COMMAND soak_threads 1)
  set_tests_properties(soak PROPERTIES LABELS cli TIMEOUT 600)
endif()
add_custom_target(soak
  COMMAND ${CMAKE_COMMAND} -E env SCOPETAB_TEST_KILLS=200
          ${CMAKE_CTEST_COMMAND} --output-on-failure -R run_endings
  COMMAND soak_threads 600
  DEPENDS scenario scopetab_product USES_TERMINAL VERBATIM)
