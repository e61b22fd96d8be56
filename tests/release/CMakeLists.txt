scopetab_cli_test(old_profiles)
scopetab_cli_test(old_programs)

# These look at the files that are released, which a sanitizer's build is not.
if(NOT SCOPETAB_SANITIZE AND SCOPETAB_INSTALL)
  foreach(name surface install)
    scopetab_cli_test(${name})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
                 CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND})
  endforeach()
endif()

# Built here only to be checked like all other code; the tests build them as a user would.
scopetab_program(consumer consumer/consumer.c)
scopetab_program(old_program old_program.c)
add_library(constants OBJECT constants.c)
target_link_libraries(constants PRIVATE scopetab)
