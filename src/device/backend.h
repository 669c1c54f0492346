/* What a back end provides: one table of functions, which knows no operation. Arguments are
 * checked above this level. */
#ifndef SGM_DEVICE_BACKEND_H
#define SGM_DEVICE_BACKEND_H

#include "base/cache.h"
#include "sigmill/device.h"

typedef struct sgm_kernel sgm_kernel;
typedef struct sgm_launch sgm_launch;

/* Host memory that a device can copy from and to while the host goes on. */
typedef struct sgm_pinned {
    void *data;
    int64_t size;
    void *handle;
} sgm_pinned;

typedef struct sgm_backend {
    const char *name;

    /* Loads the driver. Fails, saying why, rather than counting no device. */
    sgm_status (*count)(int *count);
    /* Fills the texts, info and limits of device->index, which is not opened for that. The best
     * device has the lowest index. Fails, having filled what it could, if it cannot be used. */
    sgm_status (*describe)(sgm_device *device);

    sgm_status (*allocate)(sgm_buffer *buffer);
    void (*release)(sgm_buffer *buffer);
    /* Sets the buffer's handle and origin; NULL if the back end has no pointers. */
    sgm_status (*adopt)(sgm_buffer *buffer, void *pointer);

    /* The rest is for devices that run kernels. The CPU leaves it all NULL. */

    /* Text that turns the dialect into this back end's language. */
    const char *prelude;
    bool one_writer; /* two queues may not write one buffer at once, even in different places */

    /* Sets device->handle. `close` follows even if this fails. */
    sgm_status (*open)(sgm_device *device);
    void (*close)(sgm_device *device);

    sgm_status (*pin)(sgm_device *device, sgm_pinned *pinned);
    void (*unpin)(sgm_device *device, sgm_pinned *pinned);

    sgm_status (*create_queue)(sgm_queue *queue);
    void (*destroy_queue)(sgm_queue *queue);
    sgm_status (*wait)(sgm_queue *queue);
    /* Waits for every stream of the device; NULL if the back end has no streams to adopt. */
    sgm_status (*wait_for_all)(sgm_device *device);

    /* These only queue the work. Offsets are in bytes; they and the sizes are multiples of 4. */
    sgm_status (*upload)(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size);
    sgm_status (*download)(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size);
    /* NULL if a kernel copies faster. */
    sgm_status (*copy)(sgm_queue *queue, sgm_buffer *from, int64_t from_offset, sgm_buffer *to,
                       int64_t to_offset, int64_t size);
    sgm_status (*launch)(sgm_queue *queue, void *program, const sgm_kernel *kernel,
                         const sgm_launch *launch);

    /* Compiles and loads. It may also fill `binary` with something that `load` takes later. */
    sgm_status (*build)(sgm_device *device, const sgm_kernel *kernel, const char *source,
                        void **program, sgm_blob *binary);
    sgm_status (*load)(sgm_device *device, const sgm_kernel *kernel, const sgm_blob *binary,
                       void **program);
    void (*unload)(sgm_device *device, void *program);
} sgm_backend;

#endif
