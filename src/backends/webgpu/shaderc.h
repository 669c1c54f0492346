/* What we use of shaderc, and of the SPIRV-Tools that it brings, so that building needs no SDK. */
#ifndef SGM_WEBGPU_SHADERC_H
#define SGM_WEBGPU_SHADERC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

typedef struct spirv_words {
    uint32_t *code;
    size_t wordCount;
} spirv_words;

/* Each is the function of that name after spv. */
#define SGM_SPIRV_TOOLS(X)                                                                         \
    X(void *, OptimizerCreate, (unsigned target))                                                  \
    X(void, OptimizerRegisterPerformancePasses, (void *optimizer))                                 \
    X(bool, OptimizerRegisterPassesFromFlags, (void *optimizer, const char **flags, size_t count)) \
    X(void, OptimizerOptionsSetRunValidator, (void *options, bool validates))                      \
    X(int, OptimizerRun,                                                                           \
      (void *optimizer, const uint32_t *code, size_t words, spirv_words **result, void *options))  \
    X(void, OptimizerDestroy, (void *optimizer))                                                   \
    X(void *, OptimizerOptionsCreate, (void))                                                      \
    X(void, BinaryDestroy, (spirv_words *))

enum {
    SGM_SPIRV_VULKAN_1_0 = 1,
    SGM_SHADERC_SUCCESS = 0,
    SGM_SHADERC_COMPUTE_SHADER = 2,
    SGM_SHADERC_OPTIMIZE_FOR_SPEED = 2,
};

#define SGM_SHADERC_FIELD(result, name, parameters) result(*name) parameters;

typedef struct sgm_shaderc_api {
    SGM_SHADERC(SGM_SHADERC_FIELD)
} sgm_shaderc_api;

typedef struct sgm_spirv_tools_api {
    SGM_SPIRV_TOOLS(SGM_SHADERC_FIELD)
} sgm_spirv_tools_api;

#endif
