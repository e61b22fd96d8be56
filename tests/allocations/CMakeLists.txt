# Programs that know nothing of scopetab, built without frame pointers.
function(allocating_program name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -O2 -g -fomit-frame-pointer -fno-builtin)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endfunction()

allocating_program(holders holders.c)
allocating_program(holders_containers containers.cpp)
allocating_program(holders_scoped scoped.c)
target_link_libraries(holders_scoped PRIVATE scopetab)
foreach(name first other)
  add_library(holders_${name} MODULE plugin.c)
  target_compile_definitions(holders_${name} PRIVATE NAME=${name})
  target_compile_options(holders_${name} PRIVATE -O2 -fomit-frame-pointer -fno-builtin)
  set_target_properties(holders_${name} PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endforeach()

scopetab_cli_test(allocations)
set_property(TEST allocations APPEND PROPERTY ENVIRONMENT SCOPETAB_TEST_LIBDW=${SCOPETAB_HAVE_LIBDW})
