scopetab_unit_test(sampling_parts)

# Programs as a distribution builds them: optimised, with no frame pointers and no sanitizer.
function(sampled_program name)
  cmake_parse_arguments(arg "LIBRARY" "" "SOURCES;OPTIONS;LINK" ${ARGN})
  if(arg_LIBRARY)
    add_library(${name} MODULE ${arg_SOURCES})
  else()
    add_executable(${name} ${arg_SOURCES})
  endif()
  target_include_directories(${name} PRIVATE .)
  target_compile_options(${name} PRIVATE -O2 -g -fno-sanitize=all -fomit-frame-pointer ${arg_OPTIONS})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES LINK_OPTIONS "${arg_LINK}"
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endfunction()

sampled_program(sampled_shares SOURCES programs/shares.c)
sampled_program(sampled_stripped SOURCES programs/shares.c LINK -s)
sampled_program(sampled_classes SOURCES programs/classes.cpp)
sampled_program(sampled_hazards SOURCES programs/hazards.c)
sampled_program(sampled_first LIBRARY SOURCES programs/plugin.c OPTIONS -DNAME=in_first)
sampled_program(sampled_other LIBRARY SOURCES programs/plugin.c OPTIONS -DNAME=in_other)
scopetab_program(sampled_scoped programs/scoped.c)
target_include_directories(sampled_scoped PRIVATE .)

foreach(name native languages hazards attach)
  scopetab_cli_test(sampling_${name})
  set_property(TEST sampling_${name} APPEND PROPERTY ENVIRONMENT SCOPETAB_TEST_CC=${CMAKE_C_COMPILER})
endforeach()
