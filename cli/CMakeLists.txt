# The program. It sees the library's public headers alone.

pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS *.c)

set(page_dir ${CMAKE_CURRENT_SOURCE_DIR}/view/page)
set(embedded_page ${CMAKE_CURRENT_BINARY_DIR}/page_files.c)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
file(GLOB page_files CONFIGURE_DEPENDS ${page_dir}/*)
add_custom_command(
  OUTPUT ${embedded_page}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_dir} -DOUTPUT=${embedded_page} -P ${embedder}
  DEPENDS ${page_files} ${embedder}
  COMMENT "Embedding the viewer's page")

add_executable(sigmill_program ${program_sources} ${embedded_page})
target_include_directories(sigmill_program PRIVATE .)
target_link_libraries(sigmill_program PRIVATE
  sigmill_static PkgConfig::CAIRO PkgConfig::JANSSON PkgConfig::MICROHTTPD m)
set_target_properties(sigmill_program PROPERTIES
  OUTPUT_NAME sigmill
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
