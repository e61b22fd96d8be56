scopetab_bench(formats
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:scopetab_cli>
  DEPENDS scopetab_cli)
