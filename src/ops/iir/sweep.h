/* One pass of a recursive filter over some rows on the CPU, in the direction of their strides. */
#ifndef SGM_OPS_IIR_SWEEP_H
#define SGM_OPS_IIR_SWEEP_H

#include "ops/iir/cpu.h"

typedef struct sgm_sweeper {
    const sgm_iir *iir;
    const sgm_delta *delta;
    const sgm_iir_kernels *kernels;
    const sgm_few_line_kernels *few;
    bool uses_lanes, is_large;
    double *states; /* of the rows */
    /* With too few rows for the lanes and threads, each may be cut into so many stretches. These
     * two are only used then. */
    int64_t most_stretches;
    sgm_queue *queue;
    double *stretch_states;
} sgm_sweeper;

/* Sets the states as the filter's start demands, for these first samples. */
void sgm_sweep_start(const sgm_sweeper *sweeper, const sgm_view *x);

/* `y` is NULL if only the states are wanted, and may be `x`. */
void sgm_sweep(const sgm_sweeper *sweeper, const sgm_view *x, const sgm_view *y);

/* What filtering costs, as sgm_tiling counts it. */
static inline double sgm_sweep_cost(const sgm_iir *iir)
{
    return 8 + 4.0 * iir->count;
}

#endif
