/* Running one piece after another on a queue, with their operands staged as they need. */
#ifndef SGM_PLAN_LANE_H
#define SGM_PLAN_LANE_H

#include "plan/plan.h"

typedef struct sgm_lane {
    const sgm_solver *solver;
    sgm_queue *queue;
    atomic_int_fast64_t *counts; /* the call's totals; NULL if they are not wanted */
    /* Results that are on their way to pinned memory, and where on the host they belong. */
    sgm_view pinned[SGM_MAX_OPERANDS], targets[SGM_MAX_OPERANDS];
    int pending;
    const uint32_t *tally;
    bool uses_pinned;
} sgm_lane;

/* Queues a piece. If `is_last` is false, more input is to be folded into the same outputs, which
 * stay in the lane's scratch meanwhile. */
sgm_status sgm_lane_run(sgm_lane *lane, const sgm_piece *piece, bool is_last);

/* Waits for what is on its way to the host, and delivers it. */
sgm_status sgm_lane_drain(sgm_lane *lane);

#endif
