# The spool's version is a hash of the text that declares its layout, less comments and white space.
# So any change to a field, a style, an incident or an event makes a new version by itself.
set(layout "")
foreach(header record/spool.h base/os/clock.h base/os/process.h)
  file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${header} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  string(REGEX REPLACE "/\\*([^*]|\\*+[^*/])*\\*+/|[ \n]+" "" text "${text}")
  if(NOT header STREQUAL "record/spool.h")
    string(REGEX MATCHALL "typedefstruct[^}]*}" text "${text}")
  endif()
  string(APPEND layout "${text}")
endforeach()
string(SHA256 layout "${layout}")
string(SUBSTRING ${layout} 0 16 layout)
set_source_files_properties(record/version.c PROPERTIES
                            COMPILE_DEFINITIONS SPOOL_LAYOUT_HASH=0x${layout}U)

option(SCOPETAB_INVARIANTS "Check the recorder's invariants, as the sanitizer builds do" OFF)
if(SCOPETAB_INVARIANTS OR SCOPETAB_SANITIZE)
  scopetab_sources(recorder_sources record)
  set_property(SOURCE ${recorder_sources} APPEND PROPERTY
               COMPILE_DEFINITIONS SCOPETAB_CHECK_INVARIANTS)
endif()
