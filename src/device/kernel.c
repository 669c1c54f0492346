#include "device/kernel.h"

#include "base/error.h"
#include "device/program.h"

sgm_kernel_view sgm_bind_view(const sgm_view *view, sgm_binding *binding)
{
    sgm_buffer *buffer = view->buffer;
    const int64_t element = (int64_t)sgm_type_size(view->type);
    const int64_t alignment = buffer->device->limits.binding_alignment;
    const sgm_range extent = sgm_view_extent(view);
    const int64_t begin = (buffer->origin + extent.begin * element) / alignment * alignment;
    const int64_t end = sgm_round_up(buffer->origin + extent.end * element, SGM_BUFFER_GRAIN);
    *binding = (sgm_binding){buffer, begin, sgm_max(end - begin, SGM_BUFFER_GRAIN), NULL};
    return (sgm_kernel_view){
        .offset = (uint32_t)(view->offset + (buffer->origin - begin) / element),
        .row_stride = (uint32_t)view->row_stride,
        .sample_stride = (uint32_t)view->sample_stride,
        .samples = (uint32_t)view->samples,
    };
}

sgm_binding sgm_bind_buffer(sgm_buffer *buffer)
{
    const int64_t size = sgm_min(buffer->capacity, buffer->device->limits.binding_bytes);
    return (sgm_binding){buffer, 0, size, NULL};
}

int64_t sgm_binding_limit(const sgm_device *device, sgm_type type)
{
    const sgm_limits *limits = &device->limits;
    const int64_t bytes = limits->binding_bytes - limits->binding_alignment - SGM_BUFFER_GRAIN;
    return sgm_min(bytes / (int64_t)sgm_type_size(type), SGM_MAX_BINDING_ELEMENTS);
}

const char *sgm_kernel_misfit(const sgm_device *device, const sgm_kernel *kernel)
{
    if (kernel->threads > device->limits.group_threads)
        return "its groups have more threads than the device allows";
    if (kernel->shared_bytes > device->limits.shared_bytes)
        return "its tile does not fit in the device's shared memory";
    return NULL;
}

/* CUDA's limit. The drivers take the number in 32 bits, so they would not see that it is passed. */
static sgm_status check_groups(int64_t groups)
{
    if (groups <= INT32_MAX)
        return SGM_OK;
    return sgm_fail(
        SGM_ERROR_LIMIT,
        "it needs %" PRId64 " groups, and the limit is 2^31 - 1; pass the array in parts", groups);
}

sgm_status sgm_kernel_launch(sgm_queue *queue, const sgm_kernel *kernel, const sgm_launch *launch)
{
    if (launch->groups == 0)
        return SGM_OK;
    sgm_device *device = queue->device;
    void *program = NULL;
    sgm_status status = check_groups(launch->groups);
    if (status == SGM_OK)
        status = sgm_program_get(device, kernel, &program);
    if (status == SGM_OK)
        status = device->backend->launch(queue, program, kernel, launch);
    if (status != SGM_OK)
        sgm_set_error("%s, kernel %s: %s", device->name, kernel->name, sgm_last_error());
    return status;
}
