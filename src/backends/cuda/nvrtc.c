#include "backends/cuda/nvrtc.h"

#include "backends/cuda/compiler.h"
#include "backends/once.h"
#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

#define MAX_TARGETS 128

typedef struct functions {
    sgm_cuda_compiler shared;
    SGM_CUDA_COMPILER(SGM_CUDA_FIELD)
} functions;

static functions nvrtc;

#define SHARED_SYMBOL(field, symbol, hip, parameters) {#symbol, offsetof(functions, shared.field)},
#define OWN_SYMBOL(result, field, symbol, parameters) {#symbol, offsetof(functions, field)},

static sgm_status load(const void *argument)
{
    const int newest_major = *(const int *)argument;
    static const sgm_symbol symbols[] = {SGM_CUDA_HIP_COMPILER(SHARED_SYMBOL)
                                             SGM_CUDA_COMPILER(OWN_SYMBOL)};
    static const char *const files[] = {
        "libnvrtc.so.13",
        "/usr/local/cuda/lib64/libnvrtc.so.13",
        "libnvrtc.so.12",
        "/usr/local/cuda/lib64/libnvrtc.so.12",
        NULL,
    };
    if (sgm_library_load(newest_major >= 13 ? files : files + 2, symbols, SGM_COUNT_OF(symbols),
                         &nvrtc) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no NVRTC (%s); install the CUDA toolkit, or put the folder of libnvrtc in "
                        "LD_LIBRARY_PATH",
                        sgm_last_error());
    return SGM_OK;
}

sgm_status sgm_nvrtc_load(int newest_major, int *version)
{
    static sgm_once once;
    SGM_TRY(sgm_start_once(&once, load, &newest_major));

    int major = 0;
    int minor = 0;
    if (nvrtc.version(&major, &minor) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "NVRTC does not give its version");
    *version = major * 10 + minor;
    return SGM_OK;
}

sgm_status sgm_nvrtc_target(int capability, char *target, size_t size)
{
    int count = 0;
    int targets[MAX_TARGETS];
    if (nvrtc.target_count(&count) != 0 || count > MAX_TARGETS || nvrtc.targets(targets) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "NVRTC does not list the GPUs that it compiles for");
    int nearest = 0;
    for (int i = 0; i < count; i++)
        if (targets[i] <= capability && targets[i] > nearest)
            nearest = targets[i];
    if (nearest == 0)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "this NVRTC is too new for compute capability %d.%d; install CUDA 12's, "
                        "and hide newer GPUs with CUDA_VISIBLE_DEVICES",
                        capability / 10, capability % 10);
    snprintf(target, size, "%s_%d", nearest == capability ? "sm" : "compute", nearest);
    return SGM_OK;
}

sgm_status sgm_nvrtc_compile(const char *source, const char *name, const char *target,
                             sgm_blob *binary)
{
    char option[64];
    snprintf(option, sizeof option, "--gpu-architecture=%s", target);
    const bool is_assembly = strncmp(target, "sm_", 3) != 0;
    const sgm_cuda_compilation job = {
        .compiler = &nvrtc.shared,
        .compiler_name = "NVRTC",
        .options = (const char *const[]){option},
        .option_count = 1,
        .output_size = is_assembly ? nvrtc.assembly_size : nvrtc.shared.code_size,
        .output = is_assembly ? nvrtc.assembly : nvrtc.shared.code,
    };
    return sgm_cuda_compile(&job, source, name, binary);
}
