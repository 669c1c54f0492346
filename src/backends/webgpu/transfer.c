/* WebGPU: uploads, downloads and waiting. A buffer cannot be mapped while the device uses it, and
 * may map elsewhere each time, so none can serve as pinned memory. Each transfer instead borrows a
 * staging buffer of its queue until the next wait. */
#include "backends/webgpu/webgpu.h"
#include "base/memory.h"
#include "device/tiles.h"

#define LEAST_STAGING_BYTES (64 * SGM_KIB)

/* An idle one is mapped if it serves uploads, and unmapped if it serves downloads. */
typedef struct sgm_webgpu_staging {
    void *buffer; /* NULL after a failure, which may have left it in any state */
    int64_t capacity;
    bool uploads, busy;
    bool mapped;  /* set by whichever thread polls the device, so read under the lock */
    void *target; /* of a download */
    int64_t size;
    struct sgm_webgpu_staging *next;
} staging;

static void copy_bytes(sgm_queue *queue, const void *from, void *to, int64_t size)
{
    const sgm_view shape = {.type = SGM_I32, .width = 1, .rows = 1, .samples = size / 4};
    const sgm_view source = sgm_view_packed(&shape, SGM_PLANAR, (void *)from);
    const sgm_view target = sgm_view_packed(&shape, SGM_PLANAR, to);
    sgm_copy_on_host(queue, &source, &target);
}

static void discard(staging *stage)
{
    if (stage->buffer)
        sgm_wgpu.BufferRelease(stage->buffer);
    *stage = (staging){.uploads = stage->uploads, .next = stage->next};
}

static sgm_status fail_to_map(staging *stage)
{
    discard(stage);
    return sgm_fail(SGM_ERROR_DEVICE, "WebGPU could not map a buffer for a transfer");
}

/* An idle staging that is large enough, or else any idle one, or else a new one. */
static staging *find_staging(sgm_webgpu_queue *queue, bool uploads, int64_t size)
{
    staging *found = NULL;
    for (staging *stage = queue->stagings; stage; stage = stage->next)
        if (!stage->busy && stage->uploads == uploads && (!found || found->capacity < size))
            found = stage;
    if (found)
        return found;
    found = sgm_allocate(1, sizeof *found);
    if (found) {
        *found = (staging){.uploads = uploads, .next = queue->stagings};
        queue->stagings = found;
    }
    return found;
}

static sgm_status take_staging(sgm_queue *queue, bool uploads, int64_t size, staging **taken)
{
    staging *stage = find_staging(queue->handle, uploads, size);
    if (!stage)
        return SGM_ERROR_MEMORY;
    *taken = stage;
    if (stage->buffer && stage->capacity >= size)
        return SGM_OK;
    discard(stage);
    const int64_t capacity = sgm_min((int64_t)1 << sgm_log2_up(sgm_max(size, LEAST_STAGING_BYTES)),
                                     queue->device->limits.buffer_bytes);
    const uint64_t usage = uploads ? SGM_WGPU_USAGE_MAP_WRITE | SGM_WGPU_USAGE_COPY_FROM
                                   : SGM_WGPU_USAGE_MAP_READ | SGM_WGPU_USAGE_COPY_TO;
    SGM_TRY(sgm_webgpu_new_buffer(queue->device->handle, usage, capacity, &stage->buffer));
    stage->capacity = capacity;
    return SGM_OK;
}

static void on_mapped(uint32_t status, wgpu_string message, void *stage, void *unused)
{
    (void)message;
    (void)unused;
    ((staging *)stage)->mapped = status == SGM_WGPU_MAPPED;
}

/* Queues the copy, and asks for the staging to be mapped when that is done. */
static sgm_status send(sgm_queue *queue, staging *stage, void *from, void *to, int64_t size)
{
    sgm_status status = sgm_webgpu_copy(queue, from, 0, to, 0, size);
    if (status == SGM_OK) {
        const wgpu_on_mapped done = {
            .mode = SGM_WGPU_SPONTANEOUS, .callback = on_mapped, .userdata1 = stage};
        stage->busy = true;
        stage->mapped = false;
        stage->size = size;
        sgm_wgpu.BufferMapAsync(stage->buffer,
                                stage->uploads ? SGM_WGPU_MAP_WRITE : SGM_WGPU_MAP_READ, 0,
                                (size_t)(stage->uploads ? stage->capacity : size), done);
        status = sgm_webgpu_check(queue->device->handle, "mapping a buffer");
    }
    if (status != SGM_OK)
        discard(stage);
    return status;
}

sgm_status sgm_webgpu_upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size)
{
    staging *stage = NULL;
    void *mapped = NULL;
    sgm_webgpu_device *own = sgm_webgpu_lock(queue->device);
    sgm_status status = sgm_webgpu_check(own, "an upload");
    if (status == SGM_OK)
        status = take_staging(queue, true, size, &stage);
    if (status == SGM_OK) {
        mapped = sgm_wgpu.BufferGetMappedRange(stage->buffer, 0, (size_t)size);
        if (!mapped)
            status = fail_to_map(stage);
    }
    sgm_webgpu_unlock(own, status);
    if (!mapped)
        return status;

    copy_bytes(queue, from, mapped, size);

    sgm_webgpu_lock(queue->device);
    sgm_wgpu.BufferUnmap(stage->buffer);
    return sgm_webgpu_unlock(own, send(queue, stage, stage->buffer, to->handle, size));
}

sgm_status sgm_webgpu_download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size)
{
    staging *stage = NULL;
    sgm_webgpu_device *own = sgm_webgpu_lock(queue->device);
    sgm_status status = take_staging(queue, false, size, &stage);
    if (status == SGM_OK) {
        stage->target = to;
        status = send(queue, stage, from->handle, stage->buffer, size);
    }
    return sgm_webgpu_unlock(own, status);
}

/* Lets go of the lock while it copies. */
static sgm_status deliver(sgm_queue *queue, staging *stage)
{
    sgm_webgpu_device *own = queue->device->handle;
    if (!stage->mapped)
        return fail_to_map(stage);
    stage->busy = false;
    if (stage->uploads)
        return SGM_OK;
    const void *mapped = sgm_wgpu.BufferGetConstMappedRange(stage->buffer, 0, (size_t)stage->size);
    if (!mapped)
        return fail_to_map(stage);
    sgm_webgpu_unlock(own, SGM_OK);
    copy_bytes(queue, mapped, stage->target, stage->size);
    sgm_webgpu_lock(queue->device);
    sgm_wgpu.BufferUnmap(stage->buffer);
    return sgm_webgpu_check(own, "a download");
}

sgm_status sgm_webgpu_wait(sgm_queue *queue)
{
    sgm_webgpu_queue *own_queue = queue->handle;
    if (own_queue->submission == 0)
        return SGM_OK;
    sgm_webgpu_device *own = sgm_webgpu_lock(queue->device);
    if (!own->lost)
        sgm_wgpu.DevicePoll(own->device, true, &own_queue->submission);
    own_queue->submission = 0;
    sgm_status status = sgm_webgpu_check(own, "running queued work");
    for (staging *stage = own_queue->stagings; stage; stage = stage->next) {
        if (stage->busy && status == SGM_OK)
            status = deliver(queue, stage);
        if (status != SGM_OK)
            discard(stage);
    }
    return sgm_webgpu_unlock(own, status);
}

void sgm_webgpu_free_stagings(sgm_queue *queue)
{
    sgm_webgpu_queue *own_queue = queue->handle;
    sgm_webgpu_device *own = sgm_webgpu_lock(queue->device);
    while (own_queue->stagings) {
        staging *stage = own_queue->stagings;
        own_queue->stagings = stage->next;
        discard(stage);
        free(stage);
    }
    sgm_webgpu_unlock(own, SGM_OK);
}
