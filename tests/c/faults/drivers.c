/* Stand-ins for the drivers and their compilers, which the library gets from dlsym(). Those of
 * OpenCL, CUDA and HIP come from the back ends' own lists, so none can be missed. */
#include "backends/cuda/api.h"
#include "backends/opencl/api.h"
#include "backends/webgpu/api.h"
#include "base/sizes.h"
#include "faults/inject.h"

#include <stdio.h>
#include <string.h>

/* These functions take only integers and pointers, and no more than twelve. On both processors, one
 * stand-in can therefore pass on the arguments of any. */
typedef uintptr_t word;
#define WORDS \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l

typedef struct entry {
    const char *symbol;
    const char *detail; /* for the function that serves it */
    void *stand_in;
    word (*real)(WORDS);
} entry;

static word forward(const entry *own, const word *x)
{
    return own->real(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11]);
}

static bool fails(const entry *own)
{
    return must_fail(DRIVER_OBJECTS, own->symbol);
}

/* The list has a space to each side of each name. */
static bool is_among(const char *name, const char *list)
{
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %s ", name);
    return strstr(list, spaced) != NULL;
}

/* A wait or a release that fails has still had its effect: no caller could make up for it. */
static word serve_with_code(const entry *own, const word *arguments, int code, int change,
                            bool waits)
{
    const bool failing = fails(own);
    if (failing && change >= 0 && !waits)
        return (word)code;
    const word result = forward(own, arguments);
    count_live(DRIVER_OBJECTS, (int)result == 0 ? change : 0);
    return failing ? (word)code : result;
}

/* The detail is the parameters. What makes an object gives its code through the last of them. */
static word serve_opencl(const entry *own, const word *arguments)
{
    enum {
        OUT_OF_RESOURCES = -5
    };
    if (!strstr(own->detail, "int32_t *result)")) {
        const bool releases = strstr(own->symbol, "Release") || strstr(own->symbol, "Unmap");
        return serve_with_code(own, arguments, OUT_OF_RESOURCES, -releases,
                               strcmp(own->symbol, "clFinish") == 0);
    }
    int last = 0;
    for (const char *at = own->detail; *at; at++)
        last += *at == ',';
    if (fails(own)) {
        *(int32_t *)arguments[last] = SGM_CL_OUT_OF_HOST_MEMORY;
        return 0;
    }
    const word made = forward(own, arguments);
    count_live(DRIVER_OBJECTS, made != 0);
    return made;
}

/* The detail is the field that CUDA and HIP share. Entering a context fails only once that is
 * destroyed, with all that it held, so it is only counted. */
static word serve_cuda(const entry *own, const word *arguments)
{
    enum {
        OUT_OF_MEMORY = 2,
        UNKNOWN_ERROR = 999
    };
    const char *field = own->detail;
    const int change =
        is_among(field,
                 " allocate pin stream_create module_load create context_retain context_push ") -
        is_among(
            field,
            " release unpin stream_destroy module_unload destroy context_release context_pop ");
    if (is_among(field, " context_push context_pop error_string ")) {
        count_live(DRIVER_OBJECTS, change);
        return forward(own, arguments);
    }
    return serve_with_code(own, arguments, change > 0 ? OUT_OF_MEMORY : UNKNOWN_ERROR, change,
                           is_among(field, " stream_wait device_wait "));
}

/* WebGPU reports a failure through a callback of the device. A test opens two at most. */
static struct {
    word device;
    wgpu_on_error on_error;
} opened[2];
static word device_in_use;

static void report(uint32_t type)
{
    static const char text[] = "a failure that the test made";
    const wgpu_on_error *to = &opened[opened[1].device == device_in_use].on_error;
    to->callback(NULL, type, (wgpu_string){text, strlen(text)}, to->userdata1, to->userdata2);
}

static word serve_webgpu(const entry *own, const word *arguments)
{
    enum {
        VALIDATION_ERROR = 2
    };
    const bool makes = is_among("makes", own->detail);
    const bool releases = is_among("releases", own->detail);
    if (strncmp(own->symbol, "wgpuDevice", strlen("wgpuDevice")) == 0 && !releases)
        device_in_use = arguments[0];
    for (int i = 0; releases && i < SGM_COUNT_OF(opened); i++)
        if (opened[i].device == arguments[0])
            opened[i].device = 0;
    if (is_among("null", own->detail) && fails(own))
        return 0;
    const word result = forward(own, arguments);
    count_live(DRIVER_OBJECTS, (makes && result) - (releases && arguments[0]));
    if (is_among("reports", own->detail) && fails(own))
        report(makes ? SGM_WGPU_OUT_OF_MEMORY : VALIDATION_ERROR);
    return result;
}

/* These two take structs. */
static wgpu_future (*real_request)(void *, const wgpu_device_descriptor *, wgpu_on_device);
static wgpu_future (*real_map)(void *, uint64_t, size_t, size_t, wgpu_on_mapped);

static void on_device(uint32_t status, void *device, wgpu_string message, void *done, void *slot)
{
    const wgpu_on_device *to = done;
    *(word *)slot = (word)device;
    count_live(DRIVER_OBJECTS, device != NULL);
    to->callback(status, device, message, to->userdata1, to->userdata2);
}

static wgpu_future request_device(void *adapter, const wgpu_device_descriptor *descriptor,
                                  wgpu_on_device done)
{
    if (must_fail(DRIVER_OBJECTS, "wgpuAdapterRequestDevice")) {
        done.callback(0, NULL, (wgpu_string){"", 0}, done.userdata1, done.userdata2);
        return (wgpu_future){0};
    }
    const int slot = opened[0].device != 0;
    opened[slot].on_error = descriptor->uncapturedErrorCallbackInfo;
    return real_request(adapter, descriptor,
                        (wgpu_on_device){NULL, done.mode, on_device, &done, &opened[slot].device});
}

static wgpu_future map_buffer(void *buffer, uint64_t mode, size_t offset, size_t size,
                              wgpu_on_mapped done)
{
    if (!must_fail(DRIVER_OBJECTS, "wgpuBufferMapAsync"))
        return real_map(buffer, mode, offset, size, done);
    done.callback(0, (wgpu_string){"", 0}, done.userdata1, done.userdata2);
    return (wgpu_future){0};
}

/* What is recorded in an encoder fails when that is finished. */
#define WEBGPU(X)                                        \
    X(wgpuDeviceGetQueue, makes)                         \
    X(wgpuDeviceCreateBuffer, makes reports)             \
    X(wgpuDeviceCreateShaderModule, makes reports)       \
    X(wgpuDeviceCreateBindGroupLayout, makes reports)    \
    X(wgpuDeviceCreatePipelineLayout, makes reports)     \
    X(wgpuDeviceCreateComputePipeline, makes reports)    \
    X(wgpuDeviceCreateBindGroup, makes reports)          \
    X(wgpuDeviceCreateCommandEncoder, makes reports)     \
    X(wgpuCommandEncoderBeginComputePass, makes reports) \
    X(wgpuCommandEncoderFinish, makes reports)           \
    X(wgpuDevicePoll, reports)                           \
    X(wgpuQueueWriteBuffer, reports)                     \
    X(wgpuBufferUnmap, reports)                          \
    X(wgpuBufferGetMappedRange, null)                    \
    X(wgpuBufferGetConstMappedRange, null)               \
    X(wgpuDeviceRelease, releases)                       \
    X(wgpuQueueRelease, releases)                        \
    X(wgpuBufferRelease, releases)                       \
    X(wgpuShaderModuleRelease, releases)                 \
    X(wgpuBindGroupLayoutRelease, releases)              \
    X(wgpuPipelineLayoutRelease, releases)               \
    X(wgpuComputePipelineRelease, releases)              \
    X(wgpuBindGroupRelease, releases)                    \
    X(wgpuCommandEncoderRelease, releases)               \
    X(wgpuComputePassEncoderRelease, releases)           \
    X(wgpuCommandBufferRelease, releases)                \
    X(shaderc_compile_into_spv, makes null)              \
    X(shaderc_result_release, releases)                  \
    X(spvOptimizerCreate, makes null)                    \
    X(spvOptimizerRegisterPassesFromFlags, null)         \
    X(spvOptimizerDestroy, releases)

#define OF_OPENCL(result, symbol, parameters) EACH(symbol, serve_opencl, #parameters)
#define OF_BOTH(field, cuda, hip, parameters) \
    EACH(cuda, serve_cuda, #field) EACH(hip, serve_cuda, #field)
#define OF_CUDA(result, field, symbol, parameters) EACH(symbol, serve_cuda, #field)
#define OF_WEBGPU(symbol, roles) EACH(symbol, serve_webgpu, " " #roles " ")
#define ALL                        \
    SGM_OPENCL(OF_OPENCL)          \
    SGM_CUDA_HIP_DRIVER(OF_BOTH)   \
    SGM_CUDA_HIP_COMPILER(OF_BOTH) \
    SGM_CUDA_DRIVER(OF_CUDA)       \
    SGM_CUDA_COMPILER(OF_CUDA)     \
    WEBGPU(OF_WEBGPU)

#define EACH(symbol, serve, detail)                                                     \
    static word for_##symbol(WORDS);                                                    \
    static entry of_##symbol = {#symbol, detail, for_##symbol, NULL};                   \
    static word for_##symbol(WORDS)                                                     \
    {                                                                                   \
        return serve(&of_##symbol, (const word[]){a, b, c, d, e, f, g, h, i, j, k, l}); \
    }
ALL
#undef EACH

#define EACH(symbol, serve, detail) &of_##symbol,
    static entry *const entries[] = {ALL};

WRAP(void *, dlsym, (void *library, const char *symbol))
{
    void *real = __real_dlsym(library, symbol);
    if (real && strcmp(symbol, "wgpuAdapterRequestDevice") == 0) {
        real_request = real;
        return request_device;
    }
    if (real && strcmp(symbol, "wgpuBufferMapAsync") == 0) {
        real_map = real;
        return map_buffer;
    }
    for (int i = 0; real && i < SGM_COUNT_OF(entries); i++) {
        if (strcmp(symbol, entries[i]->symbol) == 0) {
            entries[i]->real = real;
            return entries[i]->stand_in;
        }
    }
    return real;
}
