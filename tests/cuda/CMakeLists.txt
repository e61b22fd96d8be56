scopetab_unit_test(cuda_parts)

if(SCOPETAB_HAVE_CUDA)
  add_subdirectory(double)
  foreach(name cuda_scenes cuda_replay)
    scopetab_program(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE cuda_double)
  endforeach()
  add_executable(cuda_unlinked cuda_unlinked.c)
  target_link_libraries(cuda_unlinked PRIVATE cuda_double)
  set_target_properties(cuda_unlinked PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endif()
scopetab_program(cuda_asked cuda_asked.c)

scopetab_cli_test(cuda)
scopetab_cli_test(cuda_replay)
scopetab_cli_test(cuda_machine)
