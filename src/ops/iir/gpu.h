/* One pass of a recursive filter over some rows on a GPU, in the direction of their strides. */
#ifndef SGM_OPS_IIR_GPU_H
#define SGM_OPS_IIR_GPU_H

#include "ops/iir/delta.h"

/* The samples of a stretch that a group moves at once: a cache line of float32. */
#define SGM_IIR_COLUMNS 32

/* The solver's tables. */
enum {
    SGM_IIR_CONSTANTS,
    SGM_IIR_TABLES,
};

/* The solver's state. */
typedef struct sgm_sweep_kernels {
    sgm_delta delta;
    sgm_type precision;
    bool compensated;
} sgm_sweep_kernels;

typedef struct sgm_gpu_sweep {
    sgm_view x, y;       /* y receives the last results, and may be x */
    int64_t lead, trail; /* samples of padding around x */
    sgm_iir_start start;
    sgm_buffer *states; /* of all the call's rows; may be NULL */
    int64_t first_row;
    bool finishes; /* keeps the states, and lets a NaN spoil all that it should */
} sgm_gpu_sweep;

sgm_status sgm_gpu_sweep_run(const sgm_solver *solver, sgm_queue *queue,
                             const sgm_gpu_sweep *sweep);

#endif
