#include "base/memory.h"
#include "ops/median/tiles.h"
#include "simd/transpose.h"

#define PREFETCH_BYTES 2048

/* The medians of up to a vector of windows. */
INLINE vector sort_window(const real *x, int64_t step, int width, int64_t count)
{
    vector values[SGM_MEDIAN_NETWORK_WIDTH];
    vector sizes = {0};
    UNROLL
    for (int k = 0; k < width; k++) {
        values[k] =
            count == LANES ? in_register(load(x + k * step)) : load_first(x + k * step, count);
        sizes += absolute(values[k]);
    }
    sort_vectors(values, width);
    return choose(is_nan(sizes), sizes, values[width / 2]);
}

INLINE void sort_windows_of(const sgm_median_run *run, int width)
{
    const real *x = run->x;
    real *y = run->y;
    const int64_t step = run->step;
    const int64_t count = run->count;
    const bool streaming = run->streaming;
    /* Whole vectors are stored at multiples of their size, with a part of one at each end. */
    int64_t part = streaming ? (int64_t)(-(uintptr_t)y % VECTOR_BYTES / sizeof(real)) : 0;
    for (int64_t i = 0; i < count; part = count - i) {
        part = sgm_min(sgm_min(part, count - i), LANES - 1);
        if (part > 0)
            store_first(y + i, sort_window(x + i, step, width, part), part);
        for (i += part; i + LANES <= count; i += LANES) {
            prefetch(x + i + (width - 1) * step, PREFETCH_BYTES);
            store_either(y + i, sort_window(x + i, step, width, LANES), streaming);
        }
    }
    if (streaming)
        finish_streaming();
}

static void sort_windows(const sgm_median_run *run)
{
    switch (run->width) {
    case 1:
        sort_windows_of(run, 1);
        break;
    case 3:
        sort_windows_of(run, 3);
        break;
    case 5:
        sort_windows_of(run, 5);
        break;
    case 7:
        sort_windows_of(run, 7);
        break;
    case 9:
        sort_windows_of(run, 9);
        break;
    default:
        sort_windows_of(run, SGM_MEDIAN_NETWORK_WIDTH);
    }
}

/* The last square overlaps the one before. */
static void gather(const void *const *from, int64_t count, int64_t ahead_bytes, void *vectors)
{
    vector *to = vectors;
    for (int64_t t = 0; count < LANES && t < count; t++)
        for (int lane = 0; lane < LANES; lane++)
            to[t][lane] = ((const real *)from[lane])[t];
    for (int64_t along = 0; count >= LANES && along < count; along += LANES) {
        const int64_t t = sgm_min(along, count - LANES);
        vector square[LANES];
        UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            square[lane] = load((const real *)from[lane] + t);
            prefetch_far((const real *)from[lane] + t, ahead_bytes);
        }
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[t + i] = square[i];
    }
}

static void scatter(const void *vectors, int64_t count, void *const *to, bool streaming)
{
    const vector *from = vectors;
    for (int lane = 0; lane < LANES; lane++)
        streaming &= (uintptr_t)to[lane] % SGM_ALIGNMENT == 0;
    streaming &= VECTOR_BYTES == SGM_ALIGNMENT; /* part of a line is better cached */
    int64_t t = 0;
    for (; t + LANES <= count; t += LANES) {
        vector square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = from[t + i];
        transpose_square(square);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            store_either((real *)to[lane] + t, square[lane], streaming);
    }
    for (; t < count; t++)
        for (int lane = 0; lane < LANES; lane++)
            ((real *)to[lane])[t] = from[t][lane];
    if (streaming)
        finish_streaming();
}

static void copy(const void *from, int64_t from_step, int64_t count, void *to, int64_t to_step)
{
    for (int64_t t = 0; t < count; t++) {
        const real *source_at = (const real *)from + t * from_step;
        real *target_at = (real *)to + t * to_step;
        /* The next batch takes the next channels. */
        prefetch_far(from_step > to_step ? source_at : target_at, 2L * SGM_ALIGNMENT - 1);
        store(target_at, load(source_at));
    }
}

SGM_KERNELS(sgm_median_kernels) = {LANES, sort_windows, gather, scatter, copy, filter_tiles};
