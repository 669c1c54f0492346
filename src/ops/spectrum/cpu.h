/* The CPU's kernels for the steps around a transform. */
#ifndef SGM_SPECTRUM_CPU_H
#define SGM_SPECTRUM_CPU_H

#include "device/tiles.h"
#include "ops/spectrum/steps.h"
#include "simd/isa.h"

/* The medians of `together` columns are found from one copy, in the thread's scratch. */
typedef struct sgm_middles_job {
    sgm_view from, to;
    int64_t together;
} sgm_middles_job;

/* Each takes a job of its name, or for the coherence two views, and some rows of its result. */
typedef struct sgm_spectrum_kernels {
    sgm_tile_function sum;         /* and some of their values, counted through all samples */
    sgm_tile_function products;    /* some samples */
    sgm_tile_function coherence;   /* some bins */
    sgm_tile_function middles;     /* some columns */
    sgm_tile_function overlap_add; /* some samples */
} sgm_spectrum_kernels;

SGM_PICK_KERNELS(sgm_spectrum_kernels)

#endif
