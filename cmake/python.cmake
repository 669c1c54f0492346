# The Python package, as the target `sigmill_python`. It is put together in python/sigmill of the
# build folder, from links to its sources and to the library, and the declarations of the headers.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
set(python_sources ${PROJECT_SOURCE_DIR}/python/sigmill)
set(python_package ${PROJECT_BINARY_DIR}/python/sigmill)

file(GLOB linked_before ${python_package}/*)
list(FILTER linked_before EXCLUDE REGEX "/(_c\\.py|__pycache__)$")
file(REMOVE ${linked_before} ${python_package}/libsigmill.so)
file(MAKE_DIRECTORY ${python_package})
file(GLOB python_entries CONFIGURE_DEPENDS RELATIVE ${python_sources} ${python_sources}/*)
list(REMOVE_ITEM python_entries __pycache__)
foreach(entry ${python_entries})
  file(CREATE_LINK ${python_sources}/${entry} ${python_package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libsigmill${CMAKE_SHARED_LIBRARY_SUFFIX}
     ${python_package}/libsigmill.so SYMBOLIC)

file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/sigmill/*.h)
add_custom_command(
  OUTPUT ${python_package}/_c.py
  COMMAND Python::Interpreter ${CMAKE_CURRENT_LIST_DIR}/bind.py
          ${PROJECT_SOURCE_DIR}/include/sigmill ${python_package}/_c.py
  DEPENDS ${public_headers} ${CMAKE_CURRENT_LIST_DIR}/bind.py
  COMMENT "Declaring the C interface for Python")
add_custom_target(sigmill_python ALL DEPENDS ${python_package}/_c.py)
add_dependencies(sigmill_python sigmill)
