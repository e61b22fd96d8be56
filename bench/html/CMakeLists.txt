scopetab_bench(html
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
          ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/open_report.py $<TARGET_FILE:scopetab_cli>
  DEPENDS scopetab_cli)
scopetab_bench(html_timeline
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
          ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/timeline.py $<TARGET_FILE:scopetab_cli>
  DEPENDS scopetab_cli)
