#include "transform/cpu/frames.h"

#include "transform/cpu/point.h"

/* Trends are fitted and taken out in float64, so that a large one costs no accuracy. */
#define WIDE_LANES (VECTOR_BYTES / 8L)
typedef double wide __attribute__((vector_size(VECTOR_BYTES)));
typedef real narrow __attribute__((vector_size(WIDE_LANES * sizeof(real))));

/* Sums that run side by side hide an addition's latency. */
#define SUMS 4

INLINE wide load_wide(const real *from)
{
    narrow value;
    memcpy(&value, from, sizeof value);
    return __builtin_convertvector(value, wide);
}

INLINE void store_wide(real *to, wide value)
{
    const narrow rounded = __builtin_convertvector(value, narrow);
    memcpy(to, &rounded, sizeof rounded);
}

/* For each part: pivot + level + slope * time. The pivot is the first sample, and is taken out
 * first. Time is 0 at the frame's centre. */
typedef struct trend {
    int64_t parts;
    double pivot[2], level[2], slope[2];
    double centre;
} trend;

INLINE wide alternating(const double values[2], int64_t parts)
{
    wide result = {0};
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        result[i] = values[i & (parts - 1)];
    return result;
}

INLINE double time_of(const trend *line, int64_t at)
{
    return (double)(at >> (line->parts - 1)) - line->centre;
}

INLINE wide first_times(const trend *line)
{
    wide result = {0};
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++)
        result[i] = time_of(line, i);
    return result;
}

INLINE trend fit_trend(const real *x, int64_t count, int64_t parts, bool sloped)
{
    const double samples = (double)(count >> (parts - 1));
    trend line = {.parts = parts, .pivot = {x[0], x[parts - 1]}, .centre = (samples - 1) / 2};
    const wide pivot = alternating(line.pivot, parts);
    const double step = (double)WIDE_LANES / (double)parts;
    wide time = first_times(&line);
    wide sums[SUMS] = {0};
    wide moments[SUMS] = {0};
    int64_t at = 0;
    for (; at + SUMS * WIDE_LANES <= count; at += SUMS * WIDE_LANES, time += SUMS * step) {
        UNROLL
        for (int i = 0; i < SUMS; i++) {
            const wide value = load_wide(x + at + i * WIDE_LANES) - pivot;
            sums[i] += value;
            if (sloped)
                moments[i] += value * (time + i * step);
        }
    }
    const wide sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    const wide moment = (moments[0] + moments[1]) + (moments[2] + moments[3]);
    UNROLL
    for (int i = 0; i < WIDE_LANES; i++) {
        line.level[i & (parts - 1)] += sum[i];
        line.slope[i & (parts - 1)] += moment[i];
    }
    for (; at < count; at++) {
        const int64_t part = at & (parts - 1);
        line.level[part] += x[at] - line.pivot[part];
        line.slope[part] += (x[at] - line.pivot[part]) * time_of(&line, at);
    }
    const double spread = samples * (samples * samples - 1) / 12;
    for (int part = 0; part < parts; part++) {
        line.level[part] /= samples;
        line.slope[part] = sloped && samples > 1 ? line.slope[part] / spread : 0;
    }
    return line;
}

INLINE void taper_detrended(const real *x, int64_t count, int64_t parts, bool sloped,
                            const real *window, real *to)
{
    const trend line = fit_trend(x, count, parts, sloped);
    const wide pivot = alternating(line.pivot, parts);
    const wide level = alternating(line.level, parts);
    const wide slope = alternating(line.slope, parts);
    const double step = (double)WIDE_LANES / (double)parts;
    wide time = first_times(&line);
    int64_t at = 0;
    for (; at + WIDE_LANES <= count; at += WIDE_LANES, time += step) {
        const wide rest = load_wide(x + at) - pivot - (sloped ? level + slope * time : level);
        store_wide(to + at, rest * load_wide(window + at));
    }
    for (; at < count; at++) {
        const int64_t part = at & (parts - 1);
        const double fitted = line.level[part] + line.slope[part] * time_of(&line, at);
        to[at] = (real)((x[at] - line.pivot[part] - fitted) * window[at]);
    }
}

static void taper(const void *from, int64_t count, bool paired, sgm_detrend detrend,
                  const void *window, void *to)
{
    if (detrend == SGM_DETREND_LINEAR)
        taper_detrended(from, count, paired ? 2 : 1, true, window, to);
    else if (detrend == SGM_DETREND_CONSTANT)
        taper_detrended(from, count, paired ? 2 : 1, false, window, to);
    else
        for (int64_t at = 0; at < count; at += LANES)
            store_before(to, at, count,
                         load_before(from, at, count) * load_before(window, at, count));
}

static void read_bins(const sgm_port *port, int64_t count, const sgm_bins *bins)
{
    const sgm_strip re = port->parts[0];
    const sgm_strip im = port->parts[1];
    const real scale = (real)port->scale;
    const real im_scale = port->conjugate ? -scale : scale;
    for (int64_t at = 0; at < count; at += LANES) {
        const point value = port->paired
                                ? load_pairs((const real *)re.data, 2 * at, re.count)
                                : (point){load_before((const real *)re.data, at, re.count),
                                          load_before((const real *)im.data, at, im.count)};
        store((real *)bins->re + at, value.re * scale);
        store((real *)bins->im + at, value.im * im_scale);
    }
}

INLINE point bins_at(const sgm_bins *bins, int64_t at)
{
    const real *re = bins->re;
    const real *im = bins->im;
    const point bin = {load(re + at), load(im + at)};
    if (!bins->twiddles)
        return bin;
    const int64_t mirror = bins->half - at - (LANES - 1);
    const point twin = {reversed(load(re + mirror)), -reversed(load(im + mirror))};
    const real *twiddles = bins->twiddles;
    const point twiddle = {load(twiddles + at), load(twiddles + bins->half + 1 + at)};
    return plus(plus(bin, twin), times_minus_i(times(minus(bin, twin), twiddle)));
}

static void write_bins(const sgm_bins *bins, const sgm_port *port)
{
    const sgm_bins from = *bins;
    const sgm_strip re = port->parts[0];
    const sgm_strip im = port->parts[1];
    const real sign = port->conjugate ? -1 : 1;
    const bool paired = port->paired;
    for (int64_t at = 0; at < (paired ? re.count / 2 : re.count); at += LANES) {
        point value = bins_at(&from, at);
        value.im *= sign;
        if (paired) {
            store_pairs((real *)re.data, 2 * at, re.count, value);
        } else {
            store_before((real *)re.data, at, re.count, value.re);
            store_before((real *)im.data, at, im.count, value.im);
        }
    }
}

static void write_powers(const sgm_bins *bins, const sgm_powers *powers)
{
    const sgm_bins from = *bins;
    const sgm_powers sink = *powers;
    for (int64_t at = 0; at < sink.count; at += LANES) {
        const point value = bins_at(&from, at);
        vector gain = splat((real)sink.gain);
        if (at == 0 || at == sink.lone / LANES * LANES) {
            const vector_mask numbers = lane_numbers() + (lane_int)at;
            gain = choose((numbers == 0) | (numbers == (lane_int)sink.lone), splat(1), gain);
        }
        const vector before = sink.add ? load_before(sink.to, at, sink.count) : splat(0);
        store_before(sink.to, at, sink.count,
                     before + gain * (value.re * value.re + value.im * value.im));
    }
}

SGM_KERNELS(sgm_frame_kernels) = {taper, read_bins, write_bins, write_powers};
