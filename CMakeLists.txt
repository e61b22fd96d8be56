cmake_minimum_required(VERSION 3.18)

# The header holds the version. project() is given it only at the top: a parent without one would
# inherit it.
file(STRINGS include/scopetab/scopetab.h version REGEX "^#define SCTAB_VERSION_[A-Z]+ [0-9]+$")
list(TRANSFORM version REPLACE "^.* " "")
list(GET version 0 SCOPETAB_VERSION_MAJOR)
list(JOIN version . SCOPETAB_VERSION)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}" SCOPETAB_TOP_LEVEL)
if(SCOPETAB_TOP_LEVEL)
  project(scopetab VERSION ${SCOPETAB_VERSION} LANGUAGES C
          DESCRIPTION "PyTorch's profiler table for any program")
else()
  project(scopetab LANGUAGES C)
endif()

option(SCOPETAB_COMMAND "Build the scopetab command" ${SCOPETAB_TOP_LEVEL})
option(SCOPETAB_INSTALL "Add the install rules" ${SCOPETAB_TOP_LEVEL})
option(SCOPETAB_TESTS "Build the tests, examples and benchmarks" OFF)
option(SCOPETAB_WERROR "Treat compiler warnings as errors" OFF)
option(SCOPETAB_WITH_CUDA "Use the CUDA toolkit's headers where found" ON)
option(SCOPETAB_WITH_ISAL "Inflate with ISA-L where found" ON)
option(SCOPETAB_WITH_LIBDW "Resolve symbols with libdw where found" ON)
set(SCOPETAB_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Settings.cmake)
add_subdirectory(src)
if(SCOPETAB_INSTALL)
  include(cmake/Install.cmake)
endif()

if(SCOPETAB_TESTS)
  enable_language(CXX)
  enable_testing()
  include(cmake/Testing.cmake)
  scopetab_add_folders(examples tests bench fuzz)
elseif(SCOPETAB_TOP_LEVEL)
  scopetab_add_folders(examples/demo)
endif()
