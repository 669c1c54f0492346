/* A polyphase filter in vector registers. A vector is a block of outputs; each sample is spread
 * over its lanes, and multiplied by a row of the block's band. */
#include "ops/fir/fir.h"
#include "ops/resample/cpu.h"
#include "simd/vector.h"

#define STREAMS SGM_BAND_STREAMS

/* Nothing changes a NaN, so the sum stops at one. */
static real sum_one(const sgm_polyphase_tile *tile, const real *x, int64_t output)
{
    const sgm_polyphase *filter = tile->filter;
    const sgm_range touched = sgm_touched(filter, output);
    const int64_t place = output * filter->reach.down + filter->centre;
    double sum = 0;
    for (int64_t k = touched.begin; k < touched.end && !isnan(sum); k++)
        sum += filter->taps[place - k * filter->reach.up] * x[k - tile->first_sample];
    return (real)sum;
}

static void sum(const sgm_polyphase_tile *tile, bool only_nan)
{
    for (int64_t row = 0; row < tile->y.rows; row++) {
        const real *x = sgm_view_at(&tile->x, row, 0);
        real *y = sgm_view_at(&tile->y, row, 0);
        for (int64_t j = tile->outputs.begin; j < tile->outputs.end; j++)
            if (!only_nan || isnan(y[j - tile->first_output]))
                y[j - tile->first_output] = sum_one(tile, x, j);
    }
}

typedef struct streams {
    const real *x[STREAMS];
    real *y[STREAMS];
    int count;
} streams;

/* Returns the total of the results. */
static vector apply_band(const streams *some, const real *band, int64_t length)
{
    /* The last stream stands in for those that are missing. */
    const real *x[STREAMS];
    UNROLL
    for (int s = 0; s < STREAMS; s++)
        x[s] = some->x[sgm_min(s, some->count - 1)];
    vector total = splat(0);
    for (int64_t first = 0; first < length; first += SGM_FIR_BLOCK_TAPS) {
        vector sums[STREAMS];
        UNROLL
        for (int s = 0; s < STREAMS; s++)
            sums[s] = splat(0);
        const int64_t end = sgm_min(first + SGM_FIR_BLOCK_TAPS, length);
        for (int64_t i = first; i < end; i++) {
            const vector weights = in_register(load(band + i * LANES));
            UNROLL
            for (int s = 0; s < STREAMS; s++)
                sums[s] += weights * x[s][i];
        }
        UNROLL
        for (int s = 0; s < STREAMS; s++) {
            if (s < some->count)
                store(some->y[s], first > 0 ? load(some->y[s]) + sums[s] : sums[s]);
            total += sums[s];
        }
    }
    return total;
}

/* One block, in every channel and in each period that wants it. */
static vector apply_block(const sgm_polyphase_tile *tile, int64_t block, sgm_range periods)
{
    const sgm_bands *bands = tile->bands;
    const real *band = (const real *)tile->weights + block * bands->length * LANES;
    const int64_t start =
        (int64_t)tile->starts[block] + sgm_touched(tile->filter, 0).begin - tile->first_sample;
    const int64_t output = block * LANES - tile->first_output;
    vector total = splat(0);
    streams some;
    some.count = 0;
    for (int64_t row = 0; row < tile->y.rows; row++) {
        const real *x = (const real *)tile->x.data + row * tile->x.row_stride;
        real *y = (real *)tile->y.data + row * tile->y.row_stride;
        for (int64_t period = periods.begin; period < periods.end; period++) {
            some.x[some.count] = x + (start + period * bands->period_samples);
            some.y[some.count] = y + (output + period * bands->period);
            if (++some.count == STREAMS) {
                total += apply_band(&some, band, bands->length);
                some.count = 0;
            }
        }
    }
    return some.count > 0 ? total + apply_band(&some, band, bands->length) : total;
}

/* A period's last block may spill into the next period, so it goes before the first. */
static bool multiply(const sgm_polyphase_tile *tile)
{
    const int64_t blocks = tile->bands->blocks;
    vector total = splat(0);
    for (int64_t block = blocks - 1; block >= 0; block--) {
        const sgm_range periods = {block < tile->blocks.begin,
                                   (tile->blocks.end - block + blocks - 1) / blocks};
        if (periods.begin < periods.end)
            total += apply_block(tile, block, periods);
    }
    bool has_nan = false;
    for (int lane = 0; lane < LANES; lane++)
        has_nan |= isnan(total[lane]) != 0;
    return has_nan;
}

SGM_KERNELS(sgm_polyphase_kernels) = {LANES, sum, multiply};
