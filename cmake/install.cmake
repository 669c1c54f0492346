# `cmake --install`: the libraries, headers, program and manual, with files for pkg-config and
# find_package. Those find everything relative to themselves, so the prefix may be chosen when
# installing.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sigmill)

set_target_properties(sigmill_static PROPERTIES EXPORT_NAME static)
add_library(sigmill::sigmill ALIAS sigmill)
add_library(sigmill::static ALIAS sigmill_static)
install(TARGETS sigmill sigmill_static EXPORT sigmill
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/sigmill TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(NOT SIGMILL_MINIMAL)
  install(TARGETS sigmill_program)
  if(NOT CMAKE_CROSSCOMPILING)
    install(FILES ${PROJECT_BINARY_DIR}/sigmill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
  set(scripts cli/manual/scripts)
  set(share ${CMAKE_INSTALL_DATADIR})
  install(FILES ${scripts}/bash DESTINATION ${share}/bash-completion/completions RENAME sigmill)
  install(FILES ${scripts}/zsh DESTINATION ${share}/zsh/site-functions RENAME _sigmill)
  install(FILES ${scripts}/fish DESTINATION ${share}/fish/vendor_completions.d RENAME sigmill.fish)
endif()

install(EXPORT sigmill NAMESPACE sigmill:: FILE sigmill-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/sigmill-config.cmake.in sigmill-config.cmake @ONLY)
write_basic_package_version_file(sigmill-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sigmill-config.cmake
              ${PROJECT_BINARY_DIR}/sigmill-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH library_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flags)
# Requires.private would ask for the development files of all libsndfile's codecs too.
list(JOIN SNDFILE_LDFLAGS " " sndfile_flags)
list(JOIN CRYPTO_LDFLAGS " " crypto_flags)
list(JOIN XXHASH_LDFLAGS " " xxhash_flags)
list(JOIN JANSSON_LDFLAGS " " jansson_flags)
if(NOT SIGMILL_MINIMAL)
  get_filename_component(csv_dir ${CSV_LIBRARY} DIRECTORY)
  set(csv_flags "-L${csv_dir} -lcsv")
endif()
configure_file(cmake/sigmill.pc.in sigmill.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sigmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
