# The program. It sees the library's public headers alone.

pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS *.c)

function(embed_folder table name)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${table}.c)
  set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_folder.cmake)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DTABLE=${table} -DOUTPUT=${source} -P ${embedder}
    DEPENDS ${files} ${embedder}
    COMMENT "Embedding ${name}")
  target_sources(sigmill_program PRIVATE ${source})
endfunction()

add_executable(sigmill_program ${program_sources})
embed_folder(page_files view/page)
embed_folder(completion_scripts manual/scripts)
target_include_directories(sigmill_program PRIVATE .)
target_link_libraries(sigmill_program PRIVATE
  sigmill_static PkgConfig::CAIRO PkgConfig::JANSSON PkgConfig::MICROHTTPD m)
set_target_properties(sigmill_program PROPERTIES
  OUTPUT_NAME sigmill
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_BINARY_DIR}/sigmill.1)
  add_custom_command(OUTPUT ${manual} COMMAND sigmill_program manual > ${manual}
                     DEPENDS sigmill_program)
  add_custom_target(sigmill_manual ALL DEPENDS ${manual})
endif()
