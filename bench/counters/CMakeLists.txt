scopetab_bench(counters DEPENDS scopetab_cli
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/listing.py $<TARGET_FILE:scopetab_cli>)
