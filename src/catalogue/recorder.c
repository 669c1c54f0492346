#include "catalogue/recorder.h"

#include "base/memory.h"

#include <stdio.h>

/* What CUDA, HIP and Metal allow, and most Vulkan drivers. */
#define GROUP_THREADS 1024

typedef struct audience {
    sgm_launch_listener listener;
    void *user;
} audience;

static sgm_status take_buffer(sgm_buffer *buffer)
{
    (void)buffer;
    return SGM_OK;
}

static void drop_buffer(sgm_buffer *buffer)
{
    (void)buffer;
}

static sgm_status take_queue(sgm_queue *queue)
{
    (void)queue;
    return SGM_OK;
}

static void drop_queue(sgm_queue *queue)
{
    (void)queue;
}

/* Tables are written here on their way to the device. */
static sgm_status pin(sgm_device *device, sgm_pinned *pinned)
{
    (void)device;
    pinned->data = sgm_allocate(pinned->size, 1);
    return pinned->data ? SGM_OK : SGM_ERROR_MEMORY;
}

static void unpin(sgm_device *device, sgm_pinned *pinned)
{
    (void)device;
    free(pinned->data);
}

static sgm_status upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size)
{
    (void)queue, (void)from, (void)to, (void)size;
    return SGM_OK;
}

static sgm_status download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size)
{
    (void)queue, (void)from, (void)to, (void)size;
    return SGM_OK;
}

static sgm_status copy(sgm_queue *queue, sgm_buffer *from, int64_t from_offset, sgm_buffer *to,
                       int64_t to_offset, int64_t size)
{
    (void)queue, (void)from, (void)from_offset, (void)to, (void)to_offset, (void)size;
    return SGM_OK;
}

static sgm_status tell(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                       const sgm_launch *launch)
{
    const audience *own = queue->device->handle;
    return own->listener ? own->listener(own->user, queue, program, kernel, launch) : SGM_OK;
}

/* A program is nothing but an address of its own. */
static sgm_status load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                       void **program)
{
    (void)device, (void)kernel, (void)binary;
    *program = sgm_allocate(1, 1);
    return *program ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                        void **program, sgm_blob *binary)
{
    (void)source;
    return load(device, kernel, binary, program);
}

static void unload(sgm_device *device, void *program)
{
    (void)device;
    free(program);
}

static void close_device(sgm_device *device)
{
    free(device->handle);
}

static const sgm_backend backend = {
    .name = "recorder",
    .allocate = take_buffer,
    .release = drop_buffer,
    .prelude = "",
    .close = close_device,
    .pin = pin,
    .unpin = unpin,
    .create_queue = take_queue,
    .destroy_queue = drop_queue,
    .wait = take_queue,
    .upload = upload,
    .download = download,
    .copy = copy,
    .launch = tell,
    .build = build,
    .load = load,
    .unload = unload,
};

static sgm_status set_up(sgm_device *device)
{
    /* With no memory it pools no buffers, so each is as large as was asked for. */
    device->info.is_gpu = true;
    device->info.units = 1;
    device->limits.group_threads = GROUP_THREADS;
    device->limits.buffer_bytes = SGM_MAX_POSITION;
    device->limits.binding_bytes = SGM_MAX_POSITION;
    device->limits.binding_alignment = SGM_BUFFER_GRAIN;
    device->handle = sgm_allocate(1, sizeof(audience));
    if (!device->handle)
        return SGM_ERROR_MEMORY;
    sgm_device_options one_thread = SGM_DEVICE_DEFAULTS;
    one_thread.threads = 1;
    return sgm_device_open_with("cpu", &one_thread, &device->host);
}

sgm_status sgm_recorder_open(const char *name, const char *model, bool has_float64,
                             sgm_device **recorder)
{
    sgm_device *device = NULL;
    SGM_TRY(sgm_device_create(&backend, 0, &device));
    snprintf(device->name, sizeof device->name, "%s", name);
    snprintf(device->model, sizeof device->model, "%s", model);
    device->info.has_float64 = has_float64;
    const sgm_status status = set_up(device);
    if (status == SGM_OK)
        *recorder = device;
    else
        sgm_device_close(device);
    return status;
}

void sgm_recorder_listen(sgm_device *recorder, sgm_launch_listener listener, void *user)
{
    *(audience *)recorder->handle = (audience){listener, user};
}
