/* The CPU's polyphase kernels. They work on a planar tile, which has its edges. */
#ifndef SGM_RESAMPLE_CPU_H
#define SGM_RESAMPLE_CPU_H

#include "ops/resample/bands.h"
#include "simd/isa.h"

/* The channels and periods that go through a band together: enough to hide a multiply-add's
 * latency, and few enough for their addresses to stay in registers. */
#define SGM_BAND_STREAMS 8

/* Outputs, blocks and samples are counted from an origin. */
typedef struct sgm_polyphase_tile {
    const sgm_polyphase *filter;
    const sgm_bands *bands;
    const void *weights;
    const double *starts;
    sgm_view x, y;
    int64_t first_sample, first_output; /* that x and y begin with */
    sgm_range outputs;                  /* that are wanted */
    sgm_range blocks;                   /* that they lie in, all of which y has room for */
    sgm_view soon[2]; /* the next tile's memory, to be fetched during the arithmetic */
} sgm_polyphase_tile;

typedef struct sgm_polyphase_kernels {
    int64_t lanes;
    /* Sums the outputs one by one from the taps: all of them, or those that are NaN. */
    void (*sum)(const sgm_polyphase_tile *tile, bool only_nan);
    /* These multiply by bands that are `lanes` high and 1 high. They return whether some output
     * may be NaN. */
    bool (*multiply)(const sgm_polyphase_tile *tile);
    bool (*dot)(const sgm_polyphase_tile *tile);
} sgm_polyphase_kernels;

SGM_PICK_KERNELS(sgm_polyphase_kernels)

#endif
