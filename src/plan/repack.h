/* Copying between views with any strides. */
#ifndef SGM_PLAN_REPACK_H
#define SGM_PLAN_REPACK_H

#include "device/queue.h"

/* The views have one type and shape. Both are on the host, or both on the queue's device and small
 * enough to be bound. */
sgm_status sgm_repack(sgm_queue *queue, const sgm_view *from, const sgm_view *to);

#endif
