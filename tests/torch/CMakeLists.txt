scopetab_unit_test(tensor_blocks)

if(SCOPETAB_HAVE_CUDA)
  # Named as PyTorch's own CUDA allocator is, since scopetab finds that by its file name.
  add_library(torch_device_double MODULE device_double.c)
  target_link_libraries(torch_device_double PRIVATE cuda_double)
  set_target_properties(torch_device_double PROPERTIES
    OUTPUT_NAME c10_cuda LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endif()

foreach(name python_calls torch_parity torch_corners torch_layout torch_cuda)
  scopetab_cli_test(${name})
endforeach()
