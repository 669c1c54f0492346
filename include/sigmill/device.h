/* Devices, their memory and their queues. */
#ifndef SIGMILL_DEVICE_H
#define SIGMILL_DEVICE_H

#include "sigmill/array.h"

SGM_BEGIN_DECLS

/* Somewhere to compute. A device may be used by several threads at once. In a child of fork(), the
 * CPU goes on working, with its plans, whatever other threads were doing. A GPU driver that the
 * parent started does not: its devices give SGM_ERROR_DEVICE, "auto" passes them over, and what
 * belongs to them may still be freed. */
typedef struct sgm_device sgm_device;

/* Work on a queue runs in order. A queue owns scratch memory, and serves one thread at a time. */
typedef struct sgm_queue sgm_queue;

typedef struct sgm_device_info {
    const char *name;        /* what sgm_device_open() takes: "cpu:avx2", "cuda:0" */
    const char *backend;     /* "cpu", "cuda", "hip", "opencl", "webgpu" */
    const char *model;       /* the maker's name for it */
    const char *driver;      /* versions of its driver and compiler */
    const char *unavailable; /* why it cannot be opened, or NULL if it can */
    bool is_gpu;             /* false for the CPU, and for a GPU interface that runs on the CPU */
    bool has_float64;
    int units;      /* threads, or multiprocessors; 0 if the driver does not tell */
    int64_t memory; /* bytes; likewise */
} sgm_device_info;

/* Calls `visit` for each device, and once for each back end that has none, to say why. The CPU
 * appears once for each instruction set, the best first. This starts every driver. */
SGM_API void sgm_device_list(void (*visit)(void *user, const sgm_device_info *info), void *user);

typedef struct sgm_device_options {
    size_t size;
    int threads; /* host threads, to compute or to feed a GPU; 0 is one for each processor */
} sgm_device_options;

/* clang-format off */
#define SGM_DEVICE_DEFAULTS {sizeof(sgm_device_options), 0}
/* clang-format on */

/* Opens "cpu", "cuda", "hip", "opencl" or "webgpu" (each back end's best device), a name from the
 * list, or "auto". A named device never falls back to another. "auto" is resolved for each plan or
 * pipeline, to the device that should finish first; small jobs stay on the CPU and load no driver.
 * */
SGM_API sgm_status sgm_device_open(const char *name, sgm_device **device);
SGM_API sgm_status sgm_device_open_with(const char *name, const sgm_device_options *options,
                                        sgm_device **device);

/* Plans, buffers and queues keep their device alive, so they may be freed in any order. */
SGM_API void sgm_device_close(sgm_device *device);

SGM_API const sgm_device_info *sgm_device_describe(const sgm_device *device);

/* The bytes that have crossed between the host and this device since it was opened. */
SGM_API void sgm_device_traffic(const sgm_device *device, int64_t *uploaded, int64_t *downloaded);

/* Uninitialised memory on a device. For "auto", use the device of a plan: sgm_plan_device(). */
SGM_API sgm_status sgm_buffer_create(sgm_device *device, size_t bytes, sgm_buffer **buffer);

/* Wraps memory that stays the caller's: a CUDA or HIP pointer, or host memory on the CPU.
 * The library's own queues wait for no other CUDA stream, not even the default one: adopt the
 * stream that produces the data, or synchronise it first. */
SGM_API sgm_status sgm_buffer_adopt(sgm_device *device, void *pointer, size_t bytes,
                                    sgm_buffer **buffer);

/* The memory goes back to the device's pool, so wait first for the queues that use it. */
SGM_API void sgm_buffer_free(sgm_buffer *buffer);

SGM_API sgm_status sgm_queue_create(sgm_device *device, sgm_queue **queue);

/* Wraps a HIP stream, or a CUDA stream of the device's primary context. It stays the caller's. */
SGM_API sgm_status sgm_queue_adopt(sgm_device *device, void *stream, sgm_queue **queue);

/* Returns when all that was submitted is done. */
SGM_API sgm_status sgm_queue_wait(sgm_queue *queue);

/* Waits, then frees. An adopted stream may be gone by then, so for that the wait is for the whole
 * device. */
SGM_API void sgm_queue_free(sgm_queue *queue);

SGM_END_DECLS

#endif
