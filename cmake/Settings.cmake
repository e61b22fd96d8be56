# Language level, warnings and output folders for every target of the project. Under a parent
# project nothing here reaches beyond this folder.
if(SCOPETAB_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The parent's build is the one being measured. Whatever its type, the recorder is optimised;
  # it must not call the function hooks that it serves; and the parent's warnings are not ours.
  set(unwanted "-finstrument-function[^ ;>]*")
  string(REGEX REPLACE "${unwanted}" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
  get_directory_property(inherited COMPILE_OPTIONS)
  string(REGEX REPLACE "${unwanted}" "" inherited "${inherited}")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited};-O2;-w")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

set(warnings -Wall -Wextra -Wshadow -Wformat=2 -Wundef)
if(SCOPETAB_WERROR)
  list(APPEND warnings -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

if(SCOPETAB_SANITIZE)
  set(sanitize -fsanitize=${SCOPETAB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
  add_link_options(-fsanitize=${SCOPETAB_SANITIZE})
endif()

# The way from the installed command to its libraries. In the build folder they lie side by side.
set(SCOPETAB_LIBRARY_FOLDER ../lib)
if(SCOPETAB_INSTALL)
  include(GNUInstallDirs)
  file(RELATIVE_PATH SCOPETAB_LIBRARY_FOLDER
       ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
endif()

# Adds each named folder that has a CMakeLists.txt, and each such folder directly inside it.
function(scopetab_add_folders)
  foreach(folder IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS ${folder}/CMakeLists.txt ${folder}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
      get_filename_component(directory ${list} DIRECTORY)
      add_subdirectory(${directory})
    endforeach()
  endforeach()
endfunction()

# A program built as a user would build it, against the shared library, as build/programs/NAME.
function(scopetab_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE scopetab Threads::Threads)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
endfunction()
