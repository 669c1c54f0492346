# The examples. They build with the library's tests, or alone against an installed Sigmill:
#   cmake -S examples -B build-examples && cmake --build build-examples

cmake_minimum_required(VERSION 3.18)
project(sigmill_examples LANGUAGES C)

if(NOT TARGET sigmill::sigmill)
  find_package(sigmill 0.1 REQUIRED)
endif()
set(SIGMILL_LIBRARY sigmill::sigmill CACHE STRING "sigmill::sigmill (shared) or sigmill::static")

foreach(example filter gates spectrum)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE ${SIGMILL_LIBRARY} m)
endforeach()
