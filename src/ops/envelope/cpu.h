/* The CPU's envelope kernels. */
#ifndef SGM_ENVELOPE_CPU_H
#define SGM_ENVELOPE_CPU_H

#include "ops/envelope/envelope.h"
#include "simd/isa.h"

typedef struct sgm_envelope_job {
    sgm_view x, y;
    sgm_column_grid columns;
    bool accumulate;
} sgm_envelope_job;

/* Interleaved channels are taken this many at a time, and their results held for this many columns
 * so that whole cache lines are written. */
#define SGM_ENVELOPE_CHANNELS 512
#define SGM_ENVELOPE_HELD 16

/* Minima and maxima for the held columns, and for the column at hand. */
#define SGM_ENVELOPE_SCRATCH_BYTES \
    ((int64_t)sizeof(double) * 2 * (SGM_ENVELOPE_HELD + 1) * SGM_ENVELOPE_CHANNELS)

/* Both are sgm_tile_functions over a job's rows and columns. */
typedef struct sgm_envelope_kernels {
    void (*planar)(void *job, sgm_range rows, sgm_range columns, void *scratch);
    void (*interleaved)(void *job, sgm_range rows, sgm_range columns, void *scratch);
} sgm_envelope_kernels;

SGM_PICK_KERNELS(sgm_envelope_kernels)

#endif
