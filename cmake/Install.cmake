# What `make install` and the packages hold. No installed file knows the prefix.
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

set(exported scopetab scopetab_static)
if(SCOPETAB_COMMAND)
  list(APPEND exported scopetab_cli)
  install(FILES ${packaging}/scopetab.bash RENAME scopetab
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
install(TARGETS ${exported} EXPORT scopetab INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/scopetab TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)

# Libraries that the command preloads, and that no program links.
get_directory_property(targets DIRECTORY src BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  get_target_property(extension ${target} SCOPETAB_EXTENSION)
  if(type MATCHES "SHARED|MODULE" AND NOT extension AND NOT target IN_LIST exported)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
    install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} NAMELINK_SKIP)
  endif()
endforeach()

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/scopetab)
install(EXPORT scopetab NAMESPACE scopetab:: FILE scopetabTargets.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(packaging/scopetabConfigVersion.cmake
                                 VERSION ${SCOPETAB_VERSION} COMPATIBILITY SameMajorVersion)
install(FILES ${packaging}/scopetabConfig.cmake
              ${PROJECT_BINARY_DIR}/packaging/scopetabConfigVersion.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
file(RELATIVE_PATH prefix_to_libraries ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_headers ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${packaging}/scopetab.pc.in packaging/scopetab.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/packaging/scopetab.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The main header comes first in the manual. A command built for another machine cannot give its help.
file(GLOB headers CONFIGURE_DEPENDS include/scopetab/*.h)
list(PREPEND headers ${PROJECT_SOURCE_DIR}/include/scopetab/scopetab.h)
list(REMOVE_DUPLICATES headers)
file(GLOB generator ${packaging}/man/*)
set(command "")
if(SCOPETAB_COMMAND AND NOT CMAKE_CROSSCOMPILING)
  set(command $<TARGET_FILE:scopetab_cli>)
endif()
set(manual ${PROJECT_BINARY_DIR}/man)
add_custom_command(OUTPUT ${manual}/man3/scopetab.3
  COMMAND sh ${packaging}/man/generate "${command}" ${manual} ${headers}
  DEPENDS ${exported} ${headers} ${generator} COMMENT "Writing the manual pages" VERBATIM)
add_custom_target(scopetab_manual ALL DEPENDS ${manual}/man3/scopetab.3)
add_dependencies(scopetab_product scopetab_manual)
install(DIRECTORY ${manual}/ TYPE MAN)

if(SCOPETAB_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(SCOPETAB_SHLIBDEPS dpkg-shlibdeps)
  if(SCOPETAB_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_PACKAGE_FILE_NAME scopetab-${SCOPETAB_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The scopetab authors")
  set(CPACK_PACKAGE_DESCRIPTION "Where CPU and GPU time went, by name, with figures that add up.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
