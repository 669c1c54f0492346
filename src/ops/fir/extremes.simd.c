/* What lets an FFT filter signals that hold values which are huge, or not finite. */
#include "ops/fir/cpu.h"
#include "simd/vector.h"

/* A convolution's sums stay well within 2^56 times its largest input. */
#if SGM_REAL_BITS == 32
#define HUGE_FROM 0x1p72F
#else
#define HUGE_FROM 0x1p968
#endif
#define SHRINK 0x1p-64F

static bool are_ordinary(const void *values, int64_t count)
{
    vector_mask all = first_lanes(LANES);
    for (int64_t at = 0; at < count; at += LANES)
        all &= absolute(load_before(values, at, count)) < HUGE_FROM;
    for (int i = 0; i < LANES; i++)
        if (!all[i])
            return false;
    return true;
}

static bool tame(const void *values, int64_t count, void *tamed)
{
    for (int64_t at = 0; at < count; at += LANES) {
        const vector value = load_before(values, at, count);
        store_before(tamed, at, count, choose(absolute(value) < INFINITY, value, splat(0)));
    }
    if (are_ordinary(tamed, count))
        return false;
    for (int64_t at = 0; at < count; at++)
        ((real *)tamed)[at] *= SHRINK;
    return true;
}

static void restore(const sgm_fir_run *run, bool shrunk)
{
    const real *x = run->x;
    const real *weights = run->weights;
    real *y = run->y;
    for (int64_t t = 0; shrunk && t < run->outputs; t++)
        y[t] /= SHRINK;
    /* Nothing changes a NaN, so passing over those keeps a long gap from costing taps^2. */
    int64_t first = 0;
    for (int64_t at = 0; at < run->outputs + run->taps - 1; at++) {
        if (isfinite(x[at]))
            continue;
        const int64_t end = sgm_min(at + 1, run->outputs);
        first = sgm_max(first, at - run->taps + 1);
        for (int64_t t = first; t < end; t++)
            y[t] += weights[at - t] * x[at];
        while (first < end && isnan(y[first]))
            first++;
    }
}

SGM_KERNELS(sgm_extreme_kernels) = {tame, restore};
