cmake_minimum_required(VERSION 3.18)
project(scopetab VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "PyTorch's profiler table for any program")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" SCOPETAB_TOP_LEVEL)
option(SCOPETAB_TESTS "Build the tests, examples and benchmarks" OFF)
option(SCOPETAB_WERROR "Treat compiler warnings as errors" OFF)
option(SCOPETAB_WITH_CUDA "Use the CUDA toolkit's headers where found" ON)
option(SCOPETAB_WITH_ISAL "Inflate with ISA-L where found" ON)
option(SCOPETAB_WITH_LIBDW "Resolve symbols with libdw where found" ON)
set(SCOPETAB_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Settings.cmake)
add_subdirectory(src)

if(SCOPETAB_TESTS)
  enable_language(CXX)
  enable_testing()
  include(cmake/Testing.cmake)
  scopetab_add_folders(examples tests bench)
endif()
