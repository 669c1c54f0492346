#include "backends/cuda/nvrtc.h"

#include "backends/cuda/api.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define MAX_TARGETS 128

static sgm_cuda_compiler nvrtc;

#define SYMBOL(field, symbol, parameters) {#symbol, offsetof(sgm_cuda_compiler, field)},

static sgm_status load(int newest_major)
{
    static const sgm_symbol symbols[] = {SGM_CUDA_COMPILER(SYMBOL)};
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
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool tried;
    static sgm_outcome outcome;
    pthread_mutex_lock(&lock);
    if (!tried)
        sgm_outcome_keep(&outcome, load(newest_major));
    tried = true;
    pthread_mutex_unlock(&lock);
    if (outcome.status != SGM_OK)
        return sgm_outcome_repeat(&outcome);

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
                        "this NVRTC is too new for compute capability %d.%d; install CUDA 12's",
                        capability / 10, capability % 10);
    snprintf(target, size, "%s_%d", nearest == capability ? "sm" : "compute", nearest);
    return SGM_OK;
}

typedef int (*size_getter)(void *program, size_t *size);
typedef int (*bytes_getter)(void *program, char *bytes);

static sgm_status fetch(void *program, size_getter get_size, bytes_getter get, sgm_blob *blob)
{
    if (get_size(program, &blob->size) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "NVRTC does not give its output's size");
    blob->data = sgm_allocate(1, blob->size + 1);
    if (!blob->data)
        return SGM_ERROR_MEMORY;
    if (get(program, blob->data) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "NVRTC does not give its output");
    return SGM_OK;
}

static sgm_status compile(void *program, const char *target, sgm_blob *binary)
{
    char option[64];
    snprintf(option, sizeof option, "--gpu-architecture=%s", target);
    if (nvrtc.compile(program, 1, (const char *const[]){option}) != 0) {
        sgm_blob log = {0};
        if (fetch(program, nvrtc.log_size, nvrtc.log, &log) == SGM_OK)
            sgm_set_error("NVRTC could not compile it: %s", (const char *)log.data);
        free(log.data);
        return SGM_ERROR_DEVICE;
    }
    if (strncmp(target, "sm_", 3) == 0)
        return fetch(program, nvrtc.code_size, nvrtc.code, binary);
    return fetch(program, nvrtc.assembly_size, nvrtc.assembly, binary);
}

sgm_status sgm_nvrtc_compile(const char *source, const char *name, const char *target,
                             sgm_blob *binary)
{
    void *program = NULL;
    if (nvrtc.create(&program, source, name, 0, NULL, NULL) != 0)
        return sgm_fail(SGM_ERROR_DEVICE, "NVRTC could not take the source");
    const sgm_status status = compile(program, target, binary);
    nvrtc.destroy(&program);
    return status;
}
