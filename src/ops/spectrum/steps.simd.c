/* The steps around a transform, as plain loops that the compiler turns into vectors. Long sums are
 * in float64. */
#include "base/memory.h"
#include "ops/spectrum/cpu.h"
#include "simd/vector.h"

/* Values that are summed at once, on the stack and within the first cache. */
#define STRIP 512

static void sum_strip(const sgm_sum_job *job, int64_t row, int64_t sample, int64_t column,
                      int64_t count)
{
    double sums[STRIP];
    memset(sums, 0, (size_t)count * sizeof *sums);
    const int64_t end = sgm_min((sample + 1) * SGM_TERMS_A_SUM, job->from.samples);
    for (int64_t term = sample * SGM_TERMS_A_SUM; term < end; term++) {
        const real *from = (const real *)sgm_view_at(&job->from, row, term) + column;
        for (int64_t i = 0; i < count; i++)
            sums[i] += from[i];
    }
    real *to = (real *)sgm_view_at(&job->to, row, sample) + column;
    for (int64_t i = 0; i < count; i++)
        to[i] = (real)(sums[i] * job->scale);
}

static void sum(void *context, sgm_range rows, sgm_range values, void *scratch)
{
    (void)scratch;
    const sgm_sum_job *job = context;
    const int64_t width = job->to.width;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        for (int64_t at = values.begin; at < values.end;) {
            const int64_t count = sgm_min(sgm_min(values.end - at, width - at % width), STRIP);
            sum_strip(job, row, at / width, at % width, count);
            at += count;
        }
    }
}

INLINE void add_products(const real *restrict x, const real *restrict y, real *restrict to,
                         int64_t bins, int parts)
{
    for (int64_t k = 0; k < bins; k++, x += 2, y += 2, to += parts) {
        to[0] += x[0] * y[0] + x[1] * y[1];
        to[1] += x[0] * y[1] - x[1] * y[0];
        if (parts == 4) {
            to[2] += x[0] * x[0] + x[1] * x[1];
            to[3] += y[0] * y[0] + y[1] * y[1];
        }
    }
}

static void sum_products(const sgm_products_job *job, int64_t row, int64_t sample)
{
    const int64_t bins = job->x.width;
    real *to = sgm_view_at(&job->to, row, sample);
    memset(to, 0, (size_t)job->to.width * sizeof *to);
    const int64_t end = sgm_min((sample + 1) * job->terms, job->x.samples);
    for (int64_t term = sample * job->terms; term < end; term++) {
        const real *x = sgm_view_at(&job->x, row, term);
        const real *y = sgm_view_at(&job->y, row, term);
        if (job->to.width == 2 * bins)
            add_products(x, y, to, bins, 2);
        else
            add_products(x, y, to, bins, 4);
    }
    for (int64_t i = 2 * job->doubled.begin; i < 2 * sgm_min(job->doubled.end, bins); i++)
        to[i] *= 2;
}

static void products(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)scratch;
    for (int64_t row = rows.begin; row < rows.end; row++)
        for (int64_t sample = samples.begin; sample < samples.end; sample++)
            sum_products(context, row, sample);
}

static void coherence(void *context, sgm_range rows, sgm_range bins, void *scratch)
{
    (void)scratch;
    const sgm_view *views = context;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *from = sgm_view_at(&views[0], row, 0);
        real *to = sgm_view_at(&views[1], row, 0);
        for (int64_t k = bins.begin; k < bins.end; k++) {
            /* Dividing first keeps the squares in range. */
            const real *sums = from + 4 * k;
            const real value = (sums[0] / sums[2]) * (sums[0] / sums[3]) +
                               (sums[1] / sums[2]) * (sums[1] / sums[3]);
            to[k] = value > 1 ? 1 : value;
        }
    }
}

/* Moves the values below the pivot to the front, or those up to it, and counts them. It has no
 * branch on the values, which would be mispredicted half the time. */
INLINE int64_t partition(real *values, int64_t count, real pivot, bool with_equals)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const real value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += with_equals ? value <= pivot : value < pivot;
    }
    return front;
}

static real middle_of_three(const real *values, int64_t count, uint64_t *state)
{
    real some[3];
    for (int i = 0; i < 3; i++) {
        *state = *state * UINT64_C(6364136223846793005) + 1;
        some[i] = values[(int64_t)(((unsigned __int128)*state * (uint64_t)count) >> 64)];
    }
    const real low = some[0] < some[1] ? some[0] : some[1];
    const real high = some[0] < some[1] ? some[1] : some[0];
    const real bounded = some[2] < high ? some[2] : high;
    return bounded > low ? bounded : low;
}

/* Puts the value of that rank in its place, with none greater before it and none less after. The
 * pivots are picked at random, so that no trend in the signal makes it slow. */
static void place(real *values, int64_t count, int64_t rank)
{
    uint64_t state = 1;
    while (count > 1) {
        const real pivot = middle_of_three(values, count, &state);
        int64_t front = partition(values, count, pivot, false);
        if (front == 0) {
            front = partition(values, count, pivot, true);
            if (rank < front)
                return;
        }
        if (rank < front) {
            count = front;
        } else {
            values += front;
            count -= front;
            rank -= front;
        }
    }
}

static void find_middles(real *values, int64_t count, real *lower, real *upper)
{
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++)
        finite += isfinite(values[i]) != 0;
    if (finite < count) {
        *lower = *upper = NAN;
        return;
    }
    const int64_t rank = (count - 1) / 2;
    place(values, count, rank);
    real next = values[count / 2];
    for (int64_t i = rank + 1; count % 2 == 0 && i < count; i++)
        next = values[i] < next ? values[i] : next;
    *lower = values[rank];
    *upper = next;
}

static void middles(void *context, sgm_range rows, sgm_range columns, void *scratch)
{
    const sgm_middles_job *job = context;
    const int64_t count = job->from.samples;
    /* Copies that are a power of two apart would share a few lines of the cache. */
    const int64_t stride = count + SGM_ALIGNMENT / (int64_t)sizeof(real);
    real *copies = scratch;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const real *from = sgm_view_at(&job->from, row, 0);
        real *lower = sgm_view_at(&job->to, row, 0);
        real *upper = sgm_view_at(&job->to, row, 1);
        for (int64_t first = columns.begin; first < columns.end; first += job->together) {
            const int64_t together = sgm_min(job->together, columns.end - first);
            for (int64_t t = 0; t < count; t++)
                for (int64_t i = 0; i < together; i++)
                    copies[i * stride + t] = from[t * job->from.sample_stride + first + i];
            for (int64_t i = 0; i < together; i++)
                find_middles(copies + i * stride, count, &lower[first + i], &upper[first + i]);
        }
    }
}

/* The values from `begin` on, counted from the start of the first frame. */
static void overlap_strip(const sgm_overlap_job *job, int64_t row, int64_t begin, int64_t count,
                          real *results)
{
    double sums[STRIP];
    double squares[STRIP];
    memset(sums, 0, (size_t)count * sizeof *sums);
    memset(squares, 0, (size_t)count * sizeof *squares);
    const real *window = job->window;
    const int64_t size = job->frames.width;
    const int64_t end = sgm_min((begin + count - 1) / job->hop + 1, job->frames.samples);
    for (int64_t f = sgm_divide_up(sgm_max(begin - size + 1, 0), job->hop); f < end; f++) {
        const real *frame = sgm_view_at(&job->frames, row, f);
        const int64_t shift = begin - f * job->hop;
        const int64_t last = sgm_min(count, size - shift);
        for (int64_t i = sgm_max(-shift, 0); i < last; i++) {
            const double weight = window[shift + i];
            sums[i] += weight * frame[shift + i];
            squares[i] += weight * weight;
        }
    }
    for (int64_t i = 0; i < count; i++)
        results[i] = (real)sums[i] / (real)(squares[i] > SGM_LEAST_OVERLAP ? squares[i] : 1);
}

static void overlap_add(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)scratch;
    const sgm_overlap_job *job = context;
    const int64_t parts = job->to.width;
    const int64_t stride = job->to.sample_stride;
    real strip[STRIP] = {0};
    for (int64_t t = samples.begin; t < samples.end; t += STRIP / parts) {
        const int64_t count = sgm_min(STRIP / parts, samples.end - t);
        for (int64_t row = rows.begin; row < rows.end; row++) {
            real *to = sgm_view_at(&job->to, row, t);
            overlap_strip(job, row, job->first + t * parts, count * parts,
                          stride == parts ? to : strip);
            for (int64_t part = 0; stride != parts && part < parts; part++)
                for (int64_t i = 0; i < count; i++)
                    to[i * stride + part] = strip[i * parts + part];
        }
    }
}

SGM_KERNELS(sgm_spectrum_kernels) = {sum, products, coherence, middles, overlap_add};
