/* A FIR in vector registers. A column of accumulators holds outputs that lie one `step` apart in
 * memory. Taps that lie one step apart then multiply the same loaded vectors, so each load feeds
 * several multiply-adds; unaligned loads are what limits the plain form. For one channel a step is
 * one vector; for interleaved channels it is one or a few instants. */
#include "ops/fir/cpu.h"
#include "simd/vector.h"

/* Accumulators, and taps in use at once: together they nearly fill the registers. */
#if VECTOR_REGISTERS == 32
#define TALL 16
#define TAPS_AT_ONCE 8
#elif HAS_FMA
#define TALL 10
#define TAPS_AT_ONCE 4
#else
#define TALL 8
#define TAPS_AT_ONCE 4
#endif

/* Accumulators for short runs and the ends of long ones. */
#define SHORT 4

/* Far enough to hide the memory's latency at its full speed. */
#define PREFETCH_BYTES 4096

typedef struct geometry {
    int64_t instants;       /* in a step */
    int64_t x_step, y_step; /* in elements */
    int64_t x_stride;
    int64_t width; /* the elements of a step that are outputs */
} geometry;

static int64_t instants_a_step(const sgm_fir_run *run)
{
    if (run->x_stride == run->channels && run->y_stride == run->channels)
        return instants_to_fill_vectors(run->channels);
    return run->channels >= LANES ? 1 : 0;
}

static int64_t least_outputs(const sgm_fir_run *run)
{
    return SHORT * instants_a_step(run);
}

INLINE void apply_taps(vector *sums, int height, const real *x, const real *weights, int count,
                       geometry shape)
{
    vector taps[TAPS_AT_ONCE];
    UNROLL
    for (int i = 0; i < count; i++)
        taps[i] = splat(weights[i * shape.instants]);
    UNROLL
    for (int j = 0; j < height + count - 1; j++) {
        const vector value = count > 1 ? in_register(load(x)) : load(x);
        x += shape.x_step;
        UNROLL
        for (int i = 0; i < count; i++)
            if (j - i >= 0 && j - i < height)
                sums[j - i] += taps[i] * value;
    }
}

/* Applies `count` taps that lie a step apart. No tap is ever padded: a zero would spread a NaN. */
INLINE void apply_phase(vector *sums, int height, const real *x, const real *weights, int64_t count,
                        geometry shape)
{
    for (; count >= TAPS_AT_ONCE; count -= TAPS_AT_ONCE) {
        apply_taps(sums, height, x, weights, TAPS_AT_ONCE, shape);
        x += TAPS_AT_ONCE * shape.x_step;
        weights += TAPS_AT_ONCE * shape.instants;
    }
    UNROLL
    for (int some = TAPS_AT_ONCE / 2; some > 0; some /= 2) {
        if (count & some) {
            apply_taps(sums, height, x, weights, some, shape);
            x += some * shape.x_step;
            weights += some * shape.instants;
        }
    }
}

INLINE void filter_column(const sgm_fir_run *run, const real *x, real *y, int height,
                          geometry shape)
{
    vector sums[TALL];
    UNROLL
    for (int r = 0; r < height; r++)
        sums[r] = splat(0);
    const int64_t whole = run->taps / shape.instants;
    const int64_t longer = run->taps % shape.instants;
    const int64_t phases = sgm_min(run->taps, shape.instants);
    const real *weights = run->weights;
    for (int64_t phase = 0; phase < phases; phase++)
        apply_phase(sums, height, x + phase * shape.x_stride, weights + phase,
                    whole + (phase < longer), shape);

    if (run->streaming && (uintptr_t)y % VECTOR_BYTES == 0 && shape.y_step % LANES == 0) {
        UNROLL
        for (int r = 0; r < height; r++)
            store_streaming(y + r * shape.y_step, sums[r]);
    } else {
        UNROLL
        for (int r = 0; r < height; r++)
            store(y + r * shape.y_step, sums[r]);
    }
}

/* `height` steps from output `first` on. The last column may overlap the one before. */
INLINE void filter_block(const sgm_fir_run *run, int64_t first, int height, geometry shape)
{
    const real *x = (const real *)run->x + first * shape.x_stride;
    real *y = (real *)run->y + first * run->y_stride;
    int64_t ahead = (run->taps - 1) * shape.x_stride * (int64_t)sizeof(real) +
                    sgm_max(height * shape.x_step * (int64_t)sizeof(real), PREFETCH_BYTES);
    for (int64_t column = 0; column < shape.width; column += LANES) {
        UNROLL
        for (int64_t line = 0; line < height * VECTOR_BYTES; line += 64)
            prefetch(x, ahead + line);
        ahead += (int64_t)height * VECTOR_BYTES;
        const int64_t at = sgm_min(column, shape.width - LANES);
        filter_column(run, x + at, y + at, height, shape);
    }
}

/* Blocks may overlap too; an output is then written twice. */
INLINE void filter_blocks(const sgm_fir_run *run, int64_t first, geometry shape)
{
    const int64_t tall = TALL * shape.instants;
    const int64_t small = SHORT * shape.instants;
    for (int64_t t = 0; t < run->outputs;) {
        if (run->blocked && t >= first && t + tall <= run->outputs) {
            filter_block(run, t, TALL, shape);
            t += tall;
        } else {
            filter_block(run, sgm_min(t, run->outputs - small), SHORT, shape);
            t = t < first ? first : t + small;
        }
    }
}

static void filter_one_channel(const sgm_fir_run *run)
{
    /* After the first block, stores are aligned. */
    const int64_t misaligned = (int64_t)((uintptr_t)run->y % VECTOR_BYTES / sizeof(real));
    filter_blocks(run, misaligned ? SHORT * LANES - misaligned : 0,
                  (geometry){LANES, LANES, LANES, 1, LANES});
}

static void filter_interleaved(const sgm_fir_run *run)
{
    const int64_t instants = instants_a_step(run);
    filter_blocks(run, 0,
                  (geometry){instants, instants * run->x_stride, instants * run->y_stride,
                             run->x_stride, instants * run->channels});
}

static void filter(const sgm_fir_run *run)
{
    /* A copy, which the compiler can tell that no store changes. */
    const sgm_fir_run own = *run;
    if (own.channels == 1)
        filter_one_channel(&own);
    else
        filter_interleaved(&own);
    if (own.streaming)
        finish_streaming();
}

SGM_KERNELS(sgm_fir_kernels) = {LANES, least_outputs, filter};
