/* Kernels, and launching them. docs/kernels.md describes the dialect that they are written in. */
#ifndef SGM_DEVICE_KERNEL_H
#define SGM_DEVICE_KERNEL_H

#include "device/queue.h"

#define SGM_MAX_DEFINES 24
#define SGM_MAX_BINDINGS 8

/* A CONSTANT array travels with a CUDA launch's arguments, which have 4 KiB in all. */
#define SGM_MAX_CONSTANT_BYTES 3584

typedef struct sgm_define {
    const char *name;
    int64_t value; /* 0 to 2^32 - 1; the kernel sees an unsigned constant */
} sgm_define;

/* One specialisation of a .kernel file. Its strings are constants. */
struct sgm_kernel {
    const char *name; /* as in its KERNEL() */
    const char *text;
    sgm_type precision;                  /* what `real` is: SGM_F32 or SGM_F64 */
    int threads;                         /* a group; the kernel's THREADS */
    int64_t shared_bytes;                /* of its SHARED array */
    sgm_define defines[SGM_MAX_DEFINES]; /* ends at the first without a name */
};

/* The part of a buffer that a kernel sees as one of its arrays. */
typedef struct sgm_binding {
    sgm_buffer *buffer;
    int64_t offset, size; /* in bytes */
    const void *constant; /* for a CONSTANT array, the same bytes on the host */
} sgm_binding;

struct sgm_launch {
    int64_t groups;
    sgm_binding bindings[SGM_MAX_BINDINGS]; /* by slot; ends at the first without a buffer */
    const void *args;
    size_t args_size;
};

/* The dialect's View: where a view's elements lie in its binding. Negative strides wrap around. */
typedef struct sgm_kernel_view {
    uint32_t offset, row_stride, sample_stride, samples;
} sgm_kernel_view;

/* Binds the memory of a view that fits the device's limits. */
sgm_kernel_view sgm_bind_view(const sgm_view *view, sgm_binding *binding);

sgm_binding sgm_bind_buffer(sgm_buffer *buffer);

/* The most elements of a type that a view may span if it is to be bound. */
int64_t sgm_binding_limit(const sgm_device *device, sgm_type type);

/* Why the device cannot run the kernel, or NULL if it can. */
const char *sgm_kernel_misfit(const sgm_device *device, const sgm_kernel *kernel);

/* Queues the kernel, compiling it if this is its first use. */
sgm_status sgm_kernel_launch(sgm_queue *queue, const sgm_kernel *kernel, const sgm_launch *launch);

#endif
