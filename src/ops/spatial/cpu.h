/* The CPU's channel matrix kernels. */
#ifndef SGM_SPATIAL_CPU_H
#define SGM_SPATIAL_CPU_H

#include "ops/spatial/spatial.h"
#include "simd/isa.h"

#define SGM_MOST_SPARSE_ROW_BYTES (8 * SGM_KIB)

/* Some instants of all channels and all rows, planar. */
typedef struct sgm_sparse_run {
    const uint32_t *starts, *channels;
    const void *values;
    sgm_view x, y;
    bool streaming;
} sgm_sparse_run;

typedef struct sgm_sparse_kernels {
    void (*multiply)(const sgm_sparse_run *run, sgm_range rows);
    /* Of one row, with any stride. */
    bool (*is_finite)(const sgm_view *row);
} sgm_sparse_kernels;

SGM_PICK_KERNELS(sgm_sparse_kernels)

#endif
