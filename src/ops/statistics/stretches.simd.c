/* The CPU's kernels for statistics. */
#include "ops/statistics/cpu.h"
#include "simd/compress.h"

/* Independent sums, which hide the latency of each and keep them short. */
#define CHAINS 4

/* How far ahead memory is asked for. */
#define AHEAD_BYTES 4096

#if SGM_REAL_BITS == 32
typedef uint32_t key;
#else
typedef uint64_t key;
#endif
typedef key vector_keys __attribute__((vector_size(VECTOR_BYTES)));

INLINE vector load_padded(const real *values, int64_t at, int64_t end, real padding)
{
    if (__builtin_expect(at + LANES <= end, 1))
        return load(values + at);
    return choose(first_lanes(end - at), load_before(values, at, end), splat(padding));
}

INLINE vector_mask is_finite(vector value)
{
    return absolute(value) < (real)INFINITY;
}

INLINE double sum_of_chains(const vector *sums)
{
    const vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    wide_vector total = load_wide((const real *)&sum);
    if (LANES > WIDE_LANES)
        total += load_wide((const real *)&sum + LANES - WIDE_LANES);
    double result = 0;
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        result += total[i];
    return result;
}

INLINE real least_lane(vector value)
{
    UNROLL
    for (int bit = 1; bit < LANES; bit *= 2)
        value = lesser(value, permute(value, lane_numbers() ^ bit));
    return value[0];
}

INLINE int64_t sum_of_lanes(vector_mask counts)
{
    lane_int sum = 0;
    UNROLL
    for (int i = 0; i < LANES; i++)
        sum += counts[i];
    return sum;
}

/* The extremes and a rough mean, which is not finite if any value is not. The values are scaled
 * down so that no sum overflows. */
INLINE sgm_moments survey(const real *values, int64_t count)
{
    const real shrink = (real)0.5 / SGM_STRETCH;
    vector sums[CHAINS] = {0};
    vector low = splat(values[0]);
    vector high = low;
    int64_t at = 0;
    for (; at < count; at += CHAINS * LANES) {
        vector some[CHAINS];
        UNROLL
        for (int i = 0; i < CHAINS; i++) {
            prefetch(values + at + i * LANES, AHEAD_BYTES);
            some[i] = load_padded(values, at + i * LANES, count, values[0]);
            sums[i] += some[i] * shrink;
        }
        low = lesser(low, lesser(lesser(some[0], some[1]), lesser(some[2], some[3])));
        high = greater(high, greater(greater(some[0], some[1]), greater(some[2], some[3])));
    }
    const double sum = sum_of_chains(sums) - (double)(at - count) * (values[0] * shrink);
    return (sgm_moments){count, sum / (double)count, .min = least_lane(low),
                         .max = -least_lane(-high)};
}

/* The corrected two-pass algorithm: the deviations from the rough mean also tell its error. */
INLINE sgm_moments refine(const real *values, sgm_moments rough)
{
    const double mean = rough.mean * 2 * SGM_STRETCH;
    const real centre = (real)(mean < rough.min ? rough.min : mean > rough.max ? rough.max : mean);
    vector sums[CHAINS] = {0};
    vector squares[CHAINS] = {0};
    for (int64_t at = 0; at < rough.count; at += CHAINS * LANES) {
        UNROLL
        for (int i = 0; i < CHAINS; i++) {
            const vector deviation =
                load_padded(values, at + i * LANES, rough.count, centre) - centre;
            sums[i] += deviation;
            squares[i] += deviation * deviation;
        }
    }
    const double error = sum_of_chains(sums) / (double)rough.count;
    const double rest = isfinite(error) ? error : 0;
    const double variance = sum_of_chains(squares) / (double)rough.count - rest * rest;
    rough.mean = centre + rest;
    rough.mean_rest = rest - (rough.mean - centre);
    rough.variance = variance < 0 ? 0 : variance;
    return rough;
}

static sgm_moments moments(const void *stretch, int64_t count)
{
    const sgm_moments rough = survey(stretch, count);
    if (isfinite(rough.mean))
        return refine(stretch, rough);
    real finite[SGM_STRETCH + LANES];
    int64_t kept = 0;
    for (int64_t at = 0; at < count; at += LANES) {
        const vector value = load_padded(stretch, at, count, NAN);
        kept += store_chosen(finite + kept, value, is_finite(value));
    }
    return kept > 0 ? refine(finite, survey(finite, kept)) : (sgm_moments){0};
}

/* Arithmetic guesses the bin, and bisection finds it if the thresholds disagree. */
static void count_bins(const void *stretch, int64_t count, const void *table, int64_t bins,
                       int64_t *counts)
{
    const real *thresholds = table;
    const real low = thresholds[0];
    const real high = thresholds[bins];
    const real scale = (real)bins / (high / 2 - low / 2);
    real inside[SGM_STRETCH + LANES];
    real guesses[SGM_STRETCH + LANES];
    int64_t kept = 0;
    for (int64_t at = 0; at < count; at += LANES) {
        prefetch((const real *)stretch + at, AHEAD_BYTES);
        const vector value = load_padded(stretch, at, count, NAN);
        const vector_mask is_inside = (value >= low) & (value < high);
        const vector guess = greater(splat(0), (value / 2 - low / 2) * scale);
        store_chosen(guesses + kept, lesser(splat((real)(bins - 1)), guess), is_inside);
        kept += store_chosen(inside + kept, value, is_inside);
    }
    for (int64_t i = 0; i < kept; i++) {
        int64_t bin = (int64_t)guesses[i];
        if (inside[i] < thresholds[bin] || inside[i] >= thresholds[bin + 1]) {
            bin = 0;
            for (int64_t left = bins; left > 1; left -= left / 2)
                bin += inside[i] >= thresholds[bin + left / 2] ? left / 2 : 0;
        }
        counts[bin]++;
    }
}

/* The bits of a difference that a measure keeps. */
INLINE vector_mask bits_kept(sgm_measure measure)
{
    return ~(vector_mask)splat(measure.is_distance ? -0.0F : 0.0F);
}

static void count_digits(const void *stretch, int64_t count, sgm_measure measure, sgm_digit digit,
                         const sgm_rank_search *search, int64_t *counts)
{
    const key sign = (key)1 << (SGM_REAL_BITS - 1);
    const key known = ~(~(key)0 >> digit.known);
    const key first = (key)(search->prefixes[0] >> (64 - SGM_REAL_BITS));
    const key second = (key)(search->prefixes[1] >> (64 - SGM_REAL_BITS));
    const key digits = (key)1 << digit.bits;
    const int shift = SGM_REAL_BITS - digit.known - digit.bits;
    const vector_mask kept_bits = bits_kept(measure);
    real found[SGM_STRETCH + LANES];
    int64_t hits = 0;
    for (int64_t at = 0; at < count; at += LANES) {
        prefetch((const real *)stretch + at, AHEAD_BYTES);
        const vector value = load_padded(stretch, at, count, NAN);
        const vector_mask bits = (vector_mask)(value - (real)measure.centre) & kept_bits;
        const vector_keys keys = (vector_keys)bits ^ ((vector_keys)(bits < 0) | sign);
        const vector_mask is_first = (keys & known) == first;
        const vector_mask is_hit = (is_first | ((keys & known) == second)) & is_finite(value);
        const vector_keys place =
            (keys >> shift & (digits - 1)) | (~(vector_keys)is_first & digits);
        hits += store_chosen(found + hits, (vector)place, is_hit);
    }
    for (int64_t i = 0; i < hits; i++) {
        key place = 0;
        memcpy(&place, &found[i], sizeof place);
        counts[place]++;
    }
}

static void sift(const void *stretch, int64_t count, sgm_bracket *bracket)
{
    const real centre = (real)bracket->measure.centre;
    const vector_mask kept_bits = bits_kept(bracket->measure);
    const real low = (real)bracket->low;
    const real high = (real)bracket->high;
    real *list = (real *)bracket->list + sgm_min(bracket->between, bracket->room);
    int64_t between = 0;
    vector_mask below = {0};
    vector_mask up_to_low = {0};
    vector_mask up_to_high = {0};
    vector_mask finite = {0};
    for (int64_t at = 0; at < count; at += LANES) {
        prefetch((const real *)stretch + at, AHEAD_BYTES);
        const vector given = load_padded(stretch, at, count, NAN);
        const vector_mask is_kept = is_finite(given);
        /* All ones are a NaN, for which no comparison holds. */
        const vector value = (vector)(((vector_mask)(given - centre) & kept_bits) | ~is_kept);
        finite -= is_kept;
        below -= value < low;
        up_to_low -= value <= low;
        up_to_high -= value <= high;
        between += store_chosen(list + between, value, (value > low) & (value < high));
    }
    bracket->between += between;
    bracket->below += sum_of_lanes(below);
    bracket->up_to_low += sum_of_lanes(up_to_low);
    bracket->up_to_high += sum_of_lanes(up_to_high);
    bracket->finite += sum_of_lanes(finite);
}

/* The middle one of three from scattered places, so that no order of the list is slow. */
INLINE real pivot_of(const real *list, int64_t count, uint64_t *chance)
{
    real some[3];
    for (int i = 0; i < 3; i++) {
        *chance = *chance * UINT64_C(6364136223846793005) + 1;
        some[i] = list[(int64_t)((unsigned __int128)*chance * (uint64_t)count >> 64)];
    }
    const real low = some[0] < some[1] ? some[0] : some[1];
    const real high = some[0] < some[1] ? some[1] : some[0];
    return some[2] < low ? low : some[2] > high ? high : some[2];
}

/* Keeps the values that lie between two others, at the front of the list. */
INLINE int64_t keep_between(real *list, int64_t count, real low, real high)
{
    int64_t kept = 0;
    for (int64_t at = 0; at < count; at += LANES) {
        const vector value = load(list + at);
        kept += store_chosen(list + kept, value, (value > low) & (value < high));
    }
    return kept;
}

/* Quickselect, which counts first and then keeps only the side that has the rank. */
static void select_pair(void *values, int64_t count, int64_t rank, double ceiling, double pair[2])
{
    real *list = values;
    uint64_t chance = (uint64_t)count;
    for (;;) {
        const real pivot = pivot_of(list, count, &chance);
        store(list + count, splat(NAN));
        vector_mask less = {0};
        vector_mask no_more = {0};
        vector next = splat((real)ceiling);
        for (int64_t at = 0; at < count; at += LANES) {
            const vector value = load(list + at);
            less -= value < pivot;
            no_more -= value <= pivot;
            next = lesser(next, (vector)((vector_mask)value | (value <= pivot)));
        }
        const int64_t passed = sum_of_lanes(no_more);
        if (rank >= passed) {
            count = keep_between(list, count, pivot, INFINITY);
            rank -= passed;
        } else if (rank < sum_of_lanes(less)) {
            count = keep_between(list, count, -INFINITY, pivot);
            ceiling = pivot;
        } else {
            pair[0] = pivot;
            pair[1] = rank + 1 < passed ? pivot : least_lane(next);
            return;
        }
    }
}

SGM_KERNELS(sgm_statistics_kernels) = {moments, count_bins, count_digits, sift, select_pair};
