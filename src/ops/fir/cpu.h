/* The CPU's FIR kernels. */
#ifndef SGM_FIR_CPU_H
#define SGM_FIR_CPU_H

#include "ops/fir/fir.h"
#include "simd/isa.h"

/* Filtering that needs no edges: y[t][c] = sum of weights[k] x[t + k][c]. One planar channel is an
 * interleaved array of one channel. */
typedef struct sgm_fir_run {
    const void *x, *weights;
    void *y;
    int64_t x_stride, y_stride; /* elements from one instant to the next */
    int64_t channels, outputs, taps;
    bool blocked;   /* whether to use all the registers, or just a few */
    bool streaming; /* whether the output is too large to be worth caching */
} sgm_fir_run;

typedef struct sgm_fir_kernels {
    int64_t lanes;
    /* The fewest outputs that `filter` takes with this run's channels and strides; 0 if it cannot
     * take them at all. It can always take those with no gaps. */
    int64_t (*least_outputs)(const sgm_fir_run *run);
    void (*filter)(const sgm_fir_run *run);
} sgm_fir_kernels;

SGM_PICK_KERNELS(sgm_fir_kernels)

/* For values that a transform would spread too far, or overflow on. */
typedef struct sgm_extreme_kernels {
    /* Copies the values, with zeros for those that are not finite. Returns whether it shrank the
     * rest. */
    bool (*tame)(const void *values, int64_t count, void *tamed);
    /* Turns one channel's outputs for its tamed values into those for its true ones. */
    void (*restore)(const sgm_fir_run *run, bool shrunk);
} sgm_extreme_kernels;

SGM_PICK_KERNELS(sgm_extreme_kernels)

/* The direct form, for any solver whose first table is the weights; about the cycles that it
 * takes for a channel; and the bytes of scratch that a thread needs. */
sgm_status sgm_fir_run_direct(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);
double sgm_fir_direct_cost(const sgm_solver *solver, int64_t outputs);
int64_t sgm_fir_direct_scratch(const sgm_solver *solver);

extern const sgm_candidate sgm_fir_cpu_fft;

#endif
