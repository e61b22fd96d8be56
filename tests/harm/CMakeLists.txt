# A program that knows nothing of scopetab, but whose functions `run` records.
add_executable(hazards hazards.c)
target_compile_options(hazards PRIVATE -finstrument-functions)
target_link_libraries(hazards PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(hazards PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)

foreach(name programs job_control outputs)
  scopetab_cli_test(harm_${name})
endforeach()
