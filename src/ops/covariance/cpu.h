/* The CPU's kernel for covariance. */
#ifndef SGM_COVARIANCE_CPU_H
#define SGM_COVARIANCE_CPU_H

#include "ops/covariance/covariance.h"
#include "simd/isa.h"

/* A thread centres a block of this many bytes of so many channels, which the second-level cache
 * holds. Its rows are a cache line further apart, or they would share the first cache's sets. */
#define SGM_BLOCK_ROW_BYTES 2048
#define SGM_BLOCK_PITCH_BYTES (SGM_BLOCK_ROW_BYTES + 64)
#define SGM_BLOCK_CHANNELS 396

/* Some channels times some others, which are the same ones or lie after them. */
typedef struct sgm_scatter_tile {
    int isa;
    sgm_view x;
    const double *centres; /* which x's type holds exactly */
    sgm_range rows, columns;
    /* [channels + 1, channels], to add to: the products on and above the diagonal (and some below),
     * and then the sums of the centred samples. */
    double *sums;
} sgm_scatter_tile;

typedef struct sgm_scatter_kernels {
    /* `scratch` has room for a block of the rows, and one of the columns if they differ. */
    void (*add)(const sgm_scatter_tile *tile, void *scratch);
} sgm_scatter_kernels;

SGM_PICK_KERNELS(sgm_scatter_kernels)

#endif
