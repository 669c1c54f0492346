#include "ops/reference/cpu.h"

#include "base/memory.h"
#include "simd/sort.h"

/* Vectors that are sorted at once. Two such blocks are merged in 16 registers. */
#define BLOCK (SGM_REFERENCE_GRAIN / 2)

/* Sums go in blocks of this many, which keeps their error small. */
#define SUM_BLOCK 64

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

static vector mean(const column *from)
{
    vector total = {0};
    for (int64_t first = 0; first < from->count; first += SUM_BLOCK) {
        vector sum = {0};
        for (int64_t i = first; i < sgm_min(first + SUM_BLOCK, from->count); i++)
            sum += member(from, i);
        total += sum;
    }
    return total / (real)from->count;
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

INLINE vector median_of(const column *from, vector lower, vector upper, vector sizes)
{
    return choose(is_nan(sizes), sizes, from->count % 2 ? lower : (lower + upper) / 2);
}

INLINE vector median_in_registers(const column *from, int room)
{
    vector values[4 * BLOCK];
    const vector sizes = load_sorted(from, 0, room, values);
    return median_of(from, values[room / 2 - 1], values[room / 2], sizes);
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
    return median_of(from, lower, upper, sizes);
}

static vector median(const column *from, vector *work)
{
    switch (sgm_divide_up(from->count, 4)) {
    case 1:
        return median_in_registers(from, 4);
    case 2:
        return median_in_registers(from, 8);
    case 3:
        return median_in_registers(from, 12);
    case 4:
        return median_in_registers(from, 16);
    case 5:
    case 6:
        return median_in_registers(from, 24);
    default:
        return median_by_blocks(from, work);
    }
}

static void subtract_row(const sgm_reference_run *run, int64_t row)
{
    const real *x = (const real *)run->x.data + row * run->x.row_stride;
    const real *references = run->references;
    real *y = (real *)run->y.data + run->y.offset + row * run->y.row_stride;
    const int64_t samples = run->y.samples;
    int64_t t = 0;
    if (run->streaming && (uintptr_t)y % SGM_ALIGNMENT == 0)
        for (; t + LANES <= samples; t += LANES)
            store_streaming(y + t, load(x + t) - load(references + t));
    for (; t < samples; t += LANES) {
        prefetch(y + t, ROWS_AHEAD * run->y.row_stride * (int64_t)sizeof(real));
        store_before(y, t, samples, load(x + t) - load(references + t));
    }
}

static void subtract(const sgm_reference_run *run)
{
    const sgm_reference *reference = run->reference;
    for (int64_t index = 0; index < reference->sets; index++) {
        const sgm_reference_set set = sgm_reference_set_at(reference, index);
        column from = {run->x.data, reference->table + set.members_at, run->x.row_stride,
                       set.members};
        for (int64_t t = 0; t < run->x.samples; t += LANES, from.x += LANES)
            store((real *)run->references + t,
                  reference->median ? median(&from, run->work) : mean(&from));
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
