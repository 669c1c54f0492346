/* Prominences and widths on the CPU. A walk takes a vector of samples at a time, so that most end
 * in their first step, and passes whole blocks where their ranges allow. */
#include "ops/peaks/cpu.h"
#include "ops/peaks/rows.h"
#include "simd/lane_bits.h"

/* One channel as a peak sees it: its heights are the samples times the sign. */
typedef struct terrain {
    const real *x;
    const real *ranges;
    int64_t samples, origin;
    real sign;
} terrain;

INLINE vector least_in_all_lanes(vector value)
{
    UNROLL
    for (lane_int apart = LANES / 2; apart > 0; apart /= 2)
        value = lesser(value, permute(value, lane_numbers() ^ apart));
    return value;
}

INLINE real least_lane(vector value)
{
    return least_in_all_lanes(value)[0];
}

static void sum_up_block(const real *x, real *range)
{
    vector least = splat(INFINITY);
    vector most = splat(-INFINITY);
    vector_mask spoilt = {0};
    for (int i = 0; i < SGM_WALK_BLOCK; i += LANES) {
        const vector value = load(x + i);
        least = lesser(least, value);
        most = greater(most, value);
        spoilt |= is_nan(value);
    }
    range[0] = lane_bits(spoilt) ? NAN : least_lane(least);
    range[1] = lane_bits(spoilt) ? NAN : -least_lane(-most);
}

static void sum_up(void *context, sgm_range rows, sgm_range blocks, void *scratch)
{
    (void)scratch;
    const sgm_measuring *job = context;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *x = sgm_view_at(&job->piece->x, row, 0);
        real *ranges = (real *)job->finder->ranges + 2 * row * job->blocks_a_row;
        for (int64_t i = blocks.begin; i < blocks.end; i++)
            sum_up_block(x + i * SGM_WALK_BLOCK, ranges + 2 * i);
    }
}

/* The heights from `t` on in the direction of `step`, in the order of memory. */
INLINE vector heights_from(terrain own, int64_t t, int step)
{
    return own.sign * load(own.x + (step > 0 ? t : t - (LANES - 1)));
}

INLINE bool has_vector(terrain own, int64_t t, int step)
{
    return step > 0 ? t + LANES <= own.samples : t >= LANES - 1;
}

/* The bit of the lane that a walk comes to after so many, if there is one. */
INLINE uint64_t lane_after(int64_t count, int step)
{
    const int64_t shift = sgm_min(count, LANES);
    const uint64_t past = (uint64_t)1 << LANES;
    return step > 0 ? ((uint64_t)1 << shift) & (past - 1) : past / 2 >> shift;
}

/* How many lanes a walk passes before the first that has its bit set. */
INLINE int64_t lanes_before(uint64_t bits, int step)
{
    return step > 0 ? __builtin_ctzll(bits) : __builtin_clzll(bits) - (64 - LANES);
}

INLINE vector_mask lanes_passed(uint64_t stops, int step)
{
    const int64_t count = lanes_before(stops, step);
    return step > 0 ? first_lanes(count) : ~first_lanes(LANES - count);
}

/* How many of a block's samples a walk has passed when it comes to `t`. */
INLINE int64_t depth_in_block(int64_t t, int step)
{
    return (step > 0 ? t : ~t) & (SGM_WALK_BLOCK - 1);
}

/* Whether the last vector's step led into a block that the walk may leave at its other end. */
INLINE bool has_entered_block(int64_t t, int64_t last, int step)
{
    return depth_in_block(t, step) < LANES && (last - t) * step >= SGM_WALK_BLOCK;
}

INLINE real block_height(terrain own, int64_t t, bool greatest)
{
    return own.sign * own.ranges[2 * ((uint64_t)t / SGM_WALK_BLOCK) + (greatest != (own.sign < 0))];
}

/* The lowest height from a peak up to `last`, or up to a height above the peak's or a NaN. */
INLINE real lowest_height(terrain own, int64_t peak, int64_t last, int step)
{
    const real level = own.sign * own.x[peak];
    vector lows = splat(level);
    int64_t t = peak + step;
    while (has_vector(own, t, step)) {
        const vector heights = heights_from(own, t, step);
        const uint64_t stops =
            lane_bits(~(heights <= splat(level))) | lane_after((last - t) * step + 1, step);
        if (stops)
            return least_lane(lesser(lows, choose(lanes_passed(stops, step), heights, lows)));
        lows = lesser(lows, heights);
        t += step * LANES;
        while (has_entered_block(t, last, step) && block_height(own, t, true) <= level) {
            lows = lesser(lows, splat(block_height(own, t, false)));
            t += step * (SGM_WALK_BLOCK - depth_in_block(t, step));
        }
    }
    real lowest = least_lane(lows);
    for (; (last - t) * step >= 0 && own.sign * own.x[t] <= level; t += step)
        lowest = own.sign * own.x[t] < lowest ? own.sign * own.x[t] : lowest;
    return lowest;
}

/* The first place from a peak on whose height is not above `level`, or else `last`. */
INLINE int64_t descend(terrain own, int64_t peak, int64_t last, int step, real level)
{
    int64_t t = peak;
    while (has_vector(own, t, step)) {
        const uint64_t stops = lane_bits(~(heights_from(own, t, step) > splat(level))) |
                               lane_after((last - t) * step, step);
        if (stops)
            return t + step * lanes_before(stops, step);
        t += step * LANES;
        while (has_entered_block(t, last, step) && block_height(own, t, false) > level)
            t += step * (SGM_WALK_BLOCK - depth_in_block(t, step));
    }
    while (t != last && own.sign * own.x[t] > level)
        t += step;
    return t;
}

/* Most bases are among the first vector's heights, which then need not be read again. */
INLINE sgm_foot find_base(terrain own, int64_t peak, int64_t reach, int step)
{
    const real level = own.sign * own.x[peak];
    if (has_vector(own, peak + step, step)) {
        const vector heights = heights_from(own, peak + step, step);
        const uint64_t stops = lane_bits(~(heights <= splat(level))) | lane_after(reach, step);
        if (stops) {
            const vector lows = choose(lanes_passed(stops, step), heights, splat(level));
            const vector lowest = least_in_all_lanes(lows);
            const int64_t steps = 1 + lanes_before(lane_bits(~(lows > lowest)), step);
            return (sgm_foot){own.origin + peak + step * steps * (lowest[0] < level), lowest[0], 0};
        }
    }
    const int64_t last = sgm_clamp(peak + step * reach, 0, own.samples - 1);
    const real lowest = lowest_height(own, peak, last, step);
    return (sgm_foot){own.origin + descend(own, peak, last, step, lowest), lowest, 0};
}

INLINE void measure_prominence(terrain own, int64_t reach, double *peak)
{
    const int64_t sample = (int64_t)peak[SGM_PEAK_SAMPLE];
    /* The middle of a plateau that is longer than `wlen` may lie outside a job's window. */
    if (sgm_is_flat_within(peak, reach)) {
        const sgm_foot itself = {sample, sgm_peak_height(peak), 0};
        sgm_set_prominence(peak, itself, itself);
        return;
    }
    sgm_set_prominence(peak, find_base(own, sample - own.origin, reach, -1),
                       find_base(own, sample - own.origin, reach, 1));
}

INLINE sgm_foot find_flank(terrain own, const double *peak, int step, real level)
{
    const int64_t at = (int64_t)peak[SGM_PEAK_SAMPLE] - own.origin;
    const int64_t last =
        (int64_t)peak[step > 0 ? SGM_PEAK_RIGHT_BASE : SGM_PEAK_LEFT_BASE] - own.origin;
    if (last == at)
        return (sgm_foot){own.origin + at, sgm_peak_height(peak), 0};
    const int64_t t = descend(own, at, last, step, level);
    return (sgm_foot){own.origin + t, own.sign * own.x[t], own.sign * own.x[t - step * (t != at)]};
}

INLINE void measure_width(terrain own, const sgm_search *search, double *peak)
{
    const double level = sgm_width_level(search, peak);
    const real rounded = (real)sgm_rounded_down(level, REAL_TYPE);
    sgm_set_width(peak, level, find_flank(own, peak, -1, rounded),
                  find_flank(own, peak, 1, rounded));
}

/* As a constant, the sign costs a walk nothing. */
INLINE terrain with_sign(terrain own, real sign)
{
    own.sign = sign;
    return own;
}

/* A peak's steps wait for each other, so each step is a loop in which several peaks overlap. */
static void measure_rows(const sgm_search *search, terrain own, double *rows, int64_t count)
{
    const int64_t width = search->width;
    const int64_t reach = sgm_base_reach(search);
    double *end = rows + count * width;
    for (double *peak = rows; search->given && peak < end; peak += width)
        peak[SGM_PEAK_AMPLITUDE] = own.x[(int64_t)peak[SGM_PEAK_SAMPLE] - own.origin];
    for (double *peak = rows; search->given != SGM_GIVEN_BASES && peak < end; peak += width) {
        if (peak[SGM_PEAK_SIGN] > 0)
            measure_prominence(with_sign(own, 1), reach, peak);
        else
            measure_prominence(with_sign(own, -1), reach, peak);
    }
    for (double *peak = rows; sgm_search_has(search, SGM_PEAK_WIDTH) && peak < end; peak += width) {
        if (!sgm_is_within(search->options.prominence, peak[SGM_PEAK_PROMINENCE]))
            continue;
        if (peak[SGM_PEAK_SIGN] > 0)
            measure_width(with_sign(own, 1), search, peak);
        else
            measure_width(with_sign(own, -1), search, peak);
    }
}

static void measure(void *context, sgm_range rows, sgm_range peaks, void *scratch)
{
    (void)scratch;
    const sgm_measuring *job = context;
    const sgm_search *search = job->finder->search;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const sgm_track *track = &job->finder->tracks[job->piece->channel + row];
        const terrain own = {
            .x = sgm_view_at(&job->piece->x, row, 0),
            .ranges = job->blocks_a_row
                          ? (const real *)job->finder->ranges + 2 * row * job->blocks_a_row
                          : NULL,
            .samples = job->piece->x.samples,
            .origin = job->piece->position,
        };
        const int64_t first = track->measured + peaks.begin;
        const int64_t end = sgm_min(track->measured + peaks.end, track->list.count);
        if (first < end)
            measure_rows(search, own, track->list.values + first * search->width, end - first);
    }
}

SGM_KERNELS(sgm_measure_kernels) = {sum_up, measure};
