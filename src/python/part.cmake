# The Python package, in build/python/scopetab: links to the sources in python/scopetab, and two
# extension modules. A sanitizer's runtime would have to be in the interpreter, so there is none then.
set(SCOPETAB_HAVE_PYTHON 0 PARENT_SCOPE)
if(NOT SCOPETAB_WITH_PYTHON OR SCOPETAB_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
find_package(Python3 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python3_Development.Module_FOUND)
  message(STATUS "scopetab: without the headers of Python 3.10 or later, there is no Python package")
  return()
endif()
set(SCOPETAB_HAVE_PYTHON 1 PARENT_SCOPE)

set(package ${PROJECT_BINARY_DIR}/python/scopetab)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/scopetab/*.py*)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

function(scopetab_extension name)
  list(TRANSFORM ARGN PREPEND python/ OUTPUT_VARIABLE sources)
  add_library(scopetab_python${name} MODULE ${sources})
  target_include_directories(scopetab_python${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(scopetab_python${name} SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
  target_compile_options(scopetab_python${name} PRIVATE -fvisibility=hidden -fno-plt)
  target_link_options(scopetab_python${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(scopetab_python${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package}
    INSTALL_RPATH $ORIGIN SCOPETAB_EXTENSION ON)
  if(SKBUILD)
    install(TARGETS scopetab_python${name} LIBRARY DESTINATION ${SKBUILD_PLATLIB_DIR}/scopetab)
  endif()
endfunction()

scopetab_extension(_record record.c scope.c)
target_compile_definitions(scopetab_python_record PRIVATE SCOPETAB_VERSION="${SCOPETAB_VERSION}")
target_link_libraries(scopetab_python_record PRIVATE scopetab Threads::Threads ${CMAKE_DL_LIBS})

scopetab_extension(_analyse analyse.c convert.c)
target_link_libraries(scopetab_python_analyse PRIVATE scopetab_tool)

# The package has its own copy of the library, wherever pip puts the command and its lib/.
if(SKBUILD)
  install(FILES $<TARGET_FILE:scopetab> RENAME libscopetab.so.${SCOPETAB_VERSION_MAJOR}
          DESTINATION ${SKBUILD_PLATLIB_DIR}/scopetab)
endif()
