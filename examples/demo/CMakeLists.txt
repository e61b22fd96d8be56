scopetab_program(indexer demo.c)
add_custom_target(demo
  COMMAND scopetab_cli run --timeline -o ${PROJECT_BINARY_DIR}/demo.sctab -- $<TARGET_FILE:indexer>
  COMMAND ${CMAKE_COMMAND} -E echo
          "Next, try: build/scopetab report build/demo.sctab --view tree --columns stats,memory"
  DEPENDS indexer scopetab_product USES_TERMINAL VERBATIM)
