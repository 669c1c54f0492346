#include "backends/webgpu/spirv.h"

#include "backends/webgpu/shaderc.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <pthread.h>
#include <string.h>

/* Threads may share a compiler and options, as long as none changes them. */
static sgm_shaderc_api shaderc;
static shaderc_compiler *compiler;
static shaderc_options *options;
static sgm_outcome started;

#define SYMBOL(result, name, parameters) {"shaderc_" #name, offsetof(sgm_shaderc_api, name)},

static sgm_status start(void)
{
    static const sgm_symbol symbols[] = {SGM_SHADERC(SYMBOL)};
    static const char *const files[] = {
#ifdef __APPLE__
        "libshaderc_shared.1.dylib",
        "libshaderc.1.dylib",
        "/opt/homebrew/lib/libshaderc_shared.1.dylib",
#else
        "libshaderc.so.1",
        "libshaderc_shared.so.1",
#endif
        NULL,
    };
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &shaderc) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no shaderc (%s); install it, as from conda-forge, and put its folder on "
                        "the library path",
                        sgm_last_error());
    compiler = shaderc.compiler_initialize();
    options = shaderc.compile_options_initialize();
    if (!compiler || !options)
        return sgm_fail(SGM_ERROR_MEMORY, "shaderc ran out of memory");
    /* Otherwise loops stay rolled and local arrays in memory, which is ten times slower. */
    shaderc.compile_options_set_optimization_level(options, SGM_SHADERC_OPTIMIZE_FOR_SPEED);
    return SGM_OK;
}

static void start_once(void)
{
    sgm_outcome_keep(&started, start());
}

sgm_status sgm_spirv_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return sgm_outcome_repeat(&started);
}

static sgm_status take_code(shaderc_result *result, sgm_blob *binary)
{
    if (shaderc.result_get_compilation_status(result) != SGM_SHADERC_SUCCESS)
        return sgm_fail(SGM_ERROR_DEVICE, "shaderc could not compile it: %s",
                        shaderc.result_get_error_message(result));
    const size_t size = shaderc.result_get_length(result);
    void *code = sgm_allocate(1, size);
    if (!code)
        return SGM_ERROR_MEMORY;
    memcpy(code, shaderc.result_get_bytes(result), size);
    *binary = (sgm_blob){code, size};
    return SGM_OK;
}

sgm_status sgm_spirv_compile(const char *source, const char *name, sgm_blob *binary)
{
    SGM_TRY(sgm_spirv_load());
    shaderc_result *result = shaderc.compile_into_spv(
        compiler, source, strlen(source), SGM_SHADERC_COMPUTE_SHADER, name, "main", options);
    if (!result)
        return sgm_fail(SGM_ERROR_MEMORY, "shaderc ran out of memory");
    const sgm_status status = take_code(result, binary);
    shaderc.result_release(result);
    return status;
}
