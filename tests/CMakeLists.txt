# Each tests/c/test_NAME.c is one cmocka program, linked with everything in tests/c/support.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
file(GLOB programs CONFIGURE_DEPENDS c/test_*.c)
file(GLOB support CONFIGURE_DEPENDS c/support/*.c)
if(SIGMILL_MINIMAL)
  list(FILTER programs EXCLUDE REGEX "/test_(csv|io|job|json|pyramid)[^/]*$")
endif()
if(APPLE) # its linker has no --wrap
  list(FILTER programs EXCLUDE REGEX "/test_(json|realtime|[a-z_]*faults[a-z_]*)\\.c$")
endif()

add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC c)
target_link_libraries(test_support PUBLIC sigmill_static sigmill_dependencies PkgConfig::CMOCKA)

foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(TARGET test_realtime)
  foreach(function malloc calloc posix_memalign pthread_mutex_lock)
    target_link_options(test_realtime PRIVATE -Wl,--wrap=${function})
  endforeach()
endif()

# The tests of faults put the stand-ins of c/faults between the library and what it calls.
if(NOT APPLE)
  add_library(fault_support OBJECT
    c/faults/drivers.c c/faults/props.c c/faults/sweep.c c/faults/system.c)
  target_link_libraries(fault_support PUBLIC test_support)
  set(wrapped calloc dlsym fclose fopen64 fopencookie free malloc mmap64 munmap posix_memalign
    pthread_create pthread_join realloc realpath scandir64 strdup strndup vasprintf)
  if(NOT SIGMILL_MINIMAL)
    target_sources(fault_support PRIVATE c/faults/libraries.c)
    list(APPEND wrapped csv_init EVP_MD_CTX_free EVP_MD_CTX_new sf_close sf_open_virtual)
  endif()
  list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
  target_link_options(fault_support INTERFACE ${wrapped})
  list(FILTER programs INCLUDE REGEX "faults[^/]*$")
  foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    target_link_libraries(${name} PRIVATE fault_support)
  endforeach()
endif()

if(TARGET test_csv)
  foreach(part csv draft progress report text)
    target_sources(test_csv PRIVATE ../cli/shell/${part}.c)
  endforeach()
  target_include_directories(test_csv PRIVATE ../cli)
endif()

# scripts/fuzz has a build of its own. This one is for the compiler's warnings and the linter.
if(NOT SIGMILL_MINIMAL)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
  add_library(fuzz_objects OBJECT ${fuzz_sources})
  target_link_libraries(fuzz_objects PRIVATE sigmill_dependencies)
endif()

if(TARGET test_json)
  target_sources(test_json PRIVATE
    ../cli/shell/text.c ../cli/shell/report.c ../cli/shell/progress.c)
  target_include_directories(test_json PRIVATE ../cli)
  target_link_options(test_json PRIVATE -Wl,--wrap=malloc)
endif()
