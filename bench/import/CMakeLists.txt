scopetab_bench(traces COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/traces.py
               $<TARGET_FILE:scopetab_cli> --folder ${CMAKE_CURRENT_BINARY_DIR})
