scopetab_bench(explain COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/explain.py
               $<TARGET_FILE:scopetab_cli> --folder ${CMAKE_CURRENT_BINARY_DIR})
