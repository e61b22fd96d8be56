scopetab_unit_test(cuda_parts)

if(SCOPETAB_HAVE_CUDA)
  add_subdirectory(double)
endif()
