/* HIP 5, 6 and 7. Its contexts are deprecated, and popping one does not restore the device, so a
 * call sets the thread's device instead. */
#include "backends/cuda/hiprtc.h"
#include "backends/cuda/maker.h"
#include "backends/once.h"
#include "base/sizes.h"

#include <stdio.h>

/* More than any version's hipDeviceProp_t, in case a later one grows. */
#define PROPERTIES_BYTES 4096

typedef struct functions {
    sgm_cuda_driver shared;
    SGM_HIP_DRIVER(SGM_CUDA_FIELD)
} functions;

typedef struct properties_layout {
    sgm_symbol symbol;
    size_t target_offset;
} properties_layout;

static functions hip;
static sgm_hip_get_properties get_properties;
static const properties_layout *layout;
static int major, minor;
static _Thread_local int device_before;

#define SHARED_SYMBOL(field, cuda, symbol, parameters) {#symbol, offsetof(functions, shared.field)},
#define OWN_SYMBOL(result, field, symbol, parameters) {#symbol, offsetof(functions, field)},
#define CONSTANT(name, cuda, cuda_value, symbol, value) value,
#define LAYOUT(symbol, bytes, target_offset) {{#symbol, 0}, target_offset},

static sgm_status check(int result, const char *doing)
{
    return sgm_cuda_check(&sgm_amd, result, doing);
}

static sgm_status start(const void *unused)
{
    (void)unused;
    static const sgm_symbol symbols[] = {SGM_CUDA_HIP_DRIVER(SHARED_SYMBOL)
                                             SGM_HIP_DRIVER(OWN_SYMBOL)};
    static const properties_layout layouts[] = {SGM_HIP_5_PROPERTIES(LAYOUT)
                                                    SGM_HIP_6_PROPERTIES(LAYOUT)};
    static const char *const files[] = {
        "libamdhip64.so.7",
        "libamdhip64.so.6",
        "/opt/rocm/lib/libamdhip64.so.7",
        "/opt/rocm/lib/libamdhip64.so.6",
        "libamdhip64.so.5",
        "/opt/rocm/lib/libamdhip64.so.5",
        NULL,
    };
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &hip) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE, "no HIP runtime (%s); install ROCm for an AMD GPU",
                        sgm_last_error());
    const int result = hip.shared.init(0);
    /* Which of the two says so depends on the version. */
    if (result == SGM_hipErrorNoDevice || result == SGM_hipErrorInvalidDevice)
        return sgm_fail(SGM_ERROR_DEVICE, "HIP finds no AMD GPU; if there is one, check that the "
                                          "amdgpu driver is loaded and /dev/kfd can be opened");
    SGM_TRY(check(result, "starting"));

    int version = 0;
    SGM_TRY(check(hip.shared.version(&version), "giving its version"));
    major = version / 10000000;
    minor = version / 100000 % 100;
    layout = &layouts[major >= 6];
    return sgm_library_load(files, &layout->symbol, 1, &get_properties);
}

static sgm_status count_devices(int *count)
{
    static sgm_once once;
    SGM_TRY(sgm_start_once(&once, start, NULL));
    SGM_TRY(check(hip.shared.device_count(count), "counting devices"));
    return *count > 0 ? SGM_OK : sgm_fail(SGM_ERROR_DEVICE, "HIP finds no AMD GPU");
}

/* HIP keeps a failure for hipGetLastError(), where the caller's own code would come upon it. */
static const char *explain(int result)
{
    hip.take_error();
    return hip.error_string(result);
}

/* The target has features, as in "gfx90a:sramecc+:xnack-", which the code must match. */
static sgm_status choose_target(sgm_device *device, sgm_cuda_device *own)
{
    _Alignas(max_align_t) char properties[PROPERTIES_BYTES] = {0};
    SGM_TRY(check(get_properties(properties, own->id), "describing a device"));
    snprintf(own->target, sizeof own->target, "%.*s", (int)sizeof own->target - 1,
             properties + layout->target_offset);
    snprintf(device->driver, sizeof device->driver, "HIP %d.%d, %s", major, minor, own->target);
    return sgm_hiprtc_load(major);
}

static int enter(const sgm_cuda_device *own)
{
    const int result = hip.get_device(&device_before);
    return result != 0 || device_before == own->id ? result : hip.set_device(own->id);
}

static void leave(const sgm_cuda_device *own)
{
    if (device_before != own->id)
        hip.set_device(device_before);
}

const sgm_cuda_maker sgm_amd = {
    .name = "HIP",
    .driver = &hip.shared,
    .constants = {SGM_CUDA_HIP_CONSTANTS(CONSTANT)},
    .count = count_devices,
    .explain = explain,
    .choose_target = choose_target,
    .compile = sgm_hiprtc_compile,
    .enter = enter,
    .leave = leave,
};
