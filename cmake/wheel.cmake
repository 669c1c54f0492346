# What a wheel holds, as the target `sigmill_wheel` and the install component `wheel`. The library
# and the program are linked again, from the same objects, to find things beside themselves.

add_library(sigmill_wheel_library SHARED ${objects})
target_link_libraries(sigmill_wheel_library PRIVATE ${libraries})

add_executable(sigmill_wheel_program $<TARGET_OBJECTS:sigmill_program>)
add_dependencies(sigmill_wheel_program sigmill_program)
target_link_libraries(sigmill_wheel_program PRIVATE sigmill_wheel_library Threads::Threads m
  ${CAIRO_LDFLAGS} ${JANSSON_LDFLAGS} ${MICROHTTPD_LDFLAGS})

set_target_properties(sigmill_wheel_library sigmill_wheel_program PROPERTIES
  OUTPUT_NAME sigmill
  LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY wheel
  RUNTIME_OUTPUT_DIRECTORY wheel
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)
if(APPLE)
  set_target_properties(sigmill_wheel_library PROPERTIES SUFFIX .so)
  set_target_properties(sigmill_wheel_program PROPERTIES INSTALL_RPATH @loader_path/..)
else()
  # pip puts NVRTC 13 and 12 in these folders, for CuPy, PyTorch and JAX too.
  set_target_properties(sigmill_wheel_library PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cuda_nvrtc/lib")
  set_target_properties(sigmill_wheel_program PROPERTIES INSTALL_RPATH $ORIGIN/..)
endif()

add_custom_target(sigmill_wheel)
add_dependencies(sigmill_wheel sigmill_python sigmill_wheel_program)

set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install(DIRECTORY ${python_sources} DESTINATION . ${in_wheel} PATTERN __pycache__ EXCLUDE)
install(FILES ${python_package}/_c.py DESTINATION sigmill ${in_wheel})
install(TARGETS sigmill_wheel_library DESTINATION sigmill ${in_wheel})
install(TARGETS sigmill_wheel_program DESTINATION sigmill/bin ${in_wheel})
