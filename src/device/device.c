#include "device/device.h"

#include "base/memory.h"
#include "device/buffer.h"
#include "device/program.h"
#include "device/queue.h"

/* Large enough that starting a copy costs little, small enough that most of a call overlaps. */
#define STAGING_BYTES (16 * SGM_MIB)

sgm_status sgm_device_create(const sgm_backend *backend, int index, sgm_device **device)
{
    sgm_device *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    made->backend = backend;
    made->index = index;
    made->info.name = made->name;
    made->info.backend = backend ? backend->name : "auto";
    made->info.model = made->model;
    made->info.driver = made->driver;
    made->limits.staging_bytes = STAGING_BYTES;
    made->host = made;
    made->generation = sgm_generation();
    atomic_init(&made->references, 1);
    *device = made;
    return SGM_OK;
}

sgm_device *sgm_device_retain(sgm_device *device)
{
    atomic_fetch_add(&device->references, 1);
    return device;
}

void sgm_device_lock(sgm_device *device)
{
    if (!sgm_lock_take(&device->lock))
        return;
    /* A fork caught the lists in mid-change. They only save time, so they are given up. */
    device->idle_queues = NULL;
    device->idle_buffers = NULL;
    device->idle_bytes = 0;
}

void sgm_device_close(sgm_device *device)
{
    if (!device || atomic_fetch_sub(&device->references, 1) > 1)
        return;
    sgm_free_idle_queues(device);
    sgm_free_idle_buffers(device);
    sgm_free_programs(device);
    if (device->handle && !sgm_device_is_inherited(device))
        device->backend->close(device);
    sgm_device_close(device->gpu);
    if (device->host != device)
        sgm_device_close(device->host);
    sgm_pool_free(device->pool);
    free(device);
}

const sgm_device_info *sgm_device_describe(const sgm_device *device)
{
    return &device->info;
}

void sgm_device_traffic(const sgm_device *device, int64_t *uploaded, int64_t *downloaded)
{
    if (uploaded)
        *uploaded = atomic_load(&device->uploaded);
    if (downloaded)
        *downloaded = atomic_load(&device->downloaded);
}

sgm_status sgm_fail_inherited(const char *name)
{
    return sgm_fail(SGM_ERROR_DEVICE,
                    "%s was started before this process was forked, and does not survive that; use "
                    "the CPU here, or spawn the process instead of forking it",
                    name);
}

sgm_status sgm_check_concrete(const sgm_device *device)
{
    SGM_REQUIRE(device);
    if (!device->backend)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the device is \"auto\", which has no memory or queues of its own; name a "
                        "device, or use that of a plan or pipeline");
    return sgm_check_not_inherited(device);
}
