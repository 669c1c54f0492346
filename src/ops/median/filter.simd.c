#include "base/memory.h"
#include "ops/median/tiles.h"
#include "simd/transpose.h"

#define PREFETCH_BYTES 2048

INLINE vector middle_of_three(vector a, vector b, vector c)
{
    return greater(lesser(a, b), lesser(greater(a, b), c));
}

/* Five and nine values have shorter ways than sorting them. */
INLINE vector middle_of(vector *v, int count)
{
    if (count == 5) {
        order(&v[0], &v[1]);
        order(&v[2], &v[3]);
        return middle_of_three(greater(v[0], v[2]), lesser(v[1], v[3]), v[4]);
    }
    if (count == 9) {
        sort_vectors(v, 3);
        sort_vectors(v + 3, 3);
        sort_vectors(v + 6, 3);
        return middle_of_three(greater(greater(v[0], v[3]), v[6]),
                               middle_of_three(v[1], v[4], v[7]), lesser(lesser(v[2], v[5]), v[8]));
    }
    sort_vectors(v, count);
    return v[count / 2];
}

/* Some of a run's windows, with the rule for NaN. */
INLINE void sort_with_care(const sgm_median_run *run, int width, sgm_range outputs)
{
    for (int64_t i = outputs.begin; i < outputs.end; i += LANES) {
        vector values[SGM_MEDIAN_NETWORK_WIDTH];
        vector sizes = {0};
        UNROLL
        for (int k = 0; k < width; k++) {
            values[k] = load_before((const real *)run->x + k * run->step, i, outputs.end);
            sizes += absolute(values[k]);
        }
        store_before(run->y, i, outputs.end,
                     choose(is_nan(sizes), sizes, middle_of(values, width)));
    }
}

/* Whole vectors of windows. Returns whether any of them ends with a NaN. */
INLINE bool sort_in_haste(const sgm_median_run *run, int width, sgm_range outputs)
{
    const real *x = run->x;
    real *y = run->y;
    const int64_t step = run->step;
    const bool streaming = run->streaming;
    vector_mask any = {0};
    for (int64_t i = outputs.begin; i < outputs.end; i += LANES) {
        vector values[SGM_MEDIAN_NETWORK_WIDTH];
        UNROLL
        for (int k = 0; k < width; k++)
            values[k] = in_register(load(x + i + k * step));
        any |= is_nan(values[width - 1]);
        prefetch(x + i + (width - 1) * step, PREFETCH_BYTES);
        store_either(y + i, middle_of(values, width), streaming);
    }
    if (streaming)
        finish_streaming();
    return any_lane(any);
}

/* The middle of a long run is stored in aligned vectors, and done again if it holds a NaN. The
 * search for one takes the windows to go forwards in memory. */
INLINE void sort_windows_of(const sgm_median_run *run, int width)
{
    const int64_t reach = (width - 1) * run->step;
    sgm_range middle = {0, 0};
    if (reach >= 0 && run->count > reach + LANES) {
        middle.begin = (int64_t)(-(uintptr_t)run->y % VECTOR_BYTES / sizeof(real));
        middle.end = run->count - (run->count - middle.begin) % LANES;
        if (holds_nan((const real *)run->x + middle.begin, reach) ||
            sort_in_haste(run, width, middle))
            middle.end = middle.begin;
    }
    const sgm_range ends[] = {{0, middle.begin}, {middle.end, run->count}};
    for (int i = 0; i < 2; i++)
        sort_with_care(run, width, ends[i]);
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
