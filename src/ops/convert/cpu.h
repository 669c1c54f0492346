/* The CPU's conversion kernel. */
#ifndef SGM_CONVERT_CPU_H
#define SGM_CONVERT_CPU_H

#include "ops/convert/convert.h"
#include "simd/isa.h"

typedef struct sgm_convert_job {
    sgm_view x, y;
    sgm_layout from, to;
    const void *gains, *offsets; /* for the views' rows, in the working precision */
    atomic_int_fast64_t *counts; /* may be NULL */
} sgm_convert_job;

/* The elements of a tile; two of them stay in the first-level cache. */
#define SGM_CONVERT_TILE 4096

/* Two tiles, and the gains and offsets of one, each with room for a last whole vector. */
#define SGM_CONVERT_ROOM (SGM_CONVERT_TILE + 64)
#define SGM_CONVERT_SCRATCH_BYTES ((int64_t)sizeof(double) * 4 * SGM_CONVERT_ROOM)

typedef struct sgm_convert_kernels {
    /* An sgm_tile_function over a job's rows and samples. */
    void (*convert)(void *job, sgm_range rows, sgm_range samples, void *scratch);
    /* Between `count` adjacent integers of `type` and as many reals, with no scaling. The second
     * adds to SGM_CONVERT_COUNTS counts. */
    void (*widen)(sgm_type type, const void *integers, int64_t count, void *reals);
    void (*narrow)(sgm_type type, const void *reals, int64_t count, void *integers,
                   int64_t *counts);
} sgm_convert_kernels;

SGM_PICK_KERNELS(sgm_convert_kernels)

#endif
