/* Strands are copied first, since the compiler must assume that a vector's store changes them. */
#include "transform/cpu/lanes.h"

#include "transform/cpu/powers.h"

#define SIZE ((int64_t)sizeof(real))

/* The processor does not foresee the next group's values if they are many lines apart. */
INLINE void prefetch_next(const sgm_strand *strand, const real *values, int64_t vectors)
{
    for (int64_t i = 0; i < vectors; i++)
        prefetch_far(values, LANES * strand->frame_step + (i + 1) * VECTOR_BYTES - SIZE);
}

INLINE bool are_pairs_side_by_side(const sgm_strand *re, const sgm_strand *im)
{
    return re->frame_step == 2 * SIZE && im->frame_step == 2 * SIZE && im->count == re->count &&
           im->data == re->data + SIZE && im->value_step == re->value_step;
}

INLINE vector read_value(const sgm_strand *strand, int64_t frames, int64_t at)
{
    if (at >= strand->count)
        return splat(0);
    const real *first = (const real *)(strand->data + at * strand->value_step);
    if (strand->frame_step == SIZE) {
        prefetch_next(strand, first, 1);
        return load_before(first, 0, frames);
    }
    real values[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        values[i] =
            *(const real *)((const char *)first + sgm_min(i, frames - 1) * strand->frame_step);
    return load(values);
}

static void read_strands(const sgm_strand *parts, int64_t frames, int64_t length, void *block)
{
    const sgm_strand re = parts[0];
    const sgm_strand im = parts[1];
    const real sign = (real)im.scale;
    const int64_t pairs = are_pairs_side_by_side(&re, &im) ? re.count : 0;
    point *to = block;
    for (int64_t at = 0; at < pairs; at++) {
        const real *first = (const real *)(re.data + at * re.value_step);
        const point value = load_pairs(first, 0, 2 * frames);
        to[at] = (point){value.re, value.im * sign};
        prefetch_next(&re, first, 2);
    }
    for (int64_t at = pairs; at < length; at++)
        to[at] = (point){read_value(&re, frames, at), read_value(&im, frames, at) * sign};
}

INLINE void write_value(const sgm_strand *strand, int64_t frames, int64_t at, vector value)
{
    if (at >= strand->count)
        return;
    real *first = (real *)(strand->data + at * strand->value_step);
    if (strand->frame_step == SIZE) {
        store_before(first, 0, frames, value);
        prefetch_next(strand, first, 1);
        return;
    }
    real values[LANES];
    store(values, value);
    for (int64_t i = 0; i < frames; i++)
        *(real *)((char *)first + i * strand->frame_step) = values[i];
}

static void write_strands(const sgm_strand *parts, int64_t frames, const void *block,
                          const int32_t *places)
{
    const sgm_strand re = parts[0];
    const sgm_strand im = parts[1];
    const bool paired = are_pairs_side_by_side(&re, &im);
    for (int64_t at = 0; at < re.count; at++) {
        const point found = ((const point *)block)[places[at]];
        const point value = {found.re * (real)re.scale, found.im * (real)im.scale};
        if (paired) {
            real *first = (real *)(re.data + at * re.value_step);
            store_pairs(first, 0, 2 * frames, value);
            prefetch_next(&re, first, 2);
        } else {
            write_value(&re, frames, at, value.re);
            write_value(&im, frames, at, value.im);
        }
    }
}

/* Bin k of a half spectrum and its twin, half - k, each follow from both. */
INLINE void mix_twins(point *bin, point *twin, const real *twiddle, int64_t half, bool tangling)
{
    const point mirror = conjugate(*twin);
    const point sum = plus(*bin, mirror);
    const point root = {splat(twiddle[0]), splat(twiddle[half + 1])};
    const point turned = times_minus_i(times(minus(*bin, mirror), root));
    *twin = conjugate(tangling ? plus(sum, turned) : minus(sum, turned));
    *bin = tangling ? minus(sum, turned) : plus(sum, turned);
}

static void tangle(void *block, int64_t length, const void *twiddles)
{
    const int64_t half = length / 2;
    point *bins = block;
    bins[0].im = bins[half].im = splat(0);
    for (int64_t k = 0; 2 * k <= half; k++)
        mix_twins(&bins[k], &bins[half - k], (const real *)twiddles + k, half, true);
}

static void untangle(void *block, int64_t length, const void *twiddles, const int32_t *places)
{
    const int64_t half = length / 2;
    point *bins = block;
    bins[half] = bins[places[0]];
    for (int64_t k = 0; 2 * k <= half; k++)
        mix_twins(&bins[places[k]], &bins[places[half - k]], (const real *)twiddles + k, half,
                  false);
}

static void double_twins(void *block, int64_t length)
{
    point *bins = block;
    bins[0].im = splat(0);
    for (int64_t k = 1; 2 * k < length; k++)
        bins[k] = plus(bins[k], bins[k]);
    if (length % 2 == 0)
        bins[length / 2].im = splat(0);
}

/* Lane i of the result is the sum of the lanes of values[i]. */
INLINE vector sum_each(vector *values)
{
    UNROLL
    for (int count = LANES / 2; count > 0; count /= 2) {
        UNROLL
        for (int64_t i = 0; i < count; i++)
            values[i] =
                evens(values[2 * i], values[2 * i + 1]) + odds(values[2 * i], values[2 * i + 1]);
    }
    return values[0];
}

static void sum_powers(const void *block, const int32_t *places, int64_t frames, double scale,
                       const sgm_powers *powers)
{
    const sgm_powers sink = *powers;
    const vector_mask used = first_lanes(frames);
    for (int64_t at = 0; at < sink.count; at += LANES) {
        vector each[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            const point bin = ((const point *)block)[places[at + i]];
            const point value = {bin.re * (real)scale, bin.im * (real)scale};
            each[i] = choose(used, power_of(value), splat(0));
        }
        add_powers(&sink, at, sum_each(each));
    }
}

SGM_KERNELS(sgm_strand_kernels) = {read_strands, write_strands, tangle,
                                   double_twins, untangle,      sum_powers};
