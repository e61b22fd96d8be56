# Unwinding and naming read files with libdw, which collect/symbols has looked for.
if(have_libdw)
  find_library(LIBELF_LIBRARY elf REQUIRED)
  target_link_libraries(scopetab_tool PRIVATE ${LIBELF_LIBRARY})
  scopetab_sources(unwind_sources collect/unwind/libdw)
else()
  scopetab_sources(unwind_sources collect/unwind/absent)
endif()
target_sources(scopetab_tool PRIVATE ${unwind_sources})
