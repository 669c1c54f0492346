/* Sharing a CPU kernel's work among the device's threads. */
#ifndef SGM_DEVICE_TILES_H
#define SGM_DEVICE_TILES_H

#include "device/queue.h"

/* Works on some rows and samples. `scratch` is the thread's own, aligned for vectors. */
typedef void (*sgm_tile_function)(void *context, sgm_range rows, sgm_range samples, void *scratch);

typedef struct sgm_tiling {
    int64_t rows, samples;
    sgm_layout layout;     /* planar work is cut between rows first, interleaved between samples */
    int64_t grain;         /* cuts between samples fall on multiples of this; 0 is as 1 */
    double cost;           /* about the bytes moved, or the multiply-adds over 4, for each sample */
    int64_t scratch_bytes; /* for each thread */
} sgm_tiling;

/* Covers rows x samples with tiles: just one, if the work is too small to repay waking threads.
 * With no scratch asked for, it cannot fail and the queue may be of any device. */
sgm_status sgm_for_tiles(sgm_queue *queue, const sgm_tiling *tiling, sgm_tile_function function,
                         void *context);

/* sgm_view_copy() on the threads of the queue's host. */
void sgm_copy_on_host(sgm_queue *queue, const sgm_view *from, const sgm_view *to);

#endif
