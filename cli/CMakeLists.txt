# The program. It sees the library's public headers alone.

pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS *.c)

add_executable(sigmill_program ${program_sources})
target_include_directories(sigmill_program PRIVATE .)
target_link_libraries(sigmill_program PRIVATE sigmill_static PkgConfig::CAIRO PkgConfig::JANSSON m)
set_target_properties(sigmill_program PROPERTIES
  OUTPUT_NAME sigmill
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
