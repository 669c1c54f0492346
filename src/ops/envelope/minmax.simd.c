/* Minima and maxima in vectors. Taking a sample twice changes nothing, so the last vector of a run
 * overlaps the one before instead of needing a scalar tail. A range starts as [inf, -inf], and is
 * still so if it saw no value. */
#include "ops/envelope/cpu.h"
#include "simd/vector.h"

/* Two pages ahead. Nearer than that, it only disturbs the processor's own prefetching. */
#define PREFETCH_BYTES 8192

/* Interleaved instants that are folded for each visit to the running minima and maxima. */
#define DEPTH 8

typedef struct range {
    vector low, high;
} range;

/* The input's elements; `narrow` says that they are int16, and is a constant where it is used. */
typedef struct samples {
    const void *data;
    bool narrow;
} samples;

INLINE int64_t bytes_of(samples x, int64_t count)
{
    return count * (int64_t)(x.narrow ? sizeof(int16_t) : sizeof(real));
}

INLINE vector vector_at(samples x, int64_t i)
{
    return x.narrow ? load_int16((const int16_t *)x.data + i) : load((const real *)x.data + i);
}

INLINE real sample_at(samples x, int64_t i)
{
    return x.narrow ? (real)((const int16_t *)x.data)[i] : ((const real *)x.data)[i];
}

INLINE range empty_range(void)
{
    return (range){splat(INFINITY), splat(-INFINITY)};
}

INLINE range widened(range kept, vector value)
{
    return (range){lesser(kept.low, value), greater(kept.high, value)};
}

/* Moves on to the next column, without a division. */
INLINE void advance(sgm_column_grid *columns)
{
    columns->phase += columns->remainder;
    const bool carries = columns->phase >= columns->divisor;
    columns->phase -= carries ? columns->divisor : 0;
    columns->start += columns->whole + carries;
}

INLINE sgm_range next_column(sgm_column_grid *columns, int64_t length)
{
    const int64_t begin = sgm_clamp(columns->start, 0, length);
    advance(columns);
    return (sgm_range){begin, sgm_clamp(columns->start, 0, length)};
}

INLINE void write_pair(real *pair, real low, real high, bool accumulate)
{
    if (accumulate) {
        low = pair[0] < low ? pair[0] : low;
        high = pair[1] > high ? pair[1] : high;
    }
    pair[0] = low > high ? NAN : low;
    pair[1] = low > high ? NAN : high;
}

/* Leaves the lanes to be merged. */
INLINE range column_range(samples x, sgm_range column, int64_t length)
{
    range first = empty_range();
    const int64_t count = sgm_range_size(column);
    if (count < LANES) {
        vector values = splat(NAN);
        if (column.begin + LANES <= length)
            values = choose(first_lanes(count), vector_at(x, column.begin), values);
        else
            for (int64_t i = 0; i < count; i++)
                values[i] = sample_at(x, column.begin + i);
        return widened(first, values);
    }
    range second = widened(first, vector_at(x, column.end - LANES));
    int64_t t = column.begin;

    for (; t + 2 * LANES <= column.end; t += 2 * LANES) {

        UNROLL
        for (int64_t line = 0; line < bytes_of(x, 2 * LANES); line += 64)
            prefetch(x.data, bytes_of(x, t) + line + PREFETCH_BYTES);
        first = widened(first, vector_at(x, t));
        second = widened(second, vector_at(x, t + LANES));
    }
    if (t + LANES < column.end)
        first = widened(first, vector_at(x, t));
    return (range){lesser(first.low, second.low), greater(first.high, second.high)};
}

/* Merges the lanes of LANES ranges all at once, into one lane for each. */
INLINE range merge_lanes(range *ranges)
{
    UNROLL
    for (int64_t count = LANES / 2; count > 0; count /= 2) {
        UNROLL
        for (int64_t i = 0; i < count; i++) {
            const range a = ranges[2 * i];
            const range b = ranges[2 * i + 1];
            ranges[i] = (range){lesser(evens(a.low, b.low), odds(a.low, b.low)),
                                greater(evens(a.high, b.high), odds(a.high, b.high))};
        }
    }
    return ranges[0];
}

INLINE void write_pairs(real *pairs, range merged, bool streaming)
{
    store_either(pairs, zip_low(merged.low, merged.high), streaming);
    store_either(pairs + LANES, zip_high(merged.low, merged.high), streaming);
}

/* LANES columns of less than two vectors, well inside the row, need no loops and no clipping. */
INLINE range short_columns(samples x, sgm_column_grid *columns, bool fill_a_vector)
{
    range ranges[LANES];
    UNROLL
    for (int64_t i = 0; i < LANES; i++) {
        const int64_t begin = columns->start;
        advance(columns);
        prefetch(x.data, bytes_of(x, begin) + PREFETCH_BYTES);
        const vector head = vector_at(x, begin);
        if (fill_a_vector)
            ranges[i] = widened(widened(empty_range(), head), vector_at(x, columns->start - LANES));
        else
            ranges[i] = widened(empty_range(),
                                choose(first_lanes(columns->start - begin), head, splat(NAN)));
    }
    return merge_lanes(ranges);
}

INLINE range next_columns(samples x, sgm_column_grid *columns, int64_t count, int64_t length)
{
    if (count == LANES && columns->whole < 2 * LANES && columns->start >= 0 &&
        columns->start + (columns->whole + 2) * LANES <= length)
        return columns->whole >= LANES ? short_columns(x, columns, true)
                                       : short_columns(x, columns, false);
    range ranges[LANES];
    for (int64_t i = 0; i < LANES; i++)
        ranges[i] =
            i < count ? column_range(x, next_column(columns, length), length) : empty_range();
    return merge_lanes(ranges);
}

INLINE void planar_row(const sgm_envelope_job *job, samples x, real *y, sgm_column_grid columns,
                       int64_t count)
{
    const int64_t length = job->x.samples;
    const bool streaming =
        sgm_view_bytes(&job->y) > SGM_STREAMING_BYTES && (uintptr_t)y % VECTOR_BYTES == 0;
    const bool single = columns.whole == 1 && columns.remainder == 0 && !job->accumulate;
    for (int64_t done = 0; done < count; done += LANES, y += 2 * LANES) {
        const int64_t batch = sgm_min(count - done, LANES);
        if (single && batch == LANES && columns.start >= 0 && columns.start + LANES <= length) {
            const vector values = vector_at(x, columns.start);
            write_pairs(y, (range){values, values}, streaming);
            columns.start += LANES;
            continue;
        }
        const range merged = next_columns(x, &columns, batch, length);
        if (batch == LANES && !job->accumulate) {
            const vector_mask empty = merged.low > merged.high;
            write_pairs(y,
                        (range){choose(empty, splat(NAN), merged.low),
                                choose(empty, splat(NAN), merged.high)},
                        streaming);
        } else {
            for (int64_t i = 0; i < batch; i++)
                write_pair(y + 2 * i, merged.low[i], merged.high[i], job->accumulate);
        }
    }
}

/* An empty input may have no memory; nothing is read then. */
static const void *row_start(const sgm_view *x, int64_t row)
{
    return x->samples > 0 ? sgm_view_at(x, row, 0) : (const void *)x;
}

static void planar(void *context, sgm_range rows, sgm_range columns, void *scratch)
{
    (void)scratch;
    const sgm_envelope_job *job = context;
    const sgm_column_grid first = sgm_columns_from(job->columns, columns.begin);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const void *x = row_start(&job->x, row);
        real *y = sgm_view_at(&job->y, row, columns.begin);
        if (REAL_TYPE == SGM_F32 && job->x.type == SGM_I16)
            planar_row(job, (samples){x, true}, y, first, sgm_range_size(columns));
        else
            planar_row(job, (samples){x, false}, y, first, sgm_range_size(columns));
    }
    finish_streaming();
}

/* Running minima and maxima of `width` adjacent elements, which recur every `step`. */
typedef struct running {
    real *lows, *highs;
    int64_t width, step;
} running;

INLINE void fold_steps(running into, samples x, int64_t first, int depth)
{
    const int64_t ahead = sgm_max(bytes_of(x, depth * into.step), PREFETCH_BYTES);
    for (int64_t column = 0; column < into.width; column += LANES) {
        const int64_t at = sgm_min(column, into.width - LANES);
        range kept = {load(into.lows + at), load(into.highs + at)};
        UNROLL
        for (int64_t i = 0; i < depth; i++) {
            prefetch(x.data, bytes_of(x, first + at + i * into.step) + ahead);
            kept = widened(kept, vector_at(x, first + at + i * into.step));
        }
        store(into.lows + at, kept.low);
        store(into.highs + at, kept.high);
    }
}

INLINE void clear(running into)
{
    for (int64_t i = 0; i < into.width; i++) {
        into.lows[i] = INFINITY;
        into.highs[i] = -INFINITY;
    }
}

INLINE void include(running into, int64_t i, real low, real high)
{
    into.lows[i] = low < into.lows[i] ? low : into.lows[i];
    into.highs[i] = high > into.highs[i] ? high : into.highs[i];
}

INLINE void fold(running into, samples x, int64_t first, int64_t steps)
{
    int64_t done = 0;
    if (into.width >= LANES) {
        for (; done + DEPTH <= steps; done += DEPTH)
            fold_steps(into, x, first + done * into.step, DEPTH);
        for (; done < steps; done++)
            fold_steps(into, x, first + done * into.step, 1);
    }
    for (; done < steps; done++) {
        for (int64_t i = 0; i < into.width; i++) {
            const real value = sample_at(x, first + done * into.step + i);
            include(into, i, value, value);
        }
    }
}

/* `wide` spans several instants, for channels that are too few to fill vectors. */
INLINE void interleaved_column(running into, running wide, samples x, sgm_range column)
{
    const int64_t instants = wide.width / into.width;
    const int64_t count = sgm_range_size(column);
    clear(into);
    if (instants == 1 || count < 2 * instants) {
        fold(into, x, column.begin * into.step, count);
        return;
    }
    clear(wide);
    fold(wide, x, column.begin * into.step, count / instants);
    fold(wide, x, (column.end - instants) * into.step, 1);
    for (int64_t first = 0; first < wide.width; first += into.width)
        for (int64_t i = 0; i < into.width; i++)
            include(into, i, wide.lows[first + i], wide.highs[first + i]);
}

INLINE void interleaved_rows(const sgm_envelope_job *job, samples x, sgm_range rows,
                             sgm_range columns, real *scratch)
{
    const int64_t channels = sgm_range_size(rows);
    const int64_t stride = job->x.sample_stride;
    int64_t instants = stride == channels ? instants_to_fill_vectors(channels) : 1;
    if (instants * channels > SGM_ENVELOPE_CHANNELS)
        instants = 1;
    const running wide = {scratch, scratch + SGM_ENVELOPE_CHANNELS, instants * channels,
                          instants * stride};
    real *held = wide.highs + SGM_ENVELOPE_CHANNELS;

    sgm_column_grid next = sgm_columns_from(job->columns, columns.begin);
    for (int64_t first = columns.begin; first < columns.end; first += SGM_ENVELOPE_HELD) {
        const int64_t batch = sgm_min(columns.end - first, SGM_ENVELOPE_HELD);
        for (int64_t i = 0; i < batch; i++) {
            real *lows = held + 2 * i * channels;
            interleaved_column((running){lows, lows + channels, channels, stride}, wide, x,
                               next_column(&next, job->x.samples));
        }
        real *y = sgm_view_at(&job->y, rows.begin, first);
        for (int64_t c = 0; c < channels; c++)
            for (int64_t i = 0; i < batch; i++)
                write_pair(y + c * job->y.row_stride + 2 * i, held[2 * i * channels + c],
                           held[(2 * i + 1) * channels + c], job->accumulate);
    }
}

static void interleaved(void *context, sgm_range rows, sgm_range columns, void *scratch)
{
    const sgm_envelope_job *job = context;
    for (int64_t row = rows.begin; row < rows.end; row += SGM_ENVELOPE_CHANNELS) {
        const sgm_range some = {row, sgm_min(row + SGM_ENVELOPE_CHANNELS, rows.end)};
        const void *x = row_start(&job->x, row);
        if (REAL_TYPE == SGM_F32 && job->x.type == SGM_I16)
            interleaved_rows(job, (samples){x, true}, some, columns, scratch);
        else
            interleaved_rows(job, (samples){x, false}, some, columns, scratch);
    }
}

SGM_KERNELS(sgm_envelope_kernels) = {planar, interleaved};
