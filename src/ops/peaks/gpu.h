/* What the parts of a search on a GPU share. */
#ifndef SGM_PEAKS_GPU_H
#define SGM_PEAKS_GPU_H

#include "ops/peaks/pieces.h"

extern const char sgm_peaks_mark_kernel[], sgm_peaks_starts_kernel[], sgm_peaks_gather_kernel[],
    sgm_peaks_space_kernel[], sgm_peaks_table_kernel[], sgm_peaks_blocks_kernel[],
    sgm_peaks_walk_kernel[];

#define SGM_SEARCH_THREADS 256

/* The shared array of ranks.fragment. */
#define SGM_RANK_BYTES ((SGM_SEARCH_THREADS + 2 * 16 + 1) * (int64_t)sizeof(uint32_t))

/* The most marks or legs that are in a device's scratch at once. */
#define SGM_MOST_MARKS ((int64_t)1 << 22)

/* The same for this device, on which each takes up to 32 bytes of a binding. */
static inline int64_t sgm_mark_room(const sgm_device *device)
{
    return sgm_min(SGM_MOST_MARKS, device->limits.binding_bytes / 32);
}

static inline sgm_kernel sgm_search_kernel(const char *name, const char *text, sgm_type precision,
                                           int64_t shared_bytes)
{
    return (sgm_kernel){name, text, precision, SGM_SEARCH_THREADS, shared_bytes, {{0}}};
}

/* Groups for a thread each. There is one even for none, so that the catalogue sees every kernel. */
static inline int64_t sgm_search_groups(int64_t items)
{
    return sgm_max(sgm_divide_up(items, SGM_SEARCH_THREADS), 1);
}

/* Binds a slot of scratch. A size of 0 takes it as an earlier launch left it. */
sgm_status sgm_bind_scratch(sgm_queue *queue, int slot, int64_t size, sgm_binding *binding);

/* Queues a copy of a slot's start to the pinned memory of that slot. */
sgm_status sgm_fetch_scratch(sgm_queue *queue, int slot, int64_t size, void **data);

/* Turns the groups' counts into their starts, and waits for the total. Past `most`, it is only
 * known to be so. */
sgm_status sgm_sum_counts(sgm_queue *queue, int64_t groups, int64_t most, int64_t *total);

/* The arguments of the kernels that mark and gather, as in tiles.fragment. */
typedef struct sgm_tile_args {
    sgm_kernel_view x;
    uint32_t begin, end, channel, tiles_a_row, first_mark, mark_count;
} sgm_tile_args;

typedef struct sgm_marks {
    sgm_queue *queue;
    sgm_type precision;
    sgm_binding x;
    sgm_tile_args args;
    int64_t tiles, count;
} sgm_marks;

/* Marks some samples of a piece, and counts the marks. */
sgm_status sgm_marks_make(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples,
                          sgm_marks *marks);

/* Lists some of them, in order: their rows and samples in SGM_SLOT_PLACES, and each one's value
 * between its neighbours' in SGM_SLOT_VALUES. */
sgm_status sgm_marks_gather(sgm_marks *marks, int64_t first, int64_t count);

static inline double sgm_real_at(const void *values, sgm_type precision, int64_t index)
{
    return precision == SGM_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

#endif
