# The Python that SCOPETAB_TEST_PYTHON names, when the benchmark runs, should have PyTorch.
scopetab_bench(torch
  COMMAND sh -c "exec \"\${SCOPETAB_TEST_PYTHON:-$0}\" -B \"$@\"" ${Python3_EXECUTABLE}
          ${CMAKE_CURRENT_SOURCE_DIR}/overhead.py $<TARGET_FILE:scopetab> $<TARGET_FILE:scopetab_cli>
  DEPENDS scopetab scopetab_cli)
