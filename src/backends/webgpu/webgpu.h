/* What the files of the WebGPU back end share.
 *
 * wgpu-native reports a failure through a callback, during the call that fails, and returns an
 * invalid object. It ends the process if such an object is submitted, mapped or compiled, so
 * sgm_webgpu_check() comes before each of those steps. */
#ifndef SGM_WEBGPU_WEBGPU_H
#define SGM_WEBGPU_WEBGPU_H

#include "backends/webgpu/api.h"
#include "base/library.h"
#include "device/kernel.h"

/* Room for a kernel's arguments and the number of its groups. */
#define SGM_WEBGPU_ARGS_BYTES 512

/* A binding must hold one element even if none is read, and the widest is a double4. Buffers have
 * this much to spare. */
#define SGM_WEBGPU_LEAST_BINDING 32

/* Filled once, by the first sgm_webgpu_count(). */
extern sgm_wgpu_api sgm_wgpu;

typedef struct sgm_webgpu_device {
    void *adapter;
    wgpu_limits limits;

    /* Held for every call on the rest, so that a failure reaches the thread that caused it. */
    pthread_mutex_t lock;
    void *device;
    void *queue; /* WebGPU has only one, which all of ours feed */
    void *args;  /* a uniform buffer, rewritten in the queue's order for each launch */
    sgm_outcome failure;
    bool lost;
} sgm_webgpu_device;

typedef struct sgm_webgpu_queue {
    uint64_t submission; /* the last one, or 0 if that was waited for */
    struct sgm_webgpu_staging *stagings;
} sgm_webgpu_queue;

/* discovery.c */
sgm_status sgm_webgpu_count(int *count);
sgm_status sgm_webgpu_describe(sgm_device *device);

/* context.c */
sgm_status sgm_webgpu_open(sgm_device *device);
void sgm_webgpu_close(sgm_device *device);
sgm_webgpu_device *sgm_webgpu_lock(sgm_device *device);
/* Returns `status`. */
sgm_status sgm_webgpu_unlock(sgm_webgpu_device *own, sgm_status status);

/* The rest of context.c needs the lock. */

/* Returns the first failure since the last check, and forgets it. */
sgm_status sgm_webgpu_check(sgm_webgpu_device *own, const char *doing);
/* A buffer that can be mapped for writing starts out mapped. */
sgm_status sgm_webgpu_new_buffer(sgm_webgpu_device *own, uint64_t usage, int64_t size,
                                 void **buffer);
/* Queues the encoder's commands unless something failed, and releases it. */
sgm_status sgm_webgpu_submit(sgm_queue *queue, void *encoder, const char *doing);
sgm_status sgm_webgpu_copy(sgm_queue *queue, void *from, int64_t from_offset, void *to,
                           int64_t to_offset, int64_t size);

/* transfer.c */
sgm_status sgm_webgpu_upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size);
sgm_status sgm_webgpu_download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size);
sgm_status sgm_webgpu_wait(sgm_queue *queue);
void sgm_webgpu_free_stagings(sgm_queue *queue);

/* program.c */
sgm_status sgm_webgpu_build(sgm_device *device, const sgm_kernel *kernel, const char *source,
                            void **program, sgm_blob *binary);
sgm_status sgm_webgpu_load(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                           void **program);
void sgm_webgpu_unload(sgm_device *device, void *program);
sgm_status sgm_webgpu_launch(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                             const sgm_launch *launch);

#endif
