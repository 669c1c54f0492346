#include "device/queue.h"

#include "base/library.h"
#include "base/memory.h"

/* Scratch grows in eighths of a power of two, so that slowly growing calls seldom allocate. */
static int64_t generous(int64_t size)
{
    const int64_t step = sgm_max(((int64_t)1 << sgm_log2_up(size)) / 8, 4 * SGM_KIB);
    return sgm_round_up(sgm_max(size, 1), step);
}

static sgm_status create(sgm_device *device, sgm_queue **result)
{
    SGM_TRY(sgm_check_not_inherited(device));
    sgm_queue *queue = sgm_allocate(1, sizeof *queue);
    if (!queue)
        return SGM_ERROR_MEMORY;
    queue->device = device;
    const sgm_status status =
        sgm_device_is_cpu(device) ? SGM_OK : device->backend->create_queue(queue);
    if (status == SGM_OK)
        *result = queue;
    else
        free(queue);
    return status;
}

static void destroy(sgm_queue *queue)
{
    if (!queue)
        return;
    sgm_device *device = queue->device;
    const bool has_driver = !sgm_device_is_cpu(device) && !sgm_device_is_inherited(device);
    for (int i = 0; i < SGM_LANES - 1; i++)
        destroy(queue->lanes[i]);
    for (int slot = 0; slot < SGM_SLOTS; slot++) {
        sgm_buffer_return(queue->scratch[slot]);
        if (queue->pinned[slot].data && has_driver)
            device->backend->unpin(device, &queue->pinned[slot]);
    }
    if (!queue->adopted && has_driver)
        device->backend->destroy_queue(queue);
    free(queue);
}

sgm_status sgm_queue_take(sgm_device *device, sgm_queue **queue)
{
    *queue = NULL;
    SGM_TRY(sgm_check_not_inherited(device));
    sgm_device_lock(device);
    *queue = device->idle_queues;
    if (*queue)
        device->idle_queues = (*queue)->next_idle;
    sgm_lock_release(&device->lock);
    return *queue ? SGM_OK : create(device, queue);
}

void sgm_queue_return(sgm_queue *queue)
{
    if (!queue)
        return;
    sgm_device *device = queue->device;
    sgm_device_lock(device);
    queue->next_idle = device->idle_queues;
    device->idle_queues = queue;
    sgm_lock_release(&device->lock);
}

void sgm_free_idle_queues(sgm_device *device)
{
    sgm_device_lock(device);
    sgm_queue *idle = device->idle_queues;
    device->idle_queues = NULL;
    sgm_lock_release(&device->lock);
    while (idle) {
        sgm_queue *next = idle->next_idle;
        destroy(idle);
        idle = next;
    }
}

sgm_status sgm_queue_lane(sgm_queue *queue, int index, sgm_queue **lane)
{
    if (!queue->lanes[index])
        SGM_TRY(create(queue->device, &queue->lanes[index]));
    *lane = queue->lanes[index];
    return SGM_OK;
}

sgm_status sgm_queue_scratch(sgm_queue *queue, int slot, int64_t size, sgm_buffer **buffer)
{
    sgm_buffer **scratch = &queue->scratch[slot];
    if (!*scratch || (*scratch)->size < size) {
        SGM_TRY(sgm_queue_wait(queue));
        sgm_buffer_return(*scratch);
        *scratch = NULL;
        const int64_t largest = sgm_max(size, queue->device->limits.buffer_bytes);
        SGM_TRY(sgm_buffer_take(queue->device, sgm_min(generous(size), largest), scratch));
    }
    *buffer = *scratch;
    return SGM_OK;
}

sgm_status sgm_queue_pinned(sgm_queue *queue, int slot, int64_t size, void **data)
{
    sgm_device *device = queue->device;
    /* A child may not even have the memory. */
    SGM_TRY(sgm_check_not_inherited(device));
    sgm_pinned *pinned = &queue->pinned[slot];
    if (!pinned->data || pinned->size < size) {
        SGM_TRY(sgm_queue_wait(queue));
        if (pinned->data)
            device->backend->unpin(device, pinned);
        *pinned = (sgm_pinned){.size = generous(size)};
        SGM_TRY(device->backend->pin(device, pinned));
    }
    *data = pinned->data;
    return SGM_OK;
}

sgm_status sgm_queue_upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size)
{
    SGM_TRY(sgm_check_not_inherited(queue->device));
    if (size == 0) /* which OpenCL refuses */
        return SGM_OK;
    atomic_fetch_add(&queue->device->uploaded, size);
    return queue->device->backend->upload(queue, from, to, sgm_round_up(size, 4));
}

sgm_status sgm_queue_download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size)
{
    SGM_TRY(sgm_check_not_inherited(queue->device));
    if (size == 0)
        return SGM_OK;
    atomic_fetch_add(&queue->device->downloaded, size);
    return queue->device->backend->download(queue, from, to, sgm_round_up(size, 4));
}

sgm_status sgm_queue_create(sgm_device *device, sgm_queue **queue)
{
    SGM_REQUIRE(queue);
    *queue = NULL;
    SGM_TRY(sgm_check_concrete(device));
    SGM_TRY(create(device, queue));
    sgm_device_retain(device);
    return SGM_OK;
}

sgm_status sgm_queue_adopt(sgm_device *device, void *stream, sgm_queue **queue)
{
    SGM_REQUIRE(queue);
    *queue = NULL;
    SGM_TRY(sgm_check_concrete(device));
    if (!device->backend->wait_for_all)
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s has no streams to adopt; create a queue",
                        device->name);
    *queue = sgm_allocate(1, sizeof **queue);
    if (!*queue)
        return SGM_ERROR_MEMORY;
    **queue = (sgm_queue){.device = sgm_device_retain(device), .handle = stream, .adopted = true};
    return SGM_OK;
}

sgm_status sgm_queue_wait(sgm_queue *queue)
{
    SGM_REQUIRE(queue);
    SGM_TRY(sgm_check_not_inherited(queue->device));
    return sgm_device_is_cpu(queue->device) ? SGM_OK : queue->device->backend->wait(queue);
}

sgm_status sgm_queue_finish(sgm_queue *queue, sgm_status status)
{
    if (status == SGM_OK)
        return sgm_queue_wait(queue);
    sgm_outcome first;
    sgm_outcome_keep(&first, status);
    (void)sgm_queue_wait(queue);
    return sgm_outcome_repeat(&first);
}

void sgm_queue_free(sgm_queue *queue)
{
    if (!queue)
        return;
    sgm_device *device = queue->device;
    if (!sgm_device_is_inherited(device))
        (void)(queue->adopted ? device->backend->wait_for_all(device) : sgm_queue_wait(queue));
    destroy(queue);
    sgm_device_close(device);
}
