scopetab_program(diff_workload workload.c)
scopetab_program(diff_phases phases.c)
scopetab_bench(diff
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/false_alarms.py
          $<TARGET_FILE:scopetab_cli> $<TARGET_FILE:diff_workload> $<TARGET_FILE:diff_phases>
  DEPENDS scopetab_cli diff_workload diff_phases)
