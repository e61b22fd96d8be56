# scopetab_objects: all of libscopetab. scopetab_tool: what only the command needs.
# A folder that needs more than its sources compiled says so in its own part.cmake.
function(scopetab_subfolders variable)
  list(TRANSFORM ARGN APPEND /* OUTPUT_VARIABLE patterns)
  file(GLOB found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
  list(FILTER found EXCLUDE REGEX "\\.")
  set(${variable} ${ARGN} ${found} PARENT_SCOPE)
endfunction()

# Folders named with scopetab_subfolders bring those directly inside them.
scopetab_subfolders(library_folders base record source model write)
list(APPEND library_folders collect analyse view view/tally session)
list(APPEND library_folders analyse/findings analyse/flops analyse/timeline view/analysis)
list(REMOVE_ITEM library_folders source/preload)
scopetab_subfolders(tool_folders import request cli collect analyse view)
list(REMOVE_ITEM tool_folders ${library_folders})

function(scopetab_sources variable)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

scopetab_sources(library_sources ${library_folders})
add_library(scopetab_objects OBJECT ${library_sources})
target_include_directories(scopetab_objects BEFORE PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(scopetab_objects PUBLIC SCOPETAB_VERSION="${SCOPETAB_VERSION}"
                           SCOPETAB_LIBRARY_FOLDER="${SCOPETAB_LIBRARY_FOLDER}")
# Without errno to set, a square root is one instruction and libm is not needed. objcopy cannot
# hide symbols in objects made for link-time optimisation.
target_compile_options(scopetab_objects PRIVATE -fno-math-errno -fvisibility=hidden -fno-lto)
target_link_libraries(scopetab_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(scopetab SHARED $<TARGET_OBJECTS:scopetab_objects>)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/libscopetab.map)
# nodelete: thread-exit and fork handlers must outlive a plug-in that brought the library in.
target_link_options(scopetab PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions
                    LINKER:--version-script=${version_script})
set_target_properties(scopetab PROPERTIES
  VERSION ${SCOPETAB_VERSION} SOVERSION ${SCOPETAB_VERSION_MAJOR} LINK_DEPENDS ${version_script}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The static library is one object in which only sctab_ symbols and the weak function hooks stay
# global, so that no internal name can clash with a program's.
set(whole ${CMAKE_CURRENT_BINARY_DIR}/scopetab.o)
if(CMAKE_C_COMPILER_TARGET)
  set(machine --target=${CMAKE_C_COMPILER_TARGET})
endif()
add_custom_command(OUTPUT ${whole}
  COMMAND ${CMAKE_C_COMPILER} ${machine} -r -nostdlib -o ${whole} $<TARGET_OBJECTS:scopetab_objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=sctab_*
          --keep-global-symbol=__cyg_profile_func_* ${whole}
  DEPENDS scopetab_objects $<TARGET_OBJECTS:scopetab_objects>
  COMMENT "Joining the static library's objects" COMMAND_EXPAND_LISTS VERBATIM)
add_library(scopetab_static STATIC ${whole})
set_target_properties(scopetab_static PROPERTIES
  OUTPUT_NAME scopetab EXPORT_NAME static LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

foreach(library scopetab scopetab_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE -pthread ${CMAKE_DL_LIBS})
endforeach()
add_library(scopetab::scopetab ALIAS scopetab)
add_library(scopetab::static ALIAS scopetab_static)

set(folders ${library_folders})
if(SCOPETAB_COMMAND)
  list(APPEND folders ${tool_folders} source/preload python)
  scopetab_sources(tool_sources ${tool_folders})
  list(FILTER tool_sources EXCLUDE REGEX "/cli/main\\.c$")

  # An archive, so that the command and the unit tests take only the objects that they use.
  add_library(scopetab_tool STATIC ${tool_sources})
  target_link_libraries(scopetab_tool PUBLIC scopetab_objects m)

  add_executable(scopetab_cli cli/main.c)
  add_executable(scopetab::command ALIAS scopetab_cli)
  target_link_libraries(scopetab_cli PRIVATE scopetab_tool)
  set_target_properties(scopetab_cli PROPERTIES
    OUTPUT_NAME scopetab EXPORT_NAME command RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

foreach(folder IN LISTS folders)
  file(GLOB part CONFIGURE_DEPENDS ${folder}/part.cmake)
  if(part)
    include(${part})
  endif()
endforeach()

# What plain `make` builds: every target of this folder, the parts' included.
get_directory_property(targets BUILDSYSTEM_TARGETS)
add_custom_target(scopetab_product)
add_dependencies(scopetab_product ${targets})
