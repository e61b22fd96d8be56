# scopetab_objects: all of libscopetab. scopetab_tool: what only the command needs.
# A folder that needs more than its sources compiled says so in its own part.cmake.
function(scopetab_sources variable)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

scopetab_sources(library_sources base model view write record cuda session inject)
scopetab_sources(tool_sources import symbols cli)
list(FILTER tool_sources EXCLUDE REGEX "/cli/main\\.c$")

add_library(scopetab_objects OBJECT ${library_sources})
target_include_directories(scopetab_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(scopetab_objects PUBLIC SCOPETAB_VERSION="${PROJECT_VERSION}")
# Without errno to set, a square root is one instruction and libm is not needed.
target_compile_options(scopetab_objects PRIVATE -fno-math-errno -fvisibility=hidden)
target_link_libraries(scopetab_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

add_library(scopetab SHARED $<TARGET_OBJECTS:scopetab_objects>)
add_library(scopetab::scopetab ALIAS scopetab)
target_include_directories(scopetab INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(scopetab PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: thread-exit and fork handlers must outlive a plug-in that brought the library in.
target_link_options(scopetab PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions)
set_target_properties(scopetab PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# An archive, so that the command and the unit tests take only the objects that they use.
add_library(scopetab_tool STATIC ${tool_sources})
target_link_libraries(scopetab_tool PUBLIC scopetab_objects m)

add_executable(scopetab_cli cli/main.c)
target_link_libraries(scopetab_cli PRIVATE scopetab_tool)
set_target_properties(scopetab_cli PROPERTIES
  OUTPUT_NAME scopetab RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB parts CONFIGURE_DEPENDS */part.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
