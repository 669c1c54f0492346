/* A polyphase filter in vector registers. A vector is a block of outputs; each sample is spread
 * over its lanes, and multiplied by a row of the block's band. Where such bands would not stay in
 * the cache, each output is a dot product instead. */
#include "ops/resample/cpu.h"
#include "simd/vector.h"

#define STREAMS SGM_BAND_STREAMS

/* A dot product waits for two loads a multiply-add, so these are enough to hide its latency. */
#define DOT_SUMS 4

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

/* A band is summed in turns of this many rows, which keeps float32 accurate. A little memory is
 * fetched before each turn, whose arithmetic hides the wait. */
#define ROWS_A_TURN 256

#define LINE_BYTES 64

/* Walks the cache lines of a view, whose runs of adjacent elements lie `step` bytes apart. */
typedef struct fetcher {
    const char *run;
    int64_t step, runs_left, run_bytes;
    int64_t at; /* within the run */
    int64_t lines_a_turn;
} fetcher;

static fetcher fetcher_of(const sgm_view *view, int64_t turns)
{
    if (view->rows == 0 || view->samples == 0)
        return (fetcher){0};
    const sgm_view runs = view->sample_stride == 1 ? *view : sgm_view_transposed(view);
    const int64_t gap = (runs.row_stride - runs.samples) * (int64_t)sizeof(real);
    const bool has_gaps = gap < 0 || gap >= LINE_BYTES; /* smaller ones skip no line */
    fetcher walk = {
        .run = sgm_view_at(view, 0, 0),
        .step = runs.row_stride * (int64_t)sizeof(real),
        .runs_left = has_gaps ? runs.rows : 1,
        .run_bytes =
            (has_gaps ? runs.samples : runs.rows * runs.row_stride) * (int64_t)sizeof(real),
    };
    walk.lines_a_turn =
        sgm_divide_up(walk.runs_left * sgm_divide_up(walk.run_bytes, LINE_BYTES), turns);
    return walk;
}

INLINE void fetch_some(fetcher *walk)
{
    for (int64_t left = walk->lines_a_turn * LINE_BYTES; left > 0 && walk->runs_left > 0;) {
        const int64_t end = sgm_min(walk->at + left, walk->run_bytes);
        for (; walk->at < end; walk->at += LINE_BYTES, left -= LINE_BYTES)
            prefetch(walk->run, walk->at);
        if (walk->at >= walk->run_bytes) {
            walk->at = 0;
            walk->run += --walk->runs_left > 0 ? walk->step : 0;
        }
    }
}

typedef struct streams {
    const real *x[STREAMS];
    real *y[STREAMS];
    int count;
} streams;

/* What all of a tile's blocks add to. */
typedef struct progress {
    fetcher fetchers[2];
    vector total; /* of the results */
} progress;

/* Returns the total of its sums. Inlined, it loses the registers for its addresses. */
__attribute__((noinline)) static vector apply_rows(const streams *some, const real *band,
                                                   sgm_range rows)
{
    vector sums[STREAMS];
    UNROLL
    for (int s = 0; s < STREAMS; s++)
        sums[s] = splat(0);
    const real *row = band + rows.begin * LANES;
    for (int64_t i = rows.begin; i < rows.end; i++, row += LANES) {
        const vector weights = in_register(load(row));
        UNROLL
        for (int s = 0; s < STREAMS; s++)
            sums[s] += weights * some->x[s][i];
    }
    UNROLL
    for (int s = 0; s < STREAMS; s++) {
        if (rows.begin == 0)
            store(some->y[s], sums[s]);
        else if (s < some->count)
            store(some->y[s], load(some->y[s]) + sums[s]);
    }
    UNROLL
    for (int half = STREAMS / 2; half > 0; half /= 2) {
        UNROLL
        for (int s = 0; s < half; s++)
            sums[s] += sums[s + half];
    }
    return sums[0];
}

/* The last stream stands in for those that are missing. */
static void apply_band(streams *some, const real *band, int64_t length, progress *so_far)
{
    for (int s = some->count; s < STREAMS; s++) {
        some->x[s] = some->x[s - 1];
        some->y[s] = some->y[s - 1];
    }
    for (int64_t row = 0; row < length; row += ROWS_A_TURN) {
        fetch_some(&so_far->fetchers[0]);
        fetch_some(&so_far->fetchers[1]);
        so_far->total +=
            apply_rows(some, band, (sgm_range){row, sgm_min(row + ROWS_A_TURN, length)});
    }
}

/* One block, in every channel and in each period that wants it. */
static void apply_block(const sgm_polyphase_tile *tile, int64_t block, sgm_range periods,
                        progress *so_far)
{
    const sgm_bands bands = *tile->bands;
    const real *band = (const real *)tile->weights + block * bands.length * LANES;
    const int64_t start = (int64_t)(tile->starts[block] - tile->starts[tile->blocks.begin]);
    const int64_t output = block * LANES - tile->first_output;
    const real *samples = (const real *)tile->x.data + tile->x.offset;
    real *results = (real *)tile->y.data + tile->y.offset;
    streams some;
    int count = 0;
    for (int64_t row = 0; row < tile->y.rows; row++) {
        const real *x = samples + row * tile->x.row_stride;
        real *y = results + row * tile->y.row_stride;
        for (int64_t period = periods.begin; period < periods.end; period++) {
            some.x[count] = x + (start + period * bands.period_samples);
            some.y[count] = y + (output + period * bands.period);
            if (++count == STREAMS || (row == tile->y.rows - 1 && period == periods.end - 1)) {
                some.count = count;
                apply_band(&some, band, bands.length, so_far);
                count = 0;
            }
        }
    }
}

static real sum_of_lanes(vector value)
{
    UNROLL
    for (int half = LANES / 2; half > 0; half /= 2)
        value += permute(value, lane_numbers() ^ half);
    return value[0];
}

/* A period's last block may spill into the next period, so it goes before the first. */
static bool multiply(const sgm_polyphase_tile *tile)
{
    const int64_t turns = sgm_divide_up(tile->y.rows * sgm_range_size(tile->blocks), STREAMS) *
                          sgm_divide_up(tile->bands->length, ROWS_A_TURN);
    progress so_far = {{fetcher_of(&tile->soon[0], turns), fetcher_of(&tile->soon[1], turns)},
                       splat(0)};
    const int64_t blocks = tile->bands->blocks;
    for (int64_t block = blocks - 1; block >= 0; block--) {
        const sgm_range periods = {block < tile->blocks.begin,
                                   (tile->blocks.end - block + blocks - 1) / blocks};
        apply_block(tile, block, periods, &so_far);
    }
    return isnan(sum_of_lanes(so_far.total));
}

/* Each of its running sums takes a turn's rows at a time. */
static real dot_product(const real *weights, const real *x, int64_t length)
{
    const int64_t step = DOT_SUMS * LANES;
    vector total = splat(0);
    int64_t i = 0;
    while (i + step <= length) {
        vector sums[DOT_SUMS] = {0};
        for (const int64_t end = sgm_min(i + ROWS_A_TURN * step, length); i + step <= end;
             i += step) {
            UNROLL
            for (int s = 0; s < DOT_SUMS; s++)
                sums[s] += load(weights + i + s * LANES) * load(x + i + s * LANES);
        }
        UNROLL
        for (int s = 1; s < DOT_SUMS; s++)
            sums[0] += sums[s];
        total += sums[0];
    }
    for (; i < length; i += LANES)
        total += load_before(weights, i, length) * load_before(x, i, length);
    return sum_of_lanes(total);
}

static bool dot(const sgm_polyphase_tile *tile)
{
    const sgm_bands *bands = tile->bands;
    real total = 0;
    for (int64_t row = 0; row < tile->y.rows; row++) {
        const real *x = sgm_view_at(&tile->x, row, 0);
        real *y = sgm_view_at(&tile->y, row, 0);
        int64_t block = tile->blocks.begin;
        int64_t shift = -(int64_t)tile->starts[block];
        for (int64_t j = 0; j < tile->y.samples; j++) {
            y[j] = dot_product((const real *)tile->weights + block * bands->length,
                               x + (shift + (int64_t)tile->starts[block]), bands->length);
            total += y[j];
            if (++block == bands->blocks) {
                block = 0;
                shift += bands->period_samples;
            }
        }
    }
    return isnan(total);
}

SGM_KERNELS(sgm_polyphase_kernels) = {LANES, sum, multiply, dot};
