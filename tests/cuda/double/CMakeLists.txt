# One library, in build/double under the names of both the driver and CUPTI. A test puts that folder
# on LD_LIBRARY_PATH.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda_double SHARED ${sources})
target_include_directories(cuda_double PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src/source/cuda/counters/nvidia/shim)
target_link_libraries(cuda_double PUBLIC scopetab_cuda_headers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(cuda_double PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(cuda_double PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/double)
add_custom_command(TARGET cuda_double POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${PROJECT_BINARY_DIR}/double/libcupti.so.13)
