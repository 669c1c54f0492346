/* The CPU's transforms: what their making and their running share. */
#ifndef SGM_TRANSFORM_CPU_CPU_H
#define SGM_TRANSFORM_CPU_CPU_H

#include "transform/cpu/dft.h"
#include "transform/cpu/frames.h"
#include "transform/cpu/lanes.h"

/* Fetching ahead only slows a batch that is smaller. */
#define SGM_CACHED_BATCH_BYTES (256 * SGM_KIB)

/* A real signal of an even length takes a complex transform of half that length. */
typedef enum sgm_halving {
    SGM_WHOLE,
    SGM_HALVED_SOURCE,
    SGM_HALVED_SINK,
} sgm_halving;

typedef struct sgm_cpu_transform {
    sgm_transform base;
    int isa;
    const sgm_taper_kernels *tapering;
    const sgm_bin_kernels *kernels;
    const sgm_strand_kernels *strands;
    sgm_halving halving;
    sgm_dft dft;
    double cost;     /* cycles for a frame */
    void *window;    /* a value for each real of a frame; or NULL */
    void *twiddles;  /* for sgm_bins, if it is halved */
    int32_t *places; /* of a half spectrum's bins in a block of lanes; or NULL */
} sgm_cpu_transform;

sgm_status sgm_cpu_transform_run(const sgm_transform *transform, sgm_queue *queue,
                                 const sgm_batch *batch);

/* For a grid. It leaves all but one short complex frame to the function above. */
sgm_status sgm_cpu_grid_run(const sgm_transform *transform, sgm_queue *queue,
                            const sgm_batch *batch);

/* For a frame in each lane. It leaves frames that are cut from a signal to the first function. */
sgm_status sgm_cpu_lanes_run(const sgm_transform *transform, sgm_queue *queue,
                             const sgm_batch *batch);

/* Transforms up to a frame for each lane in `block`, and sums their powers. */
void sgm_cpu_lanes_sum_powers(const sgm_cpu_transform *transform, const sgm_port *source,
                              int64_t frames, void *block, const sgm_powers *powers);

#endif
