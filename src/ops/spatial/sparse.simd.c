#include "ops/spatial/cpu.h"

#include "base/memory.h"
#include "simd/vector.h"

/* Vectors of instants whose sums do not wait for each other, and share each weight. */
#define AT_ONCE 8

/* Sums go in blocks of this many, which keeps their error small. */
#define SUM_BLOCK 256

typedef struct terms {
    const real *x, *values;
    const uint32_t *channels;
    int64_t count, pitch;
} terms;

/* `count` vectors from instant t on; a single one may have fewer `lanes`. */
INLINE void sum_block(const terms *row, sgm_range places, int64_t t, int count, int64_t lanes,
                      vector *sums)
{
    UNROLL
    for (int k = 0; k < count; k++)
        sums[k] = splat(0);
    for (int64_t i = places.begin; i < places.end; i++) {
        const real *x = row->x + row->channels[i] * row->pitch + t;
        const vector weight = splat(row->values[i]);
        UNROLL
        for (int k = 0; k < count; k++)
            sums[k] += weight * (lanes == LANES ? load(x + k * LANES) : load_first(x, lanes));
    }
}

INLINE void sum_row(const terms *row, int64_t t, int count, int64_t lanes, vector *totals)
{
    sum_block(row, (sgm_range){0, sgm_min(row->count, SUM_BLOCK)}, t, count, lanes, totals);
    for (int64_t first = SUM_BLOCK; first < row->count; first += SUM_BLOCK) {
        vector sums[AT_ONCE];
        sum_block(row, (sgm_range){first, sgm_min(first + SUM_BLOCK, row->count)}, t, count, lanes,
                  sums);
        UNROLL
        for (int k = 0; k < count; k++)
            totals[k] += sums[k];
    }
}

/* As many whole runs of `count` vectors as there are from instant t on. Returns where they end. */
INLINE int64_t fill_vectors(const terms *row, int64_t t, int64_t samples, int count, real *y)
{
    for (; t + count * LANES <= samples; t += count * LANES) {
        vector sums[AT_ONCE];
        sum_row(row, t, count, LANES, sums);
        UNROLL
        for (int k = 0; k < count; k++)
            store(y + t + k * LANES, sums[k]);
    }
    return t;
}

static void fill_row(const terms *row, int64_t samples, real *y)
{
    int64_t t = fill_vectors(row, 0, samples, AT_ONCE, y);
    for (t = fill_vectors(row, t, samples, AT_ONCE / 2, y); t < samples; t += LANES) {
        vector sum;
        sum_row(row, t, 1, sgm_min(samples - t, LANES), &sum);
        store_before(y, t, samples, sum);
    }
}

/* By way of a copy, since only whole cache lines are worth streaming, and the sums are faster where
 * the input's lines begin. */
static void stream_row(const terms *row, int64_t samples, real *y)
{
    _Alignas(SGM_ALIGNMENT) real sums[SGM_MOST_SPARSE_ROW_BYTES / sizeof(real)];
    if (samples <= 0)
        return;
    fill_row(row, samples, sums);
    const int64_t line = SGM_ALIGNMENT / sizeof(real);
    const int64_t first = sgm_min((int64_t)(-(uintptr_t)y % SGM_ALIGNMENT / sizeof(real)), samples);
    const int64_t end = samples - (samples - first) % line;
    for (int64_t t = 0; t < first; t += LANES)
        store_before(y, t, first, load_before(sums, t, first));
    for (int64_t t = first; t < end; t += LANES)
        store_streaming(y + t, load(sums + t));
    for (int64_t t = end; t < samples; t += LANES)
        store_before(y, t, samples, load_before(sums, t, samples));
}

static void multiply(const sgm_sparse_run *run, sgm_range rows)
{
    const real *x = sgm_view_at(&run->x, 0, 0);
    real *y = sgm_view_at(&run->y, 0, 0);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const int64_t start = run->starts[row];
        const terms own = {x, (const real *)run->values + start, run->channels + start,
                           run->starts[row + 1] - start, run->x.row_stride};
        (run->streaming ? stream_row : fill_row)(&own, run->y.samples, y + row * run->y.row_stride);
    }
    if (run->streaming)
        finish_streaming();
}

static bool is_finite(const sgm_view *row)
{
    const real *values = sgm_view_at(row, 0, 0);
    bool all = true;
    for (int64_t t = 0; t < row->samples; t++)
        all &= isfinite(values[t * row->sample_stride]) != 0;
    return all;
}

SGM_KERNELS(sgm_sparse_kernels) = {multiply, is_finite};
