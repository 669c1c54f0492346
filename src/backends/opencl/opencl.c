/* OpenCL: contexts, memory and queues. */
#include "backends/opencl/opencl.h"

#include "backends/backends.h"
#include "base/memory.h"

extern const char sgm_opencl_prelude_kernel[];

static sgm_status new_queue(const sgm_opencl_device *own, void **queue)
{
    int32_t result = 0;
    *queue = sgm_cl.clCreateCommandQueue(own->context, own->id, 0, &result);
    return sgm_opencl_check(result, "making a queue");
}

static sgm_status open_device(sgm_device *device)
{
    sgm_opencl_device *own = device->handle;
    /* Which platform a context gets without this is left to the loader. */
    const intptr_t properties[] = {SGM_CL_CONTEXT_PLATFORM, (intptr_t)own->platform, 0};
    int32_t result = 0;
    own->context = sgm_cl.clCreateContext(properties, 1, &own->id, NULL, NULL, &result);
    SGM_TRY(sgm_opencl_check(result, "making a context"));
    return new_queue(own, &own->mapping_queue);
}

static void close_device(sgm_device *device)
{
    sgm_opencl_device *own = device->handle;
    if (own->mapping_queue)
        sgm_cl.clReleaseCommandQueue(own->mapping_queue);
    if (own->context)
        sgm_cl.clReleaseContext(own->context);
    free(own);
}

static sgm_status new_buffer(const sgm_device *device, uint64_t flags, int64_t size, void **buffer)
{
    const sgm_opencl_device *own = device->handle;
    int32_t result = 0;
    *buffer = sgm_cl.clCreateBuffer(own->context, flags, (size_t)size, NULL, &result);
    return sgm_opencl_check(result, "making a buffer");
}

static sgm_status allocate(sgm_buffer *buffer)
{
    return new_buffer(buffer->device, SGM_CL_MEM_READ_WRITE, buffer->capacity, &buffer->handle);
}

static void release(sgm_buffer *buffer)
{
    sgm_cl.clReleaseMemObject(buffer->handle);
}

/* OpenCL has no call for pinned memory, but drivers pin a mapped buffer that lives on the host. */
static sgm_status pin(sgm_device *device, sgm_pinned *pinned)
{
    const sgm_opencl_device *own = device->handle;
    SGM_TRY(new_buffer(device, SGM_CL_MEM_READ_WRITE | SGM_CL_MEM_ALLOC_HOST_PTR, pinned->size,
                       &pinned->handle));
    int32_t result = 0;
    pinned->data = sgm_cl.clEnqueueMapBuffer(own->mapping_queue, pinned->handle, true,
                                             SGM_CL_MAP_READ | SGM_CL_MAP_WRITE, 0,
                                             (size_t)pinned->size, 0, NULL, NULL, &result);
    if (result != 0)
        sgm_cl.clReleaseMemObject(pinned->handle);
    return sgm_opencl_check(result, "mapping a buffer");
}

static void unpin(sgm_device *device, sgm_pinned *pinned)
{
    const sgm_opencl_device *own = device->handle;
    sgm_cl.clEnqueueUnmapMemObject(own->mapping_queue, pinned->handle, pinned->data, 0, NULL, NULL);
    sgm_cl.clFinish(own->mapping_queue);
    sgm_cl.clReleaseMemObject(pinned->handle);
}

static sgm_status create_queue(sgm_queue *queue)
{
    return new_queue(queue->device->handle, &queue->handle);
}

static void destroy_queue(sgm_queue *queue)
{
    sgm_cl.clReleaseCommandQueue(queue->handle);
}

static sgm_status wait_for(sgm_queue *queue)
{
    return sgm_opencl_check(sgm_cl.clFinish(queue->handle), "running queued work");
}

/* Without a flush, a driver may hold queued work back until it is waited for. */
static sgm_status started(sgm_queue *queue, int32_t result, const char *doing)
{
    return sgm_opencl_check(result != 0 ? result : sgm_cl.clFlush(queue->handle), doing);
}

static sgm_status upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size)
{
    return started(queue,
                   sgm_cl.clEnqueueWriteBuffer(queue->handle, to->handle, false, 0, (size_t)size,
                                               from, 0, NULL, NULL),
                   "an upload");
}

static sgm_status download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size)
{
    return started(queue,
                   sgm_cl.clEnqueueReadBuffer(queue->handle, from->handle, false, 0, (size_t)size,
                                              to, 0, NULL, NULL),
                   "a download");
}

static sgm_status copy(sgm_queue *queue, sgm_buffer *from, int64_t from_offset, sgm_buffer *to,
                       int64_t to_offset, int64_t size)
{
    return started(queue,
                   sgm_cl.clEnqueueCopyBuffer(queue->handle, from->handle, to->handle,
                                              (size_t)from_offset, (size_t)to_offset, (size_t)size,
                                              0, NULL, NULL),
                   "a copy");
}

const sgm_backend sgm_opencl_backend = {
    .name = "opencl",
    .count = sgm_opencl_count,
    .describe = sgm_opencl_describe,
    .allocate = allocate,
    .release = release,
    .prelude = sgm_opencl_prelude_kernel,
    .one_writer = true,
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
    .launch = sgm_opencl_launch,
    .build = sgm_opencl_build,
    .load = sgm_opencl_load,
    .unload = sgm_opencl_unload,
};
