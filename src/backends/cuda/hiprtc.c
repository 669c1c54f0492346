#include "backends/cuda/hiprtc.h"

#include "backends/cuda/compiler.h"
#include "backends/once.h"
#include "base/sizes.h"

#include <stdio.h>

#define NEWEST_MAJOR 7
#define OLDEST_MAJOR 5
#define FILES_A_MAJOR 2

static sgm_cuda_compiler hiprtc;

#define SYMBOL(field, cuda, symbol, parameters) {#symbol, offsetof(sgm_cuda_compiler, field)},

static sgm_status load(const void *argument)
{
    const int newest_major = *(const int *)argument;
    static const sgm_symbol symbols[] = {SGM_CUDA_HIP_COMPILER(SYMBOL)};
    static const char *const files[] = {
        "libhiprtc.so.7",
        "/opt/rocm/lib/libhiprtc.so.7",
        "libhiprtc.so.6",
        "/opt/rocm/lib/libhiprtc.so.6",
        "libhiprtc.so.5",
        "/opt/rocm/lib/libhiprtc.so.5",
        "libamdhip64.so.5", /* early releases of HIP 5 have it in the runtime */
        NULL,
    };
    const int64_t too_new = NEWEST_MAJOR - sgm_clamp(newest_major, OLDEST_MAJOR, NEWEST_MAJOR);
    if (sgm_library_load(files + too_new * FILES_A_MAJOR, symbols, SGM_COUNT_OF(symbols),
                         &hiprtc) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no hiprtc (%s); install ROCm, or put the folder of libhiprtc in "
                        "LD_LIBRARY_PATH",
                        sgm_last_error());
    return SGM_OK;
}

sgm_status sgm_hiprtc_load(int newest_major)
{
    static sgm_once once;
    return sgm_start_once(&once, load, &newest_major);
}

sgm_status sgm_hiprtc_compile(const char *source, const char *name, const char *target,
                              sgm_blob *binary)
{
    char option[96];
    snprintf(option, sizeof option, "--gpu-architecture=%s", target);
    const char *const options[] = {option, "-O3"};
    const sgm_cuda_compilation job = {
        .compiler = &hiprtc,
        .compiler_name = "hiprtc",
        .options = options,
        .option_count = SGM_COUNT_OF(options),
        .output_size = hiprtc.code_size,
        .output = hiprtc.code,
    };
    return sgm_cuda_compile(&job, source, name, binary);
}
