# For find_package(scopetab): gives scopetab::scopetab, scopetab::static and scopetab::command.
include(${CMAKE_CURRENT_LIST_DIR}/scopetabTargets.cmake)
