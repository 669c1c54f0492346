/* CUDA, through the driver's own interface and in the device's primary context, which is the one
 * that the CUDA runtime, CuPy and PyTorch use. */
#include "backends/backends.h"
#include "backends/cuda/api.h"
#include "backends/cuda/nvrtc.h"
#include "base/library.h"
#include "base/memory.h"
#include "device/kernel.h"

#include <stdio.h>

extern const char sgm_cuda_prelude_kernel[];

typedef struct cuda_device {
    int id;
    void *context;
    char target[24];
} cuda_device;

typedef struct cuda_program {
    void *module, *function;
} cuda_program;

static sgm_cuda_driver driver;
static int driver_version; /* major * 1000 + minor * 10 */
static sgm_outcome started;

static sgm_status check(int result, const char *doing)
{
    if (result == 0)
        return SGM_OK;
    const char *text = NULL;
    driver.error_string(result, &text);
    return sgm_fail(result == SGM_CUDA_OUT_OF_MEMORY ? SGM_ERROR_MEMORY : SGM_ERROR_DEVICE,
                    "CUDA failed in %s: %s (%d)", doing, text ? text : "unknown error", result);
}

static int enter(const sgm_device *device)
{
    const cuda_device *own = device->handle;
    return driver.context_push(own->context);
}

static int leave(int result)
{
    void *context = NULL;
    driver.context_pop(&context);
    return result;
}

/* Calls the driver in the device's context, and leaves the thread's own context as it was. */
#define CALL(device, function, ...)                                              \
    (enter(device) != 0 ? sgm_fail(SGM_ERROR_DEVICE, "the CUDA context is lost") \
                        : check(leave(driver.function(__VA_ARGS__)), #function))

#define SYMBOL(field, symbol, parameters) {#symbol, offsetof(sgm_cuda_driver, field)},

static sgm_status start(void)
{
    static const sgm_symbol symbols[] = {SGM_CUDA_DRIVER(SYMBOL)};
    static const char *const files[] = {"libcuda.so.1", NULL};
    if (sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &driver) != SGM_OK)
        return sgm_fail(SGM_ERROR_DEVICE, "no NVIDIA driver (%s); install one for an NVIDIA GPU",
                        sgm_last_error());
    SGM_TRY(check(driver.init(0), "starting"));
    SGM_TRY(check(driver.version(&driver_version), "giving its version"));
    if (driver_version < 12000)
        return sgm_fail(SGM_ERROR_DEVICE,
                        "the NVIDIA driver is for CUDA %d; install one for 12 or later",
                        driver_version / 1000);
    return SGM_OK;
}

static void start_once(void)
{
    sgm_outcome_keep(&started, start());
}

static sgm_status count_devices(int *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    SGM_TRY(sgm_outcome_repeat(&started));
    SGM_TRY(check(driver.device_count(count), "counting devices"));
    return *count > 0 ? SGM_OK : sgm_fail(SGM_ERROR_DEVICE, "the NVIDIA driver finds no GPU");
}

static sgm_status attribute(int id, int which, int *value)
{
    return check(driver.device_attribute(value, which, id), "describing a device");
}

static sgm_status describe_hardware(sgm_device *device, int id)
{
    size_t memory = 0;
    int shared_bytes = 0;
    SGM_TRY(check(driver.device_name(device->model, sizeof device->model, id), "naming a device"));
    SGM_TRY(check(driver.device_memory(&memory, id), "describing a device"));
    SGM_TRY(attribute(id, SGM_CUDA_DEVICE_MULTIPROCESSORS, &device->info.units));
    SGM_TRY(attribute(id, SGM_CUDA_DEVICE_GROUP_THREADS, &device->limits.group_threads));
    SGM_TRY(attribute(id, SGM_CUDA_DEVICE_SHARED_BYTES, &shared_bytes));
    device->info.is_gpu = true;
    device->info.has_float64 = true;
    device->info.memory = (int64_t)memory;
    device->limits.shared_bytes = shared_bytes;
    device->limits.buffer_bytes = (int64_t)memory;
    device->limits.binding_bytes = SGM_MAX_POSITION;
    device->limits.binding_alignment = SGM_BUFFER_GRAIN;
    return SGM_OK;
}

static sgm_status describe(sgm_device *device)
{
    cuda_device *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    device->handle = own;
    SGM_TRY(check(driver.device_get(&own->id, device->index), "finding a device"));
    SGM_TRY(describe_hardware(device, own->id));

    int major = 0;
    int minor = 0;
    int compiler = 0;
    SGM_TRY(attribute(own->id, SGM_CUDA_DEVICE_MAJOR, &major));
    SGM_TRY(attribute(own->id, SGM_CUDA_DEVICE_MINOR, &minor));
    SGM_TRY(sgm_nvrtc_load(driver_version / 1000, &compiler));
    SGM_TRY(sgm_nvrtc_target(major * 10 + minor, own->target, sizeof own->target));
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d, NVRTC %d.%d, %s",
             driver_version / 1000, driver_version % 1000 / 10, compiler / 10, compiler % 10,
             own->target);
    return SGM_OK;
}

static sgm_status open_device(sgm_device *device)
{
    cuda_device *own = device->handle;
    return check(driver.context_retain(&own->context, own->id), "making a context");
}

static void close_device(sgm_device *device)
{
    cuda_device *own = device->handle;
    if (own->context)
        driver.context_release(own->id);
    free(own);
}

static sgm_status allocate(sgm_buffer *buffer)
{
    return CALL(buffer->device, allocate, &buffer->handle, (size_t)buffer->capacity);
}

static void release(sgm_buffer *buffer)
{
    (void)CALL(buffer->device, release, buffer->handle);
}

static sgm_status adopt(sgm_buffer *buffer, void *pointer)
{
    int owner = -1;
    if (CALL(buffer->device, pointer_attribute, &owner, SGM_CUDA_POINTER_DEVICE, pointer) !=
            SGM_OK ||
        owner != buffer->device->index)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the pointer %p is not memory of %s", pointer,
                        buffer->device->name);
    /* Allocations are aligned more coarsely than this, so the word around it is readable. */
    buffer->origin = (int64_t)((uintptr_t)pointer % SGM_BUFFER_GRAIN);
    buffer->handle = (char *)pointer - buffer->origin;
    return SGM_OK;
}

static sgm_status pin(sgm_device *device, sgm_pinned *pinned)
{
    return CALL(device, pin, &pinned->data, (size_t)pinned->size, 0);
}

static void unpin(sgm_device *device, sgm_pinned *pinned)
{
    (void)CALL(device, unpin, pinned->data);
}

static sgm_status create_queue(sgm_queue *queue)
{
    return CALL(queue->device, stream_create, &queue->handle, SGM_CUDA_STREAM_NON_BLOCKING);
}

static void destroy_queue(sgm_queue *queue)
{
    (void)CALL(queue->device, stream_destroy, queue->handle);
}

static sgm_status wait_for(sgm_queue *queue)
{
    return CALL(queue->device, stream_wait, queue->handle);
}

static sgm_status upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size)
{
    return CALL(queue->device, upload, to->handle, from, (size_t)size, queue->handle);
}

static sgm_status download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size)
{
    return CALL(queue->device, download, to, from->handle, (size_t)size, queue->handle);
}

static sgm_status copy(sgm_queue *queue, sgm_buffer *from, int64_t from_offset, sgm_buffer *to,
                       int64_t to_offset, int64_t size)
{
    return CALL(queue->device, copy, (char *)to->handle + to_offset,
                (char *)from->handle + from_offset, (size_t)size, queue->handle);
}

static sgm_status launch_kernel(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                                const sgm_launch *launch)
{
    void *pointers[SGM_MAX_BINDINGS];
    void *arguments[SGM_MAX_BINDINGS + 1];
    int slot = 0;
    for (; slot < SGM_MAX_BINDINGS && launch->bindings[slot].buffer; slot++) {
        const sgm_binding *binding = &launch->bindings[slot];
        pointers[slot] = (char *)binding->buffer->handle + binding->offset;
        arguments[slot] = binding->constant ? (void *)binding->constant : &pointers[slot];
    }
    arguments[slot] = (void *)launch->args;
    const cuda_program *own = program;
    return CALL(queue->device, launch, own->function, (unsigned)launch->groups, 1, 1,
                (unsigned)kernel->threads, 1, 1, (unsigned)kernel->shared_bytes, queue->handle,
                arguments, NULL);
}

static void unload(sgm_device *device, void *program)
{
    cuda_program *own = program;
    if (own->module)
        (void)CALL(device, module_unload, own->module);
    free(own);
}

static sgm_status load_function(sgm_device *device, const sgm_kernel *kernel,
                                const sgm_blob *binary, cuda_program *own)
{
    SGM_TRY(CALL(device, module_load, &own->module, binary->data));
    SGM_TRY(CALL(device, module_function, &own->function, own->module, kernel->name));
    /* A kernel gets more than 48 KiB of shared memory only by asking. */
    return CALL(device, function_attribute, own->function, SGM_CUDA_FUNCTION_SHARED_BYTES,
                (int)kernel->shared_bytes);
}

static sgm_status load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                       void **program)
{
    cuda_program *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    const sgm_status status = load_function(device, kernel, binary, own);
    if (status == SGM_OK)
        *program = own;
    else
        unload(device, own);
    return status;
}

static sgm_status build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                        void **program, sgm_blob *binary)
{
    const cuda_device *own = device->handle;
    SGM_TRY(sgm_nvrtc_compile(source, kernel->name, own->target, binary));
    return load(device, kernel, binary, program);
}

const sgm_backend sgm_cuda_backend = {
    .name = "cuda",
    .count = count_devices,
    .describe = describe,
    .allocate = allocate,
    .release = release,
    .adopt = adopt,
    .prelude = sgm_cuda_prelude_kernel,
    .adopts_queues = true,
    .open = open_device,
    .close = close_device,
    .pin = pin,
    .unpin = unpin,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .wait = wait_for,
    .upload = upload,
    .download = download,
    .copy = copy,
    .launch = launch_kernel,
    .build = build,
    .load = load,
    .unload = unload,
};
