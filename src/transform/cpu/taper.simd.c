/* Detrending and windowing. A trend is fitted in float64, so that a large one costs no accuracy.
 * `parts` is 1 for a real signal and 2 for a complex one. */
#include "simd/vector.h"
#include "transform/cpu/frames.h"

/* Sums that run side by side hide an addition's latency. */
#define SUMS 4

/* For each part: pivot + level + slope * time. The pivot is the first sample, and is taken out
 * first. Time is 0 at the frame's centre. */
typedef struct trend {
    double pivot[2], level[2], slope[2];
    double centre;
} trend;

INLINE wide_vector alternating(const double values[2], int parts)
{
    wide_vector result = {0};
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        result[i] = values[i % parts];
    return result;
}

INLINE double time_of(const trend *line, int64_t at, int parts)
{
    return (double)(at >> (parts - 1)) - line->centre;
}

INLINE wide_vector first_times(const trend *line, int parts)
{
    wide_vector result = {0};
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        result[i] = time_of(line, i, parts);
    return result;
}

INLINE void add_up(const wide_vector sums[SUMS], int parts, double totals[2])
{
    wide_vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        totals[i % parts] += sum[i];
}

INLINE trend fit_trend(const real *x, int64_t count, int parts, bool sloped)
{
    const double samples = (double)(count >> (parts - 1));
    trend line = {.pivot = {x[0], x[parts - 1]}, .centre = (samples - 1) / 2};
    const wide_vector pivot = alternating(line.pivot, parts);
    const double step = VECTOR_BYTES / (8.0 * parts);
    wide_vector time = first_times(&line, parts);
    wide_vector sums[SUMS] = {0};
    wide_vector moments[SUMS] = {0};
    int64_t at = 0;
    for (; at + SUMS * WIDE_LANES <= count; at += SUMS * WIDE_LANES, time += SUMS * step) {
        UNROLL
        for (int i = 0; i < SUMS; i++) {
            const wide_vector value = load_wide(x + at + i * WIDE_LANES) - pivot;
            sums[i] += value;
            moments[i] += value * (time + i * step);
        }
    }
    add_up(sums, parts, line.level);
    add_up(moments, parts, line.slope);
    for (; at < count; at += parts) {
        for (int part = 0; part < parts; part++) {
            line.level[part] += x[at + part] - line.pivot[part];
            line.slope[part] += (x[at + part] - line.pivot[part]) * time_of(&line, at, parts);
        }
    }
    const double spread = samples * (samples * samples - 1) / 12;
    for (int part = 0; part < parts; part++) {
        line.level[part] /= samples;
        line.slope[part] = sloped && samples > 1 ? line.slope[part] / spread : 0;
    }
    return line;
}

INLINE void remove_line(sgm_taper how, const real *x, real *to, int parts)
{
    const real *window = how.window;
    const trend line = fit_trend(x, how.count, parts, true);
    const wide_vector pivot = alternating(line.pivot, parts);
    const wide_vector level = alternating(line.level, parts);
    const wide_vector slope = alternating(line.slope, parts);
    const double step = VECTOR_BYTES / (8.0 * parts);
    wide_vector time = first_times(&line, parts);
    int64_t at = 0;
    for (; at + WIDE_LANES <= how.count; at += WIDE_LANES, time += step) {
        const wide_vector rest = load_wide(x + at) - pivot - (level + slope * time);
        store_wide(to + at, rest * load_wide(window + at));
        prefetch_far(x + at, how.ahead);
    }
    for (; at < how.count; at++) {
        const int64_t part = at % parts;
        const double fitted = line.level[part] + line.slope[part] * time_of(&line, at, parts);
        to[at] = (real)((x[at] - line.pivot[part] - fitted) * window[at]);
    }
}

/* The level is high + low. */
INLINE void remove_level(sgm_taper how, const real *x, real *to, vector high, vector low)
{
    const real *window = how.window;
    int64_t at = 0;
    for (; at + LANES <= how.count; at += LANES) {
        store(to + at, (load(x + at) - high - low) * load(window + at));
        prefetch_far(x + at, how.ahead);
    }
    const vector rest = load_before(x, at, how.count) - high - low;
    store_before(to, at, how.count, rest * load_before(window, at, how.count));
}

INLINE void remove_mean(sgm_taper how, const real *x, real *to, int parts)
{
    const trend line = fit_trend(x, how.count, parts, false);
    real high[2];
    real low[2];
    for (int part = 0; part < parts; part++) {
        high[part] = (real)(line.pivot[part] + line.level[part]);
        low[part] = (real)(line.pivot[part] - high[part] + line.level[part]);
    }
    remove_level(how, x, to, splat_pair(high[0], high[parts - 1]),
                 splat_pair(low[0], low[parts - 1]));
}

static void taper(const sgm_taper *how, const void *from, void *to)
{
    if (how->detrend == SGM_DETREND_NONE)
        remove_level(*how, from, to, splat(0), splat(0));
    else if (how->detrend == SGM_DETREND_CONSTANT && how->paired)
        remove_mean(*how, from, to, 2);
    else if (how->detrend == SGM_DETREND_CONSTANT)
        remove_mean(*how, from, to, 1);
    else if (how->paired)
        remove_line(*how, from, to, 2);
    else
        remove_line(*how, from, to, 1);
}

SGM_KERNELS(sgm_taper_kernels) = {taper};
