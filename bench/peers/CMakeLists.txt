# Programs for `make bench-peers`. Those of a peer that is not installed are left out.
function(peer_program name)
  scopetab_program(peer_${name} measure.c ${ARGN})
  target_include_directories(peer_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
endfunction()

peer_program(scopetab scopetab.c)
peer_program(functions functions.c)
set_source_files_properties(functions.c PROPERTIES COMPILE_OPTIONS -finstrument-functions)

add_executable(peer_native native.cpp)
set_target_properties(peer_native PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)

find_path(PAPI_INCLUDE_DIR papi.h)
find_library(PAPI_LIBRARY papi)
if(PAPI_INCLUDE_DIR AND PAPI_LIBRARY)
  peer_program(papi papi.c)
  target_link_libraries(peer_papi PRIVATE ${PAPI_LIBRARY})
endif()

# install-conda installs Tracy, PyTorch and py-spy here.
set(conda ${PROJECT_BINARY_DIR}/conda)
if(EXISTS ${conda}/lib/libTracyClient.so)
  peer_program(tracy tracy.cpp)
  target_include_directories(peer_tracy SYSTEM PRIVATE ${conda}/include/tracy)
  target_compile_definitions(peer_tracy PRIVATE TRACY_ENABLE)
  target_link_libraries(peer_tracy PRIVATE ${conda}/lib/libTracyClient.so)
endif()

find_package(simdjson QUIET)
if(simdjson_FOUND)
  scopetab_program(peer_simdjson simdjson.cpp)
  target_link_libraries(peer_simdjson PRIVATE simdjson::simdjson)
  # Its fast interface picks the instruction set when it is compiled.
  target_compile_options(peer_simdjson PRIVATE -O3 -march=native)
  set_target_properties(peer_simdjson PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_custom_target(bench-peers USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/import
          ${Python3_EXECUTABLE} -B -u ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
          ${PROJECT_BINARY_DIR} ${conda}/bin/python)
get_directory_property(programs BUILDSYSTEM_TARGETS)
list(FILTER programs INCLUDE REGEX "^peer_")
add_dependencies(bench-peers scopetab_product ${programs})
