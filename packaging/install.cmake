# What `cmake --install` and the packages hold. All of it works under any prefix.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR})
set(made ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${made}/drop-in)

install(TARGETS profmill)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# These shadow LLVM's tools only for those who put the folder on their PATH.
set(drop_in_folder libexec/profmill)
file(RELATIVE_PATH program ${CMAKE_INSTALL_PREFIX}/${drop_in_folder}
     ${CMAKE_INSTALL_FULL_BINDIR}/profmill)
foreach(name ${drop_in_names})
  file(CREATE_LINK ${program} ${made}/drop-in/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${made}/drop-in/ DESTINATION ${drop_in_folder})

# The program writes its own manual page and completions.
function(add_manual form folder name)
  add_custom_command(TARGET profmill POST_BUILD
                     COMMAND profmill help ${form} > ${made}/${form})
  install(FILES ${made}/${form} DESTINATION ${folder} RENAME ${name})
endfunction()
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_manual(man ${CMAKE_INSTALL_MANDIR}/man1 profmill.1)
  add_manual(bash ${data}/bash-completion/completions profmill)
  add_manual(zsh ${data}/zsh/vendor-completions _profmill)
  add_manual(fish ${data}/fish/vendor_completions.d profmill.fish)
endif()

# The library
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/profmill)
set_target_properties(profmill_shared PROPERTIES EXPORT_NAME profmill)
set_target_properties(profmill_library PROPERTIES EXPORT_NAME static)
install(TARGETS profmill_shared profmill_library EXPORT profmill-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT profmill-targets NAMESPACE profmill:: DESTINATION ${cmake_folder})
write_basic_package_version_file(${made}/profmill-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES packaging/profmill-config.cmake ${made}/profmill-config-version.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH includes_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependencies " -l" dependency_flags)
configure_file(packaging/profmill.pc.in ${made}/profmill.pc @ONLY)
install(FILES ${made}/profmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The packages
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The profmill project")
set(CPACK_PACKAGE_FILE_NAME profmill-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "A fast replacement for llvm-profdata, BOLT's merge-fdata and LNT's
perf.data importer, as a command and a C library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdw1, libelf1") # loaded when they are first needed
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS binutils)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
