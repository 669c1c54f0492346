#include "ops/reference/cpu.h"

#include "base/memory.h"
#include "simd/sort.h"

/* Vectors that are sorted at once. Two such blocks are merged in 16 registers. */
#define BLOCK (SGM_REFERENCE_GRAIN / 2)

/* Small sets are sorted whole, by code for every fourth size. */
#define MOST_IN_REGISTERS 20
#define FILLED 3

/* Sums go in blocks of this many, which keeps their error small. */
#define SUM_BLOCK 64
#define MEANS_AT_ONCE 4

/* The processor does not foresee the step from one row to the next. */
#define ROWS_AHEAD 4

/* A set's members, at one vector of instants. */
typedef struct column {
    const real *x;
    const uint32_t *rows;
    int64_t pitch, count;
} column;

INLINE vector member(const column *from, int64_t index)
{
    return load(from->x + from->rows[index] * from->pitch);
}

/* Of `count` vectors of instants, whose sums do not wait for each other. */
INLINE void find_some_means(const column *from, int count, real *means)
{
    vector totals[MEANS_AT_ONCE] = {0};
    for (int64_t first = 0; first < from->count; first += SUM_BLOCK) {
        vector sums[MEANS_AT_ONCE] = {0};
        for (int64_t i = first; i < sgm_min(first + SUM_BLOCK, from->count); i++) {
            UNROLL
            for (int k = 0; k < count; k++)
                sums[k] += load(from->x + from->rows[i] * from->pitch + k * LANES);
        }
        UNROLL
        for (int k = 0; k < count; k++)
            totals[k] += sums[k];
    }
    UNROLL
    for (int k = 0; k < count; k++)
        store(means + k * LANES, totals[k] / (real)from->count);
}

static void find_means(column from, int64_t samples, real *means)
{
    const int64_t stride = MEANS_AT_ONCE * LANES;
    int64_t t = 0;
    for (; t + stride <= samples; t += stride, from.x += stride)
        find_some_means(&from, MEANS_AT_ONCE, means + t);
    for (; t < samples; t += LANES, from.x += LANES)
        find_some_means(&from, 1, means + t);
}

/* Returns the sum of their sizes, which is NaN just if one of them is. */
INLINE vector load_sorted(const column *from, int64_t first, int count, vector *values)
{
    vector sizes = {0};
    UNROLL
    for (int i = 0; i < count; i++) {
        values[i] = first + i < from->count ? member(from, first + i) : filler(i);
        sizes += absolute(values[i]);
    }
    sort_vectors(values, count);
    return sizes;
}

INLINE vector median_of(int64_t count, vector lower, vector upper, vector sizes)
{
    return choose(is_nan(sizes), sizes, count % 2 ? lower : (lower + upper) / 2);
}

/* For a set that leaves at most FILLED of its `room` to be filled up. */
INLINE void medians_in_registers(column from, int room, int64_t samples, real *medians)
{
    const real *rows[MOST_IN_REGISTERS];
    UNROLL
    for (int i = 0; i < room; i++)
        rows[i] = from.x + from.rows[sgm_min(i, from.count - 1)] * from.pitch;
    for (int64_t t = 0; t < samples; t += LANES) {
        vector values[MOST_IN_REGISTERS];
        vector sizes = {0};
        UNROLL
        for (int i = 0; i < room; i++) {
            values[i] = i < room - FILLED || i < from.count ? load(rows[i] + t) : filler(i);
            sizes += absolute(values[i]);
        }
        sort_vectors(values, room);
        store(medians + t, median_of(from.count, values[room / 2 - 1], values[room / 2], sizes));
    }
}

/* Leaves the lesser half of two sorted blocks in the first, and the greater in the second. */
INLINE void order_blocks(vector *low, vector *high)
{
    vector values[2 * BLOCK];
    UNROLL
    for (int64_t i = 0; i < BLOCK; i++) {
        values[2 * i] = low[i];
        values[2 * i + 1] = high[i];
    }
    merge_interleaved(values, 2 * BLOCK, 1);
    UNROLL
    for (int i = 0; i < BLOCK; i++) {
        low[i] = values[i];
        high[i] = values[BLOCK + i];
    }
}

/* A network that sorts values also sorts sorted blocks. This is sort_vectors(), of any length. */
static void sort_blocks(vector *values, int64_t blocks)
{
    const int64_t top = ((int64_t)1 << sgm_log2_up(blocks)) / 2;
    for (int64_t bit = top; bit > 0; bit /= 2) {
        for (int64_t span = 2 * top; span > bit; span /= 2) {
            const bool is_first = span > top;
            const int64_t distance = is_first ? bit : span - bit;
            /* Steps through the places that have the bit clear at first, and later set. */
            for (int64_t i = 0; i + (is_first ? bit : span) < blocks; i = ((i | bit) + 1) & ~bit) {
                vector *low = values + (is_first ? i : i + bit) * BLOCK;
                order_blocks(low, low + distance * BLOCK);
            }
        }
    }
}

/* Sorts two halves. Laid against each other, one of them backwards, each pair then has one value of
 * the lesser half of all and one of the greater. */
static vector median_by_blocks(const column *from, vector *work)
{
    const int64_t room = sgm_round_up(from->count, SGM_REFERENCE_GRAIN);
    vector sizes = {0};
    for (int64_t first = 0; first < room; first += BLOCK) {
        vector values[BLOCK];
        sizes += load_sorted(from, first, BLOCK, values);
        UNROLL
        for (int i = 0; i < BLOCK; i++)
            work[first + i] = values[i];
    }
    sort_blocks(work, room / 2 / BLOCK);
    sort_blocks(work + room / 2, room / 2 / BLOCK);
    vector lower = splat(-INFINITY);
    vector upper = splat(INFINITY);
    for (int64_t i = 0; i < room / 2; i++) {
        lower = greater(lower, lesser(work[i], work[room - 1 - i]));
        upper = lesser(upper, greater(work[i], work[room - 1 - i]));
    }
    return median_of(from->count, lower, upper, sizes);
}

static void find_medians(column from, int64_t samples, real *medians, vector *work)
{
    switch (sgm_round_up(from.count, FILLED + 1)) {
    case 4:
        medians_in_registers(from, 4, samples, medians);
        break;
    case 8:
        medians_in_registers(from, 8, samples, medians);
        break;
    case 12:
        medians_in_registers(from, 12, samples, medians);
        break;
    case 16:
        medians_in_registers(from, 16, samples, medians);
        break;
    case MOST_IN_REGISTERS:
        medians_in_registers(from, MOST_IN_REGISTERS, samples, medians);
        break;
    default:
        for (int64_t t = 0; t < samples; t += LANES, from.x += LANES)
            store(medians + t, median_by_blocks(&from, work));
    }
}

INLINE void subtract_cached(const real *x, const real *references, sgm_range instants, real *y,
                            int64_t ahead_bytes, const real *soon)
{
    for (int64_t t = instants.begin; t < instants.end; t += LANES) {
        prefetch(y + t, ahead_bytes);
        prefetch_far(soon, t * (int64_t)sizeof(real));
        store_before(y, t, instants.end, load(x + t) - load(references + t));
    }
}

/* Only whole cache lines are worth streaming. */
static void subtract_row(const sgm_reference_run *run, int64_t row)
{
    const real *x = (const real *)run->x.data + row * run->x.row_stride;
    const real *references = run->references;
    real *y = (real *)run->y.data + run->y.offset + row * run->y.row_stride;
    const int64_t samples = run->y.samples;
    const int64_t line = SGM_ALIGNMENT / sizeof(real);
    const int64_t ahead = ROWS_AHEAD * run->y.row_stride * (int64_t)sizeof(real);
    const real *soon = (const real *)run->soon + row * run->soon_stride;
    sgm_range lines = {samples, samples};
    if (run->streaming) {
        lines.begin = sgm_min((int64_t)(-(uintptr_t)y % SGM_ALIGNMENT / sizeof(real)), samples);
        lines.end = samples - (samples - lines.begin) % line;
    }
    subtract_cached(x, references, (sgm_range){0, lines.begin}, y, ahead, soon);
    for (int64_t t = lines.begin; t < lines.end; t += LANES) {
        prefetch_far(soon, t * (int64_t)sizeof(real));
        store_streaming(y + t, load(x + t) - load(references + t));
    }
    subtract_cached(x, references, (sgm_range){lines.end, samples}, y, ahead, soon);
}

static void subtract(const sgm_reference_run *run)
{
    const sgm_reference *reference = run->reference;
    for (int64_t index = 0; index < reference->sets; index++) {
        const sgm_reference_set set = sgm_reference_set_at(reference, index);
        const column from = {run->x.data, reference->table + set.members_at, run->x.row_stride,
                             set.members};
        if (reference->median)
            find_medians(from, run->x.samples, run->references, run->work);
        else
            find_means(from, run->x.samples, run->references);
        for (int64_t i = 0; i < set.targets; i++)
            subtract_row(run, reference->table[set.targets_at + i]);
    }
    for (int64_t i = 0; i < reference->copied; i++) {
        const int64_t row = reference->table[reference->copied_at + i];
        memcpy(sgm_view_at(&run->y, row, 0), sgm_view_at(&run->x, row, 0),
               (size_t)run->y.samples * sizeof(real));
    }
    if (run->streaming)
        finish_streaming();
}

static void gather(const sgm_view *from, const sgm_view *to)
{
    const real *x = sgm_view_at(from, 0, 0);
    real *y = to->data;
    const int64_t samples = from->samples;
    const int64_t ahead = ROWS_AHEAD * from->row_stride * (int64_t)sizeof(real);
    for (int64_t row = 0; row < from->rows; row++) {
        const real *source = x + row * from->row_stride;
        real *target = y + row * to->row_stride;
        for (int64_t t = 0; t < samples; t += LANES) {
            prefetch(source + t, ahead);
            store(target + t, load_before(source, t, samples));
        }
    }
}

SGM_KERNELS(sgm_reference_kernels) = {gather, subtract};
