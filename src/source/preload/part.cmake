# What `scopetab run` preloads. These go into every process of a run, so they are small, and never
# built with a sanitizer, whose runtime would have to come first. They must be optimised: a hook
# jumps to the recorder, which reads the program's return address and stack pointer.
set(sanitized 0)
if(SCOPETAB_SANITIZE)
  set(sanitized 1)
endif()
function(scopetab_preload name)
  add_library(scopetab_${name} MODULE source/preload/${name}.c source/preload/find.c
              base/os/loader_error.c base/os/process.c record/note.c)
  target_include_directories(scopetab_${name} PRIVATE .)
  target_compile_definitions(scopetab_${name} PRIVATE
                             RECORDER_IS_SANITIZED=${sanitized}
                             LIBRARY_NAME="libscopetab.so.${SCOPETAB_VERSION_MAJOR}")
  target_compile_options(scopetab_${name} PRIVATE -O2 -fno-sanitize=all -fvisibility=hidden
                         -fno-builtin -fno-lto)
  target_link_libraries(scopetab_${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(scopetab_${name} PROPERTIES
    OUTPUT_NAME scopetab-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LINK_OPTIONS "LINKER:-z,now;LINKER:-z,nodelete")
  add_dependencies(scopetab_cli scopetab scopetab_${name})
endfunction()

scopetab_preload(hooks)
target_sources(scopetab_hooks PRIVATE source/preload/cupti.c)
target_sources(scopetab_hooks PRIVATE source/preload/jumps.c)
scopetab_preload(malloc)
include(source/sampler/preload/part.cmake)
