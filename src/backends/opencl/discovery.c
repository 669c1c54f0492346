/* Loading OpenCL, and finding the devices of all its platforms. */
#include "backends/once.h"
#include "backends/opencl/opencl.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

#define MAX_PLATFORMS 16
#define MAX_DEVICES 64
#define MAX_AXES 16 /* of a group; devices have three */

/* A binding that starts later than its buffer needs a sub-buffer, and drivers differ in how well
 * those work. With this alignment only the later parts of very large buffers have one. */
#define BINDING_ALIGNMENT SGM_GIB

/* NVIDIA's compiler takes a few bytes of a kernel's shared memory for itself. */
#define RESERVED_SHARED_BYTES 64

sgm_opencl_api sgm_cl;

static void *device_ids[MAX_DEVICES];
static int device_count;

sgm_status sgm_opencl_check(int32_t result, const char *doing)
{
    if (result == 0)
        return SGM_OK;
    if (result == SGM_CL_MEM_OBJECT_ALLOCATION_FAILURE || result == SGM_CL_OUT_OF_HOST_MEMORY)
        return sgm_fail(SGM_ERROR_MEMORY, "OpenCL ran out of memory in %s", doing);
    return sgm_fail(SGM_ERROR_DEVICE, "OpenCL failed in %s, with error %d", doing, (int)result);
}

static sgm_status query(void *id, uint32_t what, size_t size, void *value)
{
    return sgm_opencl_check(sgm_cl.clGetDeviceInfo(id, what, size, value, NULL),
                            "describing a device");
}

static bool is_gpu(void *id)
{
    uint64_t type = 0;
    (void)query(id, SGM_CL_DEVICE_TYPE, sizeof type, &type);
    return (type & SGM_CL_DEVICE_TYPE_GPU) && !(type & SGM_CL_DEVICE_TYPE_CPU);
}

/* GPUs with memory of their own come first, then those that share the host's, then the rest. */
static int rank(void *id)
{
    uint32_t unified = 0;
    (void)query(id, SGM_CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified);
    return is_gpu(id) ? unified != 0 : 2;
}

static void add_device(void *id)
{
    int place = device_count++;
    for (; place > 0 && rank(device_ids[place - 1]) > rank(id); place--)
        device_ids[place] = device_ids[place - 1];
    device_ids[place] = id;
}

static void add_platform(void *platform)
{
    const uint64_t types =
        SGM_CL_DEVICE_TYPE_CPU | SGM_CL_DEVICE_TYPE_GPU | SGM_CL_DEVICE_TYPE_ACCELERATOR;
    void *ids[MAX_DEVICES];
    uint32_t count = 0;
    if (sgm_cl.clGetDeviceIDs(platform, types, MAX_DEVICES, ids, &count) != 0)
        return;
    for (uint32_t i = 0; i < count && device_count < MAX_DEVICES; i++)
        add_device(ids[i]);
}

#define SYMBOL(result, symbol, parameters) {#symbol, offsetof(sgm_opencl_api, symbol)},

static sgm_status start(const void *unused)
{
    (void)unused;
    static const sgm_symbol symbols[] = {SGM_OPENCL(SYMBOL)};
    static const char *const files[] = {"libOpenCL.so.1",
                                        "/System/Library/Frameworks/OpenCL.framework/OpenCL", NULL};
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &sgm_cl) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no OpenCL loader (%s); install it with your GPU's OpenCL driver",
                        sgm_last_error());
    void *platforms[MAX_PLATFORMS];
    uint32_t count = 0;
    if (sgm_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != 0)
        count = 0;
    for (uint32_t i = 0; i < count && i < MAX_PLATFORMS; i++)
        add_platform(platforms[i]);
    if (device_count == 0)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "no OpenCL driver offers a device; install your GPU's OpenCL driver");
    return SGM_OK;
}

sgm_status sgm_opencl_count(int *count)
{
    static sgm_once once;
    SGM_TRY(sgm_start_once(&once, start, NULL));
    *count = device_count;
    return SGM_OK;
}

static sgm_status describe_limits(sgm_device *device, void *id)
{
    uint32_t units = 0;
    size_t threads = 0;
    size_t threads_along[MAX_AXES] = {0};
    uint64_t doubles = 0;
    sgm_limits *limits = &device->limits;
    SGM_TRY(query(id, SGM_CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units));
    SGM_TRY(query(id, SGM_CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof threads, &threads));
    SGM_TRY(query(id, SGM_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof threads_along, threads_along));
    SGM_TRY(query(id, SGM_CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles));
    SGM_TRY(query(id, SGM_CL_DEVICE_GLOBAL_MEM_SIZE, sizeof(int64_t), &device->info.memory));
    SGM_TRY(query(id, SGM_CL_DEVICE_LOCAL_MEM_SIZE, sizeof(int64_t), &limits->shared_bytes));
    SGM_TRY(query(id, SGM_CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(int64_t), &limits->buffer_bytes));
    device->info.units = (int)units;
    device->info.has_float64 = doubles != 0;
    limits->group_threads = (int)sgm_min((int64_t)threads, (int64_t)threads_along[0]);
    limits->buffer_bytes -= limits->buffer_bytes % SGM_BUFFER_GRAIN;
    limits->shared_bytes -= RESERVED_SHARED_BYTES;
    limits->binding_alignment = BINDING_ALIGNMENT;
    limits->binding_bytes = limits->buffer_bytes + BINDING_ALIGNMENT;
    return SGM_OK;
}

/* A driver refuses to cut a text short, so that is done here. */
static sgm_status query_text(void *id, uint32_t what, char *text, size_t room)
{
    size_t size = 0;
    SGM_TRY(
        sgm_opencl_check(sgm_cl.clGetDeviceInfo(id, what, 0, NULL, &size), "describing a device"));
    char *whole = sgm_allocate(1, size + 1);
    if (!whole)
        return SGM_ERROR_MEMORY;
    const sgm_status status = query(id, what, size, whole);
    snprintf(text, room, "%s", whole);
    free(whole);
    return status;
}

/* `standard` begins like "OpenCL 1.2 ". */
static sgm_status check_usable(void *id, const char *standard)
{
    uint32_t is_available = 0;
    uint32_t compiles = 0;
    if (strncmp(standard, "OpenCL 1.2", strlen("OpenCL 1.2")) < 0)
        return sgm_fail(SGM_ERROR_DEVICE, "its driver is for %.10s; install one for 1.2 or later",
                        standard);
    SGM_TRY(query(id, SGM_CL_DEVICE_AVAILABLE, sizeof is_available, &is_available));
    if (!is_available)
        return sgm_fail(SGM_ERROR_DEVICE, "its OpenCL driver says that it is not available");
    SGM_TRY(query(id, SGM_CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles));
    return compiles ? SGM_OK : sgm_fail(SGM_ERROR_DEVICE, "its OpenCL driver has no compiler");
}

sgm_status sgm_opencl_describe(sgm_device *device)
{
    sgm_opencl_device *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    device->handle = own;
    own->id = device_ids[device->index];
    device->info.is_gpu = is_gpu(own->id);

    char standard[151];
    char version[91];
    SGM_TRY(query_text(own->id, SGM_CL_DEVICE_NAME, device->model, sizeof device->model));
    SGM_TRY(query_text(own->id, SGM_CL_DEVICE_VERSION, standard, sizeof standard));
    SGM_TRY(query_text(own->id, SGM_CL_DRIVER_VERSION, version, sizeof version));
    snprintf(device->driver, sizeof device->driver, "%s, driver %s", standard, version);
    SGM_TRY(check_usable(own->id, standard));
    SGM_TRY(query(own->id, SGM_CL_DEVICE_PLATFORM, sizeof own->platform, (void *)&own->platform));
    return describe_limits(device, own->id);
}
