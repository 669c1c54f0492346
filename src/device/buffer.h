/* Device memory, and the pool that it is reused from. */
#ifndef SGM_DEVICE_BUFFER_H
#define SGM_DEVICE_BUFFER_H

#include "base/view.h"
#include "device/device.h"

/* Kernels read whole 16-byte words, so allocations are rounded up to that. */
#define SGM_BUFFER_GRAIN 16

struct sgm_buffer {
    sgm_device *device;
    void *handle;     /* the back end's own; a host pointer on the CPU */
    int64_t origin;   /* bytes between the handle and the first byte of adopted memory */
    int64_t size;     /* as asked for */
    int64_t capacity; /* as allocated */
    bool adopted;
    sgm_buffer *next_idle;
};

/* For the library's own buffers, whose owner keeps the device alive. */
sgm_status sgm_buffer_take(sgm_device *device, int64_t size, sgm_buffer **buffer);
void sgm_buffer_return(sgm_buffer *buffer);

void sgm_free_idle_buffers(sgm_device *device);

/* A packed view with the shape of `shape` over the start of a buffer. */
sgm_view sgm_buffer_view(sgm_buffer *buffer, const sgm_view *shape, sgm_layout layout);

#endif
