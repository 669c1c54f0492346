/* CUDA, through the driver's own interface and in the device's primary context, which is the one
 * that the CUDA runtime, CuPy and PyTorch use. */
#include "backends/cuda/maker.h"
#include "backends/cuda/nvrtc.h"
#include "backends/once.h"
#include "base/sizes.h"

#include <stdio.h>

/* NVRTC 13 compiles for nothing older, though CUDA 13's first drivers still run those GPUs. */
#define OLDEST_CAPABILITY_OF_13 75

typedef struct functions {
    sgm_cuda_driver shared;
    SGM_CUDA_DRIVER(SGM_CUDA_FIELD)
} functions;

static functions cuda;
static int driver_version; /* major * 1000 + minor * 10 */

#define SHARED_SYMBOL(field, symbol, hip, parameters) {#symbol, offsetof(functions, shared.field)},
#define OWN_SYMBOL(result, field, symbol, parameters) {#symbol, offsetof(functions, field)},
#define CONSTANT(name, symbol, value, hip, hip_value) value,

static sgm_status check(int result, const char *doing)
{
    return sgm_cuda_check(&sgm_nvidia, result, doing);
}

static sgm_status start(const void *unused)
{
    (void)unused;
    static const sgm_symbol symbols[] = {SGM_CUDA_HIP_DRIVER(SHARED_SYMBOL)
                                             SGM_CUDA_DRIVER(OWN_SYMBOL)};
    static const char *const files[] = {"libcuda.so.1", NULL};
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &cuda) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE, "no NVIDIA driver (%s); install one for an NVIDIA GPU",
                        sgm_last_error());
    SGM_TRY(check(cuda.shared.init(0), "starting"));
    SGM_TRY(check(cuda.shared.version(&driver_version), "giving its version"));
    if (driver_version < 12000)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "the NVIDIA driver is for CUDA %d; install one for 12 or later",
                        driver_version / 1000);
    return SGM_OK;
}

static sgm_status count_devices(int *count)
{
    static sgm_once once;
    SGM_TRY(sgm_start_once(&once, start, NULL));
    SGM_TRY(check(cuda.shared.device_count(count), "counting devices"));
    return *count > 0 ? SGM_OK : sgm_fail(SGM_ERROR_DEVICE, "the NVIDIA driver finds no GPU");
}

static const char *explain(int result)
{
    const char *text = NULL;
    cuda.error_string(result, &text);
    return text;
}

static sgm_status attribute(int id, int which, int *value)
{
    return check(cuda.shared.device_attribute(value, which, id), "describing a device");
}

static sgm_status choose_target(sgm_device *device, sgm_cuda_device *own)
{
    int major = 0;
    int minor = 0;
    int compiler = 0;
    SGM_TRY(attribute(own->id, SGM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
    SGM_TRY(attribute(own->id, SGM_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
    const int capability = major * 10 + minor;
    const int newest_major = capability < OLDEST_CAPABILITY_OF_13 ? 12 : driver_version / 1000;
    SGM_TRY(sgm_nvrtc_load(newest_major, &compiler));
    SGM_TRY(sgm_nvrtc_target(capability, own->target, sizeof own->target));
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d, NVRTC %d.%d, %s",
             driver_version / 1000, driver_version % 1000 / 10, compiler / 10, compiler % 10,
             own->target);
    return SGM_OK;
}

static int enter(const sgm_cuda_device *own)
{
    return cuda.context_push(own->context);
}

static void leave(const sgm_cuda_device *own)
{
    (void)own;
    void *context = NULL;
    cuda.context_pop(&context);
}

static int retain(sgm_cuda_device *own)
{
    return cuda.context_retain(&own->context, own->id);
}

static void release(sgm_cuda_device *own)
{
    cuda.context_release(own->id);
}

/* A kernel gets more than 48 KiB of shared memory only by asking. */
static int allow_shared(void *function, int bytes)
{
    return cuda.function_attribute(function, SGM_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   bytes);
}

const sgm_cuda_maker sgm_nvidia = {
    .name = "CUDA",
    .driver = &cuda.shared,
    .constants = {SGM_CUDA_HIP_CONSTANTS(CONSTANT)},
    .count = count_devices,
    .explain = explain,
    .choose_target = choose_target,
    .compile = sgm_nvrtc_compile,
    .enter = enter,
    .leave = leave,
    .retain = retain,
    .release = release,
    .allow_shared = allow_shared,
};
