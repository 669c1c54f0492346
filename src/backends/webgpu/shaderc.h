/* The part of shaderc's C interface that we use, so that building needs no SDK. */
#ifndef SGM_WEBGPU_SHADERC_H
#define SGM_WEBGPU_SHADERC_H

#include <stddef.h>

typedef struct shaderc_compiler shaderc_compiler;
typedef struct shaderc_compile_options shaderc_options;
typedef struct shaderc_compilation_result shaderc_result;

/* Each is shaderc's function of that name after shaderc_. */
#define SGM_SHADERC(X)                                                                       \
    X(shaderc_compiler *, compiler_initialize, (void))                                       \
    X(shaderc_options *, compile_options_initialize, (void))                                 \
    X(void, compile_options_set_optimization_level, (shaderc_options *, unsigned level))     \
    X(shaderc_result *, compile_into_spv,                                                    \
      (shaderc_compiler *, const char *source, size_t size, unsigned kind, const char *name, \
       const char *entry, shaderc_options *))                                                \
    X(unsigned, result_get_compilation_status, (shaderc_result *))                           \
    X(const char *, result_get_error_message, (shaderc_result *))                            \
    X(size_t, result_get_length, (shaderc_result *))                                         \
    X(const char *, result_get_bytes, (shaderc_result *))                                    \
    X(void, result_release, (shaderc_result *))

enum {
    SGM_SHADERC_SUCCESS = 0,
    SGM_SHADERC_COMPUTE_SHADER = 2,
    SGM_SHADERC_OPTIMIZE_FOR_SPEED = 2,
};

#define SGM_SHADERC_FIELD(result, name, parameters) result(*name) parameters;

typedef struct sgm_shaderc_api {
    SGM_SHADERC(SGM_SHADERC_FIELD)
} sgm_shaderc_api;

#endif
