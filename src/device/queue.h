/* Queues, with the scratch and pinned memory that belong to them. */
#ifndef SGM_DEVICE_QUEUE_H
#define SGM_DEVICE_QUEUE_H

#include "device/buffer.h"

/* The arrays of one call, inputs and outputs together. */
#define SGM_MAX_OPERANDS 6

/* With three, one piece goes up while one is computed and one comes down. */
#define SGM_LANES 3

/* Slots of scratch. The first ones hold staged or repacked operands. */
enum {
    SGM_SLOT_TALLY = SGM_MAX_OPERANDS,
    SGM_SLOT_WORK, /* this and the next are for candidates */
    SGM_SLOT_MORE_WORK,
    SGM_SLOT_SPECTRA, /* this and the next are for what goes into or comes out of a transform */
    SGM_SLOT_MORE_SPECTRA,
    SGM_SLOT_STATE, /* what the pieces of a call hand on to each other */
    SGM_SLOTS,
};

struct sgm_queue {
    sgm_device *device;
    void *handle; /* the back end's own */
    bool adopted;
    sgm_buffer *scratch[SGM_SLOTS];
    sgm_pinned pinned[SGM_SLOTS];
    sgm_queue *lanes[SGM_LANES - 1]; /* further queues that host arrays travel on, made on demand */
    sgm_queue *next_idle;
};

/* Lends one of the device's own queues, whose scratch is warm. Wait for it before returning it. */
sgm_status sgm_queue_take(sgm_device *device, sgm_queue **queue);
void sgm_queue_return(sgm_queue *queue);

void sgm_free_idle_queues(sgm_device *device);

sgm_status sgm_queue_lane(sgm_queue *queue, int index, sgm_queue **lane);

/* Waits, and returns `status` with its message if that is a failure, else the wait's own. */
sgm_status sgm_queue_finish(sgm_queue *queue, sgm_status status);

/* At least `size` bytes. Growing loses the contents; it waits for the queue. */
sgm_status sgm_queue_scratch(sgm_queue *queue, int slot, int64_t size, sgm_buffer **buffer);
sgm_status sgm_queue_pinned(sgm_queue *queue, int slot, int64_t size, void **data);

/* Queue a copy of the start of a GPU's buffer, and count the traffic. `size` is rounded up to whole
 * 32-bit words, which pinned memory has room for. The host's bytes are in use until a wait. */
sgm_status sgm_queue_upload(sgm_queue *queue, const void *from, sgm_buffer *to, int64_t size);
sgm_status sgm_queue_download(sgm_queue *queue, sgm_buffer *from, void *to, int64_t size);

#endif
