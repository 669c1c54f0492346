/* The CUDA and HIP back ends, which make the same calls under different names. */
#include "backends/backends.h"
#include "backends/cuda/maker.h"
#include "base/memory.h"
#include "device/kernel.h"

extern const char sgm_cuda_prelude_kernel[];

typedef struct cuda_program {
    void *module, *function;
} cuda_program;

sgm_status sgm_cuda_check(const sgm_cuda_maker *maker, int result, const char *doing)
{
    if (result == 0)
        return SGM_OK;
    const char *text = maker->explain(result);
    const bool is_full = result == maker->constants[SGM_CUDA_OUT_OF_MEMORY];
    return sgm_fail(is_full ? SGM_ERROR_MEMORY : SGM_ERROR_DEVICE, "%s failed in %s: %s (%d)",
                    maker->name, doing, text ? text : "unknown error", result);
}

static const sgm_cuda_maker *maker_of(const sgm_device *device)
{
    return device->backend == &sgm_hip_backend ? &sgm_amd : &sgm_nvidia;
}

static int constant(const sgm_device *device, int which)
{
    return maker_of(device)->constants[which];
}

static sgm_status leave(const sgm_device *device, int result, const char *doing)
{
    maker_of(device)->leave(device->handle);
    return sgm_cuda_check(maker_of(device), result, doing);
}

/* Makes a call in the device's context, and leaves the thread's own context as it was. */
#define WITHIN(device, call, doing)                                                     \
    (maker_of(device)->enter((device)->handle) != 0                                     \
         ? sgm_fail(SGM_ERROR_DEVICE, "the %s context is lost", maker_of(device)->name) \
         : leave(device, call, doing))

#define CALL(device, function, ...) \
    WITHIN(device, maker_of(device)->driver->function(__VA_ARGS__), #function)

static sgm_status count_nvidia(int *count)
{
    return sgm_nvidia.count(count);
}

static sgm_status count_amd(int *count)
{
    return sgm_amd.count(count);
}

static sgm_status attribute(const sgm_cuda_maker *maker, int id, int which, int *value)
{
    return sgm_cuda_check(maker,
                          maker->driver->device_attribute(value, maker->constants[which], id),
                          "describing a device");
}

static sgm_status describe_hardware(sgm_device *device, int id)
{
    const sgm_cuda_maker *maker = maker_of(device);
    size_t memory = 0;
    int shared_bytes = 0;
    SGM_TRY(sgm_cuda_check(maker,
                           maker->driver->device_name(device->model, sizeof device->model, id),
                           "naming a device"));
    SGM_TRY(
        sgm_cuda_check(maker, maker->driver->device_memory(&memory, id), "describing a device"));
    SGM_TRY(attribute(maker, id, SGM_CUDA_MULTIPROCESSORS, &device->info.units));
    SGM_TRY(attribute(maker, id, SGM_CUDA_GROUP_THREADS, &device->limits.group_threads));
    SGM_TRY(attribute(maker, id, SGM_CUDA_SHARED_BYTES, &shared_bytes));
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
    const sgm_cuda_maker *maker = maker_of(device);
    sgm_cuda_device *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    device->handle = own;
    SGM_TRY(sgm_cuda_check(maker, maker->driver->device_get(&own->id, device->index),
                           "finding a device"));
    SGM_TRY(describe_hardware(device, own->id));
    return maker->choose_target(device, own);
}

static sgm_status open_device(sgm_device *device)
{
    const sgm_cuda_maker *maker = maker_of(device);
    if (!maker->retain)
        return SGM_OK;
    return sgm_cuda_check(maker, maker->retain(device->handle), "making a context");
}

static void close_device(sgm_device *device)
{
    sgm_cuda_device *own = device->handle;
    if (own->context)
        maker_of(device)->release(own);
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
    const int which = constant(buffer->device, SGM_CUDA_POINTER_DEVICE);
    int owner = -1;
    if (CALL(buffer->device, pointer_attribute, &owner, which, pointer) != SGM_OK ||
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
    const unsigned flags = (unsigned)constant(queue->device, SGM_CUDA_STREAM_NON_BLOCKING);
    return CALL(queue->device, stream_create, &queue->handle, flags);
}

static void destroy_queue(sgm_queue *queue)
{
    (void)CALL(queue->device, stream_destroy, queue->handle);
}

static sgm_status wait_for(sgm_queue *queue)
{
    return CALL(queue->device, stream_wait, queue->handle);
}

static sgm_status wait_for_all(sgm_device *device)
{
    return WITHIN(device, maker_of(device)->driver->device_wait(), "device_wait");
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
    const sgm_cuda_maker *maker = maker_of(device);
    if (!maker->allow_shared)
        return SGM_OK;
    return WITHIN(device, maker->allow_shared(own->function, (int)kernel->shared_bytes),
                  "function_attribute");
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
    const sgm_cuda_device *own = device->handle;
    SGM_TRY(maker_of(device)->compile(source, kernel->name, own->target, binary));
    return load(device, kernel, binary, program);
}

/* clang-format off */
#define SHARED_PART \
    .describe = describe, \
    .allocate = allocate, \
    .release = release, \
    .adopt = adopt, \
    .prelude = sgm_cuda_prelude_kernel, \
    .open = open_device, \
    .close = close_device, \
    .pin = pin, \
    .unpin = unpin, \
    .create_queue = create_queue, \
    .destroy_queue = destroy_queue, \
    .wait = wait_for, \
    .wait_for_all = wait_for_all, \
    .upload = upload, \
    .download = download, \
    .copy = copy, \
    .launch = launch_kernel, \
    .build = build, \
    .load = load, \
    .unload = unload
/* clang-format on */

const sgm_backend sgm_cuda_backend = {.name = "cuda", .count = count_nvidia, SHARED_PART};
const sgm_backend sgm_hip_backend = {.name = "hip", .count = count_amd, SHARED_PART};
