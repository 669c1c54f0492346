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
    /* The fewest outputs that `filter` takes with this run's channels and strides; 0 if it cannot
     * take them at all. It can always take those with no gaps. */
    int64_t (*least_outputs)(const sgm_fir_run *run);
    void (*filter)(const sgm_fir_run *run);
} sgm_fir_kernels;

SGM_PICK_KERNELS(sgm_fir_kernels)

#endif
