/* WebGPU: memory, queues and the back end's table. */
#include "backends/webgpu/webgpu.h"

#include "backends/backends.h"
#include "backends/webgpu/spirv.h"
#include "base/memory.h"

static sgm_status allocate(sgm_buffer *buffer)
{
    const uint64_t usage =
        SGM_WGPU_USAGE_STORAGE | SGM_WGPU_USAGE_COPY_FROM | SGM_WGPU_USAGE_COPY_TO;
    const int64_t size = buffer->capacity + SGM_WEBGPU_LEAST_BINDING;
    sgm_webgpu_device *own = sgm_webgpu_lock(buffer->device);
    return sgm_webgpu_unlock(own, sgm_webgpu_new_buffer(own, usage, size, &buffer->handle));
}

static void release(sgm_buffer *buffer)
{
    sgm_webgpu_device *own = sgm_webgpu_lock(buffer->device);
    sgm_wgpu.BufferRelease(buffer->handle);
    sgm_webgpu_unlock(own, SGM_OK);
}

/* Plain memory: transfer.c says why. */
static sgm_status pin(sgm_device *device, sgm_pinned *pinned)
{
    (void)device;
    pinned->data = sgm_allocate_samples(pinned->size, 1);
    return pinned->data ? SGM_OK : SGM_ERROR_MEMORY;
}

static void unpin(sgm_device *device, sgm_pinned *pinned)
{
    (void)device;
    free(pinned->data);
}

static sgm_status create_queue(sgm_queue *queue)
{
    queue->handle = sgm_allocate(1, sizeof(sgm_webgpu_queue));
    return queue->handle ? SGM_OK : SGM_ERROR_MEMORY;
}

static void destroy_queue(sgm_queue *queue)
{
    sgm_webgpu_free_stagings(queue);
    free(queue->handle);
}

const sgm_backend sgm_webgpu_backend = {
    .name = "webgpu",
    .count = sgm_webgpu_count,
    .describe = sgm_webgpu_describe,
    .allocate = allocate,
    .release = release,
    .prelude = sgm_glsl_prelude_kernel,
    .open = sgm_webgpu_open,
    .close = sgm_webgpu_close,
    .pin = pin,
    .unpin = unpin,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .wait = sgm_webgpu_wait,
    .upload = sgm_webgpu_upload,
    .download = sgm_webgpu_download,
    .copy = NULL, /* WebGPU's own is several times slower than a kernel */
    .launch = sgm_webgpu_launch,
    .build = sgm_webgpu_build,
    .load = sgm_webgpu_load,
    .unload = sgm_webgpu_unload,
};
