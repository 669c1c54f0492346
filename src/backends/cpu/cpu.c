/* The CPU, as one device for each instruction set. Operations bring their own code for it. */
#include "backends/backends.h"
#include "base/memory.h"
#include "device/buffer.h"
#include "simd/isa.h"

#include <stdio.h>
#include <unistd.h>

/* Arrays with other strides are repacked in pieces that stay in the cache. */
#define REPACK_BYTES (2 * SGM_MIB)

static sgm_status count_devices(int *count)
{
    *count = SGM_ISA_COUNT;
    return SGM_OK;
}

static sgm_status describe(sgm_device *device)
{
    const char *isa = sgm_isa_name(device->index);
    snprintf(device->name, sizeof device->name, "cpu:%s", isa);
    snprintf(device->driver, sizeof device->driver, "%s kernels", isa);
    sgm_processor_name(device->model, sizeof device->model);
    device->info.has_float64 = true;
    device->info.units = sgm_processor_count();
    device->info.memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    device->limits.buffer_bytes = device->info.memory;
    device->limits.staging_bytes = REPACK_BYTES;
    if (!sgm_isa_works(device->index))
        return sgm_fail(SGM_ERROR_DEVICE, "this processor has no %s instructions", isa);
    return SGM_OK;
}

static sgm_status allocate(sgm_buffer *buffer)
{
    buffer->handle = sgm_allocate_samples(buffer->capacity, 1);
    return buffer->handle ? SGM_OK : SGM_ERROR_MEMORY;
}

static void release(sgm_buffer *buffer)
{
    free(buffer->handle);
}

static sgm_status adopt(sgm_buffer *buffer, void *pointer)
{
    buffer->handle = pointer;
    return SGM_OK;
}

const sgm_backend sgm_cpu_backend = {
    .name = "cpu",
    .count = count_devices,
    .describe = describe,
    .allocate = allocate,
    .release = release,
    .adopt = adopt,
};
