/* The inside of a device. */
#ifndef SGM_DEVICE_DEVICE_H
#define SGM_DEVICE_DEVICE_H

#include "base/fork.h"
#include "base/pool.h"
#include "device/backend.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct sgm_limits {
    int group_threads;
    int64_t shared_bytes;
    int64_t buffer_bytes;      /* of one allocation */
    int64_t binding_bytes;     /* of the part of a buffer that a kernel sees */
    int64_t binding_alignment; /* of where that part starts: a power of two, 16 or more */
    int64_t staging_bytes;     /* of the pieces that host arrays travel in */
} sgm_limits;

/* Kernels index with 32 bits, and keep the top one for signs and overshoot. */
#define SGM_MAX_BINDING_ELEMENTS ((int64_t)1 << 30)

struct sgm_device {
    const sgm_backend *backend; /* NULL for "auto" */
    int index;                  /* among the back end's devices; the instruction set on the CPU */
    void *handle;               /* the back end's own */
    char name[32], model[256], driver[256];
    sgm_device_info info;
    sgm_limits limits;

    sgm_device *host; /* the CPU that feeds it, or itself */
    sgm_pool *pool;   /* on the CPU */

    unsigned generation; /* of the process that made it */
    atomic_int references;
    atomic_int_fast64_t uploaded, downloaded;

    sgm_lock lock; /* guards the lists */
    sgm_queue *idle_queues;
    sgm_buffer *idle_buffers;
    int64_t idle_bytes;

    sgm_lock search_lock;    /* held while "auto" looks for a GPU */
    sgm_device *_Atomic gpu; /* what it found */
    atomic_bool searched;

    sgm_lock program_lock; /* held while one is compiled */
    struct sgm_program *_Atomic programs;
};

/* A device that is not yet described or opened. Release it with sgm_device_close(). */
sgm_status sgm_device_create(const sgm_backend *backend, int index, sgm_device **device);

sgm_device *sgm_device_retain(sgm_device *device);

static inline bool sgm_device_is_cpu(const sgm_device *device)
{
    return device->backend && !device->backend->prelude;
}

/* A GPU of a parent process. Its driver has lost its threads, so nothing may call it, even to free.
 */
static inline bool sgm_device_is_inherited(const sgm_device *device)
{
    return device->generation != sgm_generation() && device->backend && device->backend->prelude;
}

/* The error for a driver or device of that name which a parent process started. */
sgm_status sgm_fail_inherited(const char *name);

static inline sgm_status sgm_check_not_inherited(const sgm_device *device)
{
    return sgm_device_is_inherited(device) ? sgm_fail_inherited(device->name) : SGM_OK;
}

/* Takes device->lock. */
void sgm_device_lock(sgm_device *device);

/* Refuses NULL, "auto" and an inherited GPU, for what needs one particular device. */
sgm_status sgm_check_concrete(const sgm_device *device);

#endif
