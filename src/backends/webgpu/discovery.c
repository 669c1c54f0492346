/* Loading wgpu-native, and describing its adapters. */
#include "backends/once.h"
#include "backends/webgpu/spirv.h"
#include "backends/webgpu/webgpu.h"
#include "base/memory.h"

#include <stdio.h>
#include <unistd.h>

/* The largest that WebGPU lets a device ask for, so bindings are alike on all of them. */
#define BINDING_ALIGNMENT 256

sgm_wgpu_api sgm_wgpu;

static uint32_t version; /* a byte for each of its four parts */
static void *instance;
static void **adapters;
static int adapter_count;

static const char *const files[] = {
#ifdef __APPLE__
    "libwgpu_native.dylib",
    "/opt/homebrew/lib/libwgpu_native.dylib",
#else
    "libwgpu_native.so",
#endif
    NULL,
};

#define SYMBOL(result, name, parameters) {"wgpu" #name, offsetof(sgm_wgpu_api, name)},

static sgm_status load(void)
{
    static const sgm_symbol symbols[] = {SGM_WGPU(SYMBOL)};
    /* The version comes first, and alone: another one may lack the other functions. */
    if (sgm_library_load(files, symbols, 1, &sgm_wgpu) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no wgpu-native (%s); install version %d, as from conda-forge, and put its "
                        "folder on the library path",
                        sgm_last_error(), SGM_WGPU_MAJOR_VERSION);
    version = sgm_wgpu.GetVersion();
    if (version >> 24 != SGM_WGPU_MAJOR_VERSION)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "wgpu-native is version %u, whose interface differs; install version %d",
                        version >> 24, SGM_WGPU_MAJOR_VERSION);
    return sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &sgm_wgpu);
}

/* GPUs with memory of their own come first, then those that share the host's, and CPUs last. */
static int rank(void *adapter)
{
    wgpu_adapter_info info = {0};
    sgm_wgpu.AdapterGetInfo(adapter, &info);
    const uint32_t type = info.adapterType;
    sgm_wgpu.AdapterInfoFreeMembers(info);
    if (type == SGM_WGPU_DISCRETE_GPU || type == SGM_WGPU_INTEGRATED_GPU)
        return type == SGM_WGPU_INTEGRATED_GPU;
    return type == SGM_WGPU_CPU ? 3 : 2;
}

static void sort_adapters(void)
{
    for (int i = 1; i < adapter_count; i++) {
        void *adapter = adapters[i];
        int place = i;
        for (; place > 0 && rank(adapters[place - 1]) > rank(adapter); place--)
            adapters[place] = adapters[place - 1];
        adapters[place] = adapter;
    }
}

static sgm_status start(const void *unused)
{
    (void)unused;
    SGM_TRY(load());
    /* The primary back ends leave out OpenGL, which would list each GPU again with less to offer.
     * Any flag replaces the default ones, which prepare checks of calls that we never make. */
    const wgpu_instance_extras extras = {
        .chain.sType = SGM_WGPU_INSTANCE_EXTRAS,
        .backends = SGM_WGPU_PRIMARY_BACKENDS,
        .flags = SGM_WGPU_DISCARD_LABELS,
    };
    if (!instance)
        instance = sgm_wgpu.CreateInstance(&(wgpu_instance_descriptor){.nextInChain = &extras});
    const size_t count = instance ? sgm_wgpu.InstanceEnumerateAdapters(instance, NULL, NULL) : 0;
    if (count == 0)
        return sgm_fail(SGM_ERROR_DEVICE, "WebGPU finds no adapter; on Linux, install the Vulkan "
                                          "loader and your GPU's Vulkan driver");
    adapters = sgm_allocate((int64_t)count, sizeof *adapters);
    if (!adapters)
        return SGM_ERROR_MEMORY;
    adapter_count = (int)sgm_wgpu.InstanceEnumerateAdapters(instance, NULL, adapters);
    sort_adapters();
    return SGM_OK;
}

sgm_status sgm_webgpu_count(int *count)
{
    static sgm_once once;
    SGM_TRY(sgm_start_once(&once, start, NULL));
    *count = adapter_count;
    return SGM_OK;
}

static const char *interface_name(uint32_t backend)
{
    switch (backend) {
    case SGM_WGPU_VULKAN:
        return "Vulkan";
    case SGM_WGPU_METAL:
        return "Metal";
    case SGM_WGPU_D3D12:
        return "Direct3D 12";
    default:
        return "an unknown interface";
    }
}

/* The arguments of a "%.*s". */
#define TEXT(string) (int)(string).length, (string).data ? (string).data : ""

static void describe_adapter(sgm_device *device, void *adapter)
{
    wgpu_adapter_info info = {0};
    sgm_wgpu.AdapterGetInfo(adapter, &info);
    snprintf(device->model, sizeof device->model, "%.*s", TEXT(info.device));
    snprintf(device->driver, sizeof device->driver, "wgpu-native %u.%u.%u on %s%s%.*s%s%.*s",
             version >> 24, version >> 16 & 0xff, version >> 8 & 0xff,
             interface_name(info.backendType), info.vendor.length ? ", " : "", TEXT(info.vendor),
             info.description.length ? " " : "", TEXT(info.description));
    device->info.is_gpu = info.adapterType != SGM_WGPU_CPU;
    device->info.has_float64 = sgm_wgpu.AdapterHasFeature(adapter, SGM_WGPU_FLOAT64);
    sgm_wgpu.AdapterInfoFreeMembers(info);
    /* WebGPU tells neither of these, so for a GPU they stay 0. */
    if (!device->info.is_gpu) {
        device->info.units = sgm_processor_count();
        device->info.memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    }
}

static int64_t aligned_down(uint64_t bytes)
{
    const int64_t bounded = bytes < SGM_MAX_POSITION ? (int64_t)bytes : SGM_MAX_POSITION;
    return bounded / BINDING_ALIGNMENT * BINDING_ALIGNMENT;
}

static sgm_status describe_limits(sgm_limits *limits, const wgpu_limits *offered)
{
    if (offered->maxBufferSize < SGM_MIB || offered->maxComputeWorkgroupsPerDimension == 0)
        return sgm_fail(SGM_ERROR_DEVICE, "its adapter cannot run compute shaders");
    limits->group_threads =
        (int)sgm_min(offered->maxComputeInvocationsPerWorkgroup, offered->maxComputeWorkgroupSizeX);
    limits->shared_bytes = offered->maxComputeWorkgroupStorageSize;
    limits->buffer_bytes = aligned_down(offered->maxBufferSize - SGM_WEBGPU_LEAST_BINDING);
    limits->binding_bytes =
        sgm_min(aligned_down(offered->maxStorageBufferBindingSize), limits->buffer_bytes);
    limits->binding_alignment = BINDING_ALIGNMENT;
    return SGM_OK;
}

sgm_status sgm_webgpu_describe(sgm_device *device)
{
    sgm_webgpu_device *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    device->handle = own;
    own->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    own->adapter = adapters[device->index];
    describe_adapter(device, own->adapter);
    sgm_wgpu.AdapterGetLimits(own->adapter, &own->limits);
    SGM_TRY(describe_limits(&device->limits, &own->limits));
    return sgm_spirv_load();
}
