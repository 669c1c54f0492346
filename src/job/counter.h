/* Counts that add up on a pipeline's device through one pass, and come to the host at its end. */
#ifndef SGM_JOB_COUNTER_H
#define SGM_JOB_COUNTER_H

#include "ops/statistics/statistics.h"

/* It starts as zeros, and is idle until its owner gives it a plan that streams. */
typedef struct sgm_counter {
    sgm_plan *plan;
    int64_t *counts;    /* [rows, width], on the host */
    sgm_buffer *buffer; /* the same on a GPU */
} sgm_counter;

/* `block` holds the pass's samples from `position` on. */
sgm_status sgm_counter_add(sgm_counter *counter, sgm_queue *queue, const sgm_array *block,
                           int64_t position);

/* Makes `counts` whole, once the queue has been waited for. */
sgm_status sgm_counter_finish(sgm_counter *counter);

/* Leaves it idle. */
void sgm_counter_release(sgm_counter *counter);

#endif
