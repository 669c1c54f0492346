#include "device/buffer.h"

#include "base/memory.h"

/* The pool keeps at most this share of the device's memory, and this much in all. */
#define IDLE_SHARE 16
#define IDLE_BYTES SGM_GIB

/* What a device is taken to have if its driver does not tell. */
#define ASSUMED_MEMORY (4 * SGM_GIB)

static void destroy(sgm_buffer *buffer)
{
    if (!buffer->adopted && !sgm_device_is_inherited(buffer->device))
        buffer->device->backend->release(buffer);
    free(buffer);
}

void sgm_free_idle_buffers(sgm_device *device)
{
    sgm_device_lock(device);
    sgm_buffer *idle = device->idle_buffers;
    device->idle_buffers = NULL;
    device->idle_bytes = 0;
    sgm_lock_release(&device->lock);
    while (idle) {
        sgm_buffer *next = idle->next_idle;
        destroy(idle);
        idle = next;
    }
}

static sgm_buffer *reuse(sgm_device *device, int64_t capacity)
{
    sgm_device_lock(device);
    sgm_buffer **link = &device->idle_buffers;
    while (*link && ((*link)->capacity < capacity || (*link)->capacity / 2 > capacity))
        link = &(*link)->next_idle;
    sgm_buffer *found = *link;
    if (found) {
        *link = found->next_idle;
        device->idle_bytes -= found->capacity;
    }
    sgm_lock_release(&device->lock);
    return found;
}

static sgm_status allocate(sgm_device *device, int64_t capacity, sgm_buffer **result)
{
    sgm_buffer *buffer = sgm_allocate(1, sizeof *buffer);
    if (!buffer)
        return SGM_ERROR_MEMORY;
    *buffer = (sgm_buffer){.device = device, .capacity = capacity};
    sgm_status status = device->backend->allocate(buffer);
    if (status == SGM_ERROR_MEMORY) {
        sgm_free_idle_buffers(device);
        status = device->backend->allocate(buffer);
    }
    if (status != SGM_OK) {
        free(buffer);
        return sgm_fail(status, "%s could not allocate %" PRId64 " bytes: %s", device->name,
                        capacity, sgm_last_error());
    }
    *result = buffer;
    return SGM_OK;
}

sgm_status sgm_buffer_take(sgm_device *device, int64_t size, sgm_buffer **buffer)
{
    SGM_TRY(sgm_check_not_inherited(device));
    if (size > device->limits.buffer_bytes)
        return sgm_fail(SGM_ERROR_MEMORY,
                        "%s cannot allocate %" PRId64 " bytes; its largest buffer has %" PRId64,
                        device->name, size, device->limits.buffer_bytes);
    const int64_t capacity = sgm_round_up(sgm_max(size, 1), SGM_BUFFER_GRAIN);
    sgm_buffer *taken = reuse(device, capacity);
    if (!taken)
        SGM_TRY(allocate(device, capacity, &taken));
    taken->size = size;
    *buffer = taken;
    return SGM_OK;
}

void sgm_buffer_return(sgm_buffer *buffer)
{
    if (!buffer)
        return;
    sgm_device *device = buffer->device;
    const int64_t memory = device->info.memory > 0 ? device->info.memory : ASSUMED_MEMORY;
    const int64_t room = sgm_min(IDLE_BYTES, memory / IDLE_SHARE);
    sgm_device_lock(device);
    /* On the CPU, malloc is the pool. */
    const bool kept = !buffer->adopted && !sgm_device_is_cpu(device) &&
                      device->idle_bytes + buffer->capacity <= room;
    if (kept) {
        buffer->next_idle = device->idle_buffers;
        device->idle_buffers = buffer;
        device->idle_bytes += buffer->capacity;
    }
    sgm_lock_release(&device->lock);
    if (!kept)
        destroy(buffer);
}

sgm_view sgm_buffer_view(sgm_buffer *buffer, const sgm_view *shape, sgm_layout layout)
{
    sgm_view view = sgm_view_packed(shape, layout, NULL);
    if (sgm_device_is_cpu(buffer->device))
        view.data = buffer->handle;
    else
        view.buffer = buffer;
    return view;
}

static int64_t bounded(size_t bytes)
{
    return bytes < (size_t)SGM_MAX_POSITION ? (int64_t)bytes : SGM_MAX_POSITION;
}

sgm_status sgm_buffer_create(sgm_device *device, size_t bytes, sgm_buffer **buffer)
{
    SGM_REQUIRE(buffer);
    *buffer = NULL;
    SGM_TRY(sgm_check_concrete(device));
    SGM_TRY(sgm_buffer_take(device, bounded(bytes), buffer));
    sgm_device_retain(device);
    return SGM_OK;
}

sgm_status sgm_buffer_adopt(sgm_device *device, void *pointer, size_t bytes, sgm_buffer **buffer)
{
    SGM_REQUIRE(buffer);
    *buffer = NULL;
    SGM_REQUIRE(pointer);
    SGM_TRY(sgm_check_concrete(device));
    if (!device->backend->adopt)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s has no pointers to adopt; create a buffer and copy into it",
                        device->name);
    sgm_buffer wrapped = {.device = device, .size = bounded(bytes), .adopted = true};
    SGM_TRY(device->backend->adopt(&wrapped, pointer));
    wrapped.capacity = sgm_round_up(wrapped.origin + wrapped.size, SGM_BUFFER_GRAIN);
    *buffer = sgm_allocate(1, sizeof **buffer);
    if (!*buffer)
        return SGM_ERROR_MEMORY;
    **buffer = wrapped;
    sgm_device_retain(device);
    return SGM_OK;
}

void sgm_buffer_free(sgm_buffer *buffer)
{
    if (!buffer)
        return;
    sgm_device *device = buffer->device;
    sgm_buffer_return(buffer);
    sgm_device_close(device);
}
