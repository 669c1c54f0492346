#include "backends/webgpu/spirv.h"

#include "backends/webgpu/module.h"
#include "backends/webgpu/shaderc.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <pthread.h>
#include <string.h>

/* Enough for the deepest nests of loops, and an end for a loop that cannot be unrolled. */
#define MOST_RERUNS 3

/* Threads may share a compiler and options, as long as none changes them. */
static sgm_shaderc_api shaderc;
static shaderc_compiler *compiler;
static shaderc_options *options;
static sgm_spirv_tools_api tools;
static void *tools_options; /* NULL if this shaderc hides its SPIRV-Tools */
static sgm_outcome started;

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

#define SYMBOL(result, name, parameters) {"shaderc_" #name, offsetof(sgm_shaderc_api, name)},
#define TOOL(result, name, parameters) {"spv" #name, offsetof(sgm_spirv_tools_api, name)},

static void find_tools(void)
{
    static const sgm_symbol symbols[] = {SGM_SPIRV_TOOLS(TOOL)};
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &tools) == SGM_OK)
        tools_options = tools.OptimizerOptionsCreate();
}

static sgm_status start(void)
{
    static const sgm_symbol symbols[] = {SGM_SHADERC(SYMBOL)};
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
    find_tools();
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

/* Frees what `binary` held, unless it fails. */
static sgm_status replace(sgm_blob *binary, const void *code, size_t size)
{
    void *copy = sgm_allocate(1, size);
    if (!copy)
        return SGM_ERROR_MEMORY;
    free(binary->data);
    *binary = (sgm_blob){memcpy(copy, code, size), size};
    return SGM_OK;
}

static sgm_status compile(const char *source, const char *name, sgm_blob *binary)
{
    shaderc_result *result = shaderc.compile_into_spv(
        compiler, source, strlen(source), SGM_SHADERC_COMPUTE_SHADER, name, "main", options);
    if (!result)
        return sgm_fail(SGM_ERROR_MEMORY, "shaderc ran out of memory");
    const sgm_status status =
        shaderc.result_get_compilation_status(result) == SGM_SHADERC_SUCCESS
            ? replace(binary, shaderc.result_get_bytes(result), shaderc.result_get_length(result))
            : sgm_fail(SGM_ERROR_DEVICE, "shaderc could not compile it: %s",
                       shaderc.result_get_error_message(result));
    shaderc.result_release(result);
    return status;
}

/* Leaves `binary` as it is if it fails. */
static bool optimise_again(sgm_blob *binary)
{
    void *optimizer = tools.OptimizerCreate(SGM_SPIRV_VULKAN_1_0);
    if (!optimizer)
        return false;
    tools.OptimizerRegisterPerformancePasses(optimizer);
    spirv_words *result = NULL;
    const bool done = tools.OptimizerRun(optimizer, binary->data, binary->size / 4, &result,
                                         tools_options) == 0 &&
                      replace(binary, result->code, result->wordCount * 4) == SGM_OK;
    tools.BinaryDestroy(result);
    tools.OptimizerDestroy(optimizer);
    return done;
}

sgm_status sgm_spirv_compile(const char *source, const char *name, sgm_blob *binary)
{
    SGM_TRY(sgm_spirv_load());
    *binary = (sgm_blob){0};
    SGM_TRY(compile(source, name, binary));
    /* One run leaves a loop rolled if another lies in an `if` inside it.
     * wgpu would drop the request to unroll, and the loop's arrays would stay out of registers. */
    for (int i = 0; tools_options && i < MOST_RERUNS && sgm_spirv_wants_unrolling(binary); i++)
        if (!optimise_again(binary))
            break;
    return SGM_OK;
}
