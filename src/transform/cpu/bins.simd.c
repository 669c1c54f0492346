/* Reading and writing bins, which may be tangled, and their powers. */
#include "transform/cpu/frames.h"

#include "transform/cpu/powers.h"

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

/* Only the first vector and the last can be incomplete, or hold a bin that has no twin. */
static void write_powers(const sgm_bins *bins, const sgm_powers *powers)
{
    const sgm_bins from = *bins;
    const sgm_powers sink = *powers;
    real *to = sink.to;
    add_powers(&sink, 0, power_of(bins_at(&from, 0)));
    int64_t at = LANES;
    for (; at + LANES < sink.count; at += LANES) {
        const vector before = sink.add ? load(to + at) : splat(0);
        store(to + at, before + (real)sink.gain * power_of(bins_at(&from, at)));
    }
    if (at < sink.count)
        add_powers(&sink, at, power_of(bins_at(&from, at)));
}

SGM_KERNELS(sgm_bin_kernels) = {read_bins, write_bins, write_powers};
