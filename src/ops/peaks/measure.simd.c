/* Prominences and widths on the CPU. A walk takes a vector of samples at a time, so that most end
 * in their first step, and passes whole blocks where their ranges allow. */
#include "ops/peaks/cpu.h"
#include "ops/peaks/rows.h"
#include "simd/lane_bits.h"

/* One channel as a peak sees it: its heights are the samples times the sign. */
typedef struct terrain {
    const real *x;
    const real *ranges;
    real sign;
} terrain;

INLINE real least_lane(vector value)
{
    UNROLL
    for (lane_int apart = LANES / 2; apart > 0; apart /= 2)
        value = lesser(value, permute(value, lane_numbers() ^ apart));
    return value[0];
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

/* How many lanes a walk passes before the first that has its bit set. */
INLINE int64_t lanes_before(uint64_t bits, int step)
{
    return step > 0 ? __builtin_ctzll(bits) : __builtin_clzll(bits) - (64 - LANES);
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
    while ((last - t) * step >= LANES - 1) {
        const vector heights = heights_from(own, t, step);
        const uint64_t stops = lane_bits(~(heights <= splat(level)));
        if (stops) {
            const int64_t count = lanes_before(stops, step);
            const vector_mask passed = step > 0 ? first_lanes(count) : ~first_lanes(LANES - count);
            return least_lane(lesser(lows, choose(passed, heights, lows)));
        }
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
    while ((last - t) * step >= LANES) {
        const uint64_t stops = lane_bits(~(heights_from(own, t, step) > splat(level)));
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

INLINE sgm_foot find_base(const sgm_measuring *job, terrain own, const double *peak, int step)
{
    const int64_t at = (int64_t)peak[SGM_PEAK_SAMPLE] - job->piece->position;
    const int64_t last = sgm_base_limit(job->finder->search, job->piece, peak, step);
    /* The middle of a plateau that is longer than `wlen` may lie outside a job's window. */
    if (last == at)
        return (sgm_foot){(int64_t)peak[SGM_PEAK_SAMPLE], sgm_peak_height(peak), 0};
    const real lowest = lowest_height(own, at, last, step);
    return (sgm_foot){job->piece->position + descend(own, at, last, step, lowest), lowest, 0};
}

INLINE sgm_foot find_flank(const sgm_measuring *job, terrain own, const double *peak, sgm_foot base,
                           int step, double level)
{
    const int64_t origin = job->piece->position;
    const int64_t at = (int64_t)peak[SGM_PEAK_SAMPLE] - origin;
    const int64_t last = base.place - origin;
    if (last == at)
        return (sgm_foot){base.place, base.height, base.height};
    /* A level that is not under the base stops the walk in time, and so lets it use vectors. */
    const int64_t end = step > 0 ? job->piece->x.samples - 1 : 0;
    const int64_t t = descend(own, at, level < base.height ? last : end, step,
                              (real)sgm_rounded_down(level, REAL_TYPE));
    return (sgm_foot){origin + t, own.sign * own.x[t], own.sign * own.x[t == at ? t : t - step]};
}

INLINE sgm_foot foot_at(const sgm_measuring *job, terrain own, double place)
{
    return (sgm_foot){(int64_t)place, own.sign * own.x[(int64_t)place - job->piece->position], 0};
}

static void measure_peak(const sgm_measuring *job, terrain own, double *peak)
{
    const sgm_search *search = job->finder->search;
    own.sign = (real)peak[SGM_PEAK_SIGN];
    if (search->given)
        peak[SGM_PEAK_AMPLITUDE] = foot_at(job, own, peak[SGM_PEAK_SAMPLE]).height;
    sgm_foot left;
    sgm_foot right;
    if (search->given == SGM_GIVEN_BASES) {
        left = foot_at(job, own, peak[SGM_PEAK_LEFT_BASE]);
        right = foot_at(job, own, peak[SGM_PEAK_RIGHT_BASE]);
    } else {
        left = find_base(job, own, peak, -1);
        right = find_base(job, own, peak, 1);
        sgm_set_prominence(peak, left, right);
    }
    if (!sgm_search_has(search, SGM_PEAK_WIDTH) ||
        !sgm_is_within(search->options.prominence, peak[SGM_PEAK_PROMINENCE]))
        return;
    const double level = sgm_width_level(search, peak);
    sgm_set_width(peak, level, find_flank(job, own, peak, left, -1, level),
                  find_flank(job, own, peak, right, 1, level));
}

static void measure(void *context, sgm_range rows, sgm_range peaks, void *scratch)
{
    (void)scratch;
    const sgm_measuring *job = context;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const sgm_track *track = &job->finder->tracks[job->piece->channel + row];
        const terrain own = {sgm_view_at(&job->piece->x, row, 0),
                             (const real *)job->finder->ranges + 2 * row * job->blocks_a_row, 1};
        const int64_t end = sgm_min(track->measured + peaks.end, track->list.count);
        for (int64_t i = track->measured + peaks.begin; i < end; i++)
            measure_peak(job, own, track->list.values + i * job->finder->search->width);
    }
}

SGM_KERNELS(sgm_measure_kernels) = {sum_up, measure};
