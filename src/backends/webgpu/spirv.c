#include "backends/webgpu/spirv.h"

#include "backends/once.h"
#include "backends/webgpu/module.h"
#include "backends/webgpu/shaderc.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <string.h>

/* Enough for the deepest nests of loops, and an end for a loop that cannot be unrolled. */
#define MOST_ROUNDS 4

/* Threads may share a compiler and options, as long as none changes them. */
static sgm_shaderc_api shaderc;
static shaderc_compiler *compiler;
static shaderc_options *options;
static sgm_spirv_tools_api tools;
static void *tools_options; /* NULL if this shaderc hides its SPIRV-Tools */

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
    /* It would check the code again in every round. wgpu checks the result. */
    if (tools_options)
        tools.OptimizerOptionsSetRunValidator(tools_options, false);
}

static sgm_status start(const void *unused)
{
    (void)unused;
    static const sgm_symbol symbols[] = {SGM_SHADERC(SYMBOL)};
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &shaderc) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no shaderc (%s); install it, as from conda-forge, and put its folder on "
                        "the library path",
                        sgm_last_error());
    if (!compiler)
        compiler = shaderc.compiler_initialize();
    if (!options)
        options = shaderc.compile_options_initialize();
    if (!compiler || !options)
        return sgm_fail(SGM_ERROR_MEMORY, "shaderc ran out of memory");
    find_tools();
    /* Unless one of them optimises, local arrays stay in memory, which is ten times slower. */
    if (!tools_options)
        shaderc.compile_options_set_optimization_level(options, SGM_SHADERC_OPTIMIZE_FOR_SPEED);
    return SGM_OK;
}

sgm_status sgm_spirv_load(void)
{
    static sgm_once once;
    return sgm_start_once(&once, start, NULL);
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

/* With no `passes`, those that SPIRV-Tools has for speed. */
static sgm_status optimise(const char **passes, size_t count, sgm_blob *binary)
{
    void *optimizer = tools.OptimizerCreate(SGM_SPIRV_VULKAN_1_0);
    if (!optimizer)
        return sgm_fail(SGM_ERROR_MEMORY, "SPIRV-Tools ran out of memory");
    if (count == 0)
        tools.OptimizerRegisterPerformancePasses(optimizer);
    spirv_words *result = NULL;
    const bool done =
        tools.OptimizerRegisterPassesFromFlags(optimizer, passes, count) &&
        tools.OptimizerRun(optimizer, binary->data, binary->size / 4, &result, tools_options) == 0;
    const sgm_status status = done
                                  ? replace(binary, result->code, result->wordCount * 4)
                                  : sgm_fail(SGM_ERROR_DEVICE, "SPIRV-Tools could not optimise it");
    tools.BinaryDestroy(result);
    tools.OptimizerDestroy(optimizer);
    return status;
}

/* wgpu drops requests to unroll, and a loop's arrays then stay out of registers. The usual passes
 * miss a loop that has another in an `if` inside it, and take three times as long if they meet the
 * blocks that unrolling leaves before those are merged. */
static sgm_status unroll_and_optimise(sgm_blob *binary)
{
    const char *preparing[] = {
        "--strip-debug",
        "--eliminate-dead-branches",
        "--merge-return",
        "--inline-entry-points-exhaustive",
        "--eliminate-dead-functions",
        "--eliminate-local-single-store",
        "--ssa-rewrite",
        "--simplify-instructions",
        "--eliminate-dead-branches",
        "--eliminate-dead-code-aggressive",
        "--merge-blocks",
    };
    const char *unrolling[] = {"--loop-unroll", "--simplify-instructions",
                               "--eliminate-dead-branches", "--merge-blocks"};
    SGM_TRY(optimise(preparing, SGM_COUNT_OF(preparing), binary));
    for (int i = 0; i < MOST_ROUNDS && sgm_spirv_wants_unrolling(binary); i++)
        SGM_TRY(optimise(unrolling, SGM_COUNT_OF(unrolling), binary));
    return optimise(NULL, 0, binary);
}

sgm_status sgm_spirv_compile(const char *source, const char *name, sgm_blob *binary)
{
    SGM_TRY(sgm_spirv_load());
    *binary = (sgm_blob){0};
    SGM_TRY(compile(source, name, binary));
    const sgm_status status = tools_options ? unroll_and_optimise(binary) : SGM_OK;
    if (status != SGM_OK) {
        free(binary->data);
        *binary = (sgm_blob){0};
    }
    return status;
}
