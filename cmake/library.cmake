# libsigmill, as the targets `sigmill` (shared) and `sigmill_static`. What a file under src/ becomes
# follows from its name:
#   NAME.c       compiled once
#   NAME.simd.c  compiled for each instruction set and precision (see src/simd/vector.h)
#   NAME.kernel  embedded as the string sgm_NAME_kernel, with its #includes resolved

set(source_dir ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/*.c)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS ${source_dir}/*.simd.c)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${source_dir}/*.kernel)
file(GLOB_RECURSE fragments CONFIGURE_DEPENDS ${source_dir}/*.fragment)
list(FILTER sources EXCLUDE REGEX "\\.simd\\.c$")

add_library(sigmill_dependencies INTERFACE)
target_include_directories(sigmill_dependencies INTERFACE include src)
set(libraries Threads::Threads ${CMAKE_DL_LIBS} m)
if(SIGMILL_MINIMAL)
  list(FILTER sources EXCLUDE REGEX "/src/(io(/[^/]*)?|view|job)/[^/]*$")
else()
  pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET sndfile>=1.1.0)
  pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
  pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8.0)
  pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)
  # libcsv comes without a file for pkg-config.
  find_library(CSV_LIBRARY csv REQUIRED)
  find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
  target_include_directories(sigmill_dependencies SYSTEM INTERFACE ${CSV_INCLUDE_DIR})
  list(APPEND libraries
    PkgConfig::SNDFILE PkgConfig::CRYPTO PkgConfig::XXHASH PkgConfig::JANSSON ${CSV_LIBRARY})
endif()
target_link_libraries(sigmill_dependencies INTERFACE ${libraries})

foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME_WE)
  set(embedded ${PROJECT_BINARY_DIR}/kernels/${name}.c)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DROOT=${source_dir} -DINPUT=${kernel} -DOUTPUT=${embedded}
            -DSYMBOL=sgm_${name}_kernel -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${kernel} ${fragments} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    COMMENT "Embedding ${name}.kernel")
  list(APPEND sources ${embedded})
endforeach()

add_library(sigmill_objects OBJECT ${sources})
target_link_libraries(sigmill_objects PRIVATE sigmill_dependencies)
set(objects $<TARGET_OBJECTS:sigmill_objects>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(instruction_sets sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets neon)
else()
  message(FATAL_ERROR "Sigmill needs an x86-64 or 64-bit Arm processor")
endif()
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)

foreach(set ${instruction_sets})
  foreach(bits 32 64)
    set(target sigmill_${set}_f${bits})
    add_library(${target} OBJECT ${simd_sources})
    target_link_libraries(${target} PRIVATE sigmill_dependencies)
    target_compile_definitions(${target} PRIVATE SGM_ISA=${set} SGM_REAL_BITS=${bits})
    target_compile_options(${target} PRIVATE ${flags_${set}} -ffp-contract=fast)
    # The sets share their source, and instrumenting unrolled code is most of such a build's time.
    if(SIGMILL_SANITIZE AND NOT set MATCHES "avx2|neon")
      target_compile_options(${target} PRIVATE -fno-sanitize=all)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  endforeach()
endforeach()

add_library(sigmill SHARED ${objects})
add_library(sigmill_static STATIC ${objects})
set_target_properties(sigmill PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
foreach(target sigmill sigmill_static)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME sigmill LINKER_LANGUAGE C)
  target_link_libraries(${target} PRIVATE ${libraries})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endforeach()
