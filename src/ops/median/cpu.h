/* The CPU's kernels for the running median. */
#ifndef SGM_MEDIAN_CPU_H
#define SGM_MEDIAN_CPU_H

#include "ops/median/median.h"
#include "simd/isa.h"

#define SGM_MEDIAN_MOST_LANES 16

/* The widest window that is sorted whole, and the least tile. */
#define SGM_MEDIAN_NETWORK_WIDTH 9
#define SGM_MEDIAN_LEAST_TILE 8

/* What a tile's functions are given: a piece, and how to read it. */
typedef struct sgm_median_job {
    const struct sgm_median_kernels *kernels;
    const sgm_view *x, *y;
    int64_t width, first_input;
    sgm_edge edge;
    int isa;
    bool streaming; /* whether the output is too large to be worth caching */
} sgm_median_job;

/* y[i] = the median of x[i], x[i + step] and so on. */
typedef struct sgm_median_run {
    const void *x;
    void *y;
    int64_t count, step, width;
    bool streaming;
} sgm_median_run;

typedef struct sgm_median_kernels {
    int64_t lanes;
    void (*sort_windows)(const sgm_median_run *run);
    /* Turns `count` adjacent values from each lane's place into as many vectors, and back. */
    void (*gather)(const void *const *from, int64_t count, int64_t ahead_bytes, void *vectors);
    void (*scatter)(const void *vectors, int64_t count, void *const *to, bool streaming);
    /* Copies vectors that lie so many values apart. */
    void (*copy)(const void *from, int64_t from_step, int64_t count, void *to, int64_t to_step);
    /* y[t] = the median of the vectors x[t] to x[t + width - 1], in whole tiles. */
    void (*filter_tiles)(const void *x, int64_t width, int64_t outputs, void *y, void *work);
} sgm_median_kernels;

SGM_PICK_KERNELS(sgm_median_kernels)

/* The vectors of work that filter_tiles() needs. */
static inline int64_t sgm_median_work(int64_t tile)
{
    return 2 * tile * (sgm_log2_up(tile / SGM_MEDIAN_LEAST_TILE) + 1);
}

/* Each candidate's function for sgm_for_tiles(), whose context is a job, and the bytes of scratch
 * that it needs. */
void sgm_median_by_heaps(void *context, sgm_range rows, sgm_range outputs, void *scratch);
int64_t sgm_median_heaps_scratch(int64_t width);

void sgm_median_by_tiles(void *context, sgm_range rows, sgm_range outputs, void *scratch);
int64_t sgm_median_tiles_scratch(int64_t width);

#endif
