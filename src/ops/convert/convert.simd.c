/* Conversion, a tile at a time: widen to `real`, scale, transpose if the layouts differ, round, and
 * narrow. Each step is a simple loop over a tile that stays in the cache, so memory is crossed once
 * and no step is written twice for a pair of types. */
#include "ops/convert/cpu.h"
#include "ops/convert/samples.h"
#include "simd/transpose.h"

/* The channels of a tile that is transposed; it then has 128 samples or more of each. */
#define TRANSPOSED_CHANNELS 32

#define EACH_TYPE(X)     \
    X(SGM_I8, int8_t)    \
    X(SGM_U8, uint8_t)   \
    X(SGM_I16, int16_t)  \
    X(SGM_U16, uint16_t) \
    X(SGM_I24, int32_t)  \
    X(SGM_I32, int32_t)  \
    X(SGM_U32, uint32_t) \
    X(SGM_I64, int64_t)  \
    X(SGM_U64, uint64_t) \
    X(SGM_F32, float)    \
    X(SGM_F64, double)

/* Runs of adjacent elements in an array; in a tile they follow each other without gaps. */
typedef struct runs {
    void *data;
    int64_t count, size, stride;
} runs;

typedef struct workspace {
    real *tile, *turned, *gains, *offsets;
    int64_t counts[SGM_CONVERT_COUNTS];
} workspace;

static runs runs_of(const sgm_view *view, sgm_layout layout, sgm_range rows, sgm_range samples)
{
    runs all = {sgm_view_at(view, rows.begin, samples.begin), sgm_range_size(rows),
                sgm_range_size(samples), view->row_stride};
    if (layout == SGM_INTERLEAVED)
        all = (runs){all.data, all.size, all.count, view->sample_stride};
    return all.stride == all.size ? (runs){all.data, 1, all.count * all.size, 0} : all;
}

/* Types that this precision is never picked for are left out. */
#define IS_USED(type) (REAL_TYPE == SGM_F64 || (type) <= SGM_I24 || (type) == SGM_F32)

#define WIDEN(type, stored)                                                       \
    case type:                                                                    \
        for (int64_t run = 0; IS_USED(type) && run < from.count; run++) {         \
            const stored *source = (const stored *)from.data + run * from.stride; \
            for (int64_t i = 0; i < from.size; i++)                               \
                tile[run * from.size + i] = (real)source[i];                      \
        }                                                                         \
        break;

static void widen(sgm_type type, runs from, real *restrict tile)
{
    switch (type) {
        EACH_TYPE(WIDEN) // NOLINT(bugprone-branch-clone,bugprone-signed-char-misuse)
    default:
        break;
    }
}

/* The largest 64-bit integers are not doubles: they have been rounded up to a power of two. */
#define NARROWED(type, stored, value)                              \
    ((type) == SGM_I64 && (value) >= 0x1p63   ? (stored)INT64_MAX  \
     : (type) == SGM_U64 && (value) >= 0x1p64 ? (stored)UINT64_MAX \
                                              : (stored)(value))

#define NARROW(type, stored)                                          \
    case type:                                                        \
        for (int64_t run = 0; IS_USED(type) && run < to.count; run++) \
            for (int64_t i = 0; i < to.size; i++)                     \
                ((stored *)to.data)[run * to.stride + i] =            \
                    NARROWED(type, stored, tile[run * to.size + i]);  \
        break;

static void narrow(sgm_type type, const real *restrict tile, runs to)
{
    switch (type) {
        EACH_TYPE(NARROW) // NOLINT(bugprone-branch-clone)
    default:
        break;
    }
}

/* Makes a tile's values whole numbers within an integer type's range. */
static void quantise(sgm_type type, real *tile, int64_t count, int64_t *counts)
{
    const real span = (real)ldexp(1, sgm_type_bits(type));
    const vector lowest = splat(sgm_type_kind(type) == SGM_KIND_SIGNED ? -span / 2 : 0);
    const vector too_high = lowest + span;
    vector_mask clipped = {0};
    vector_mask nans = {0};
    store(tile + count, splat(0));
    for (int64_t i = 0; i < count; i += LANES) {
        vector value = load(tile + i);
        nans -= is_nan(value);
        value = round_even(choose(is_nan(value), splat(0), value));
        clipped -= (value < lowest) | (value >= too_high);
        store(tile + i, lesser(too_high - 1, greater(lowest, value)));
    }
    for (int lane = 0; lane < LANES; lane++) {
        counts[SGM_COUNT_CLIPPED] += clipped[lane];
        counts[SGM_COUNT_NAN] += nans[lane];
    }
}

static void scale_rows(const sgm_convert_job *job, sgm_range rows, int64_t samples, real *tile)
{
    for (int64_t row = rows.begin; row < rows.end; row++, tile += samples) {
        const real gain = ((const real *)job->gains)[row];
        const real offset = ((const real *)job->offsets)[row];
        for (int64_t t = 0; t < samples; t++)
            tile[t] = tile[t] * gain + offset;
    }
}

/* For a tile that stays interleaved: the scales of its channels, once for each of its instants. */
static void repeat_scales(const sgm_convert_job *job, sgm_range rows, int64_t instants,
                          const workspace *work)
{
    const int64_t channels = sgm_range_size(rows);
    for (int64_t t = 0; t < instants; t++) {
        for (int64_t c = 0; c < channels; c++) {
            work->gains[t * channels + c] = ((const real *)job->gains)[rows.begin + c];
            work->offsets[t * channels + c] = ((const real *)job->offsets)[rows.begin + c];
        }
    }
}

static void convert_tile(const sgm_convert_job *job, sgm_range rows, sgm_range samples,
                         workspace *work)
{
    const int64_t channels = sgm_range_size(rows);
    const int64_t instants = sgm_range_size(samples);
    real *tile = work->tile;
    widen(job->x.type, runs_of(&job->x, job->from, rows, samples), tile);
    if (job->from == SGM_PLANAR) {
        scale_rows(job, rows, instants, tile);
        if (job->to == SGM_INTERLEAVED) {
            transpose(tile, channels, instants, work->turned);
            tile = work->turned;
        }
    } else if (job->to == SGM_PLANAR) {
        transpose(tile, instants, channels, work->turned);
        tile = work->turned;
        scale_rows(job, rows, instants, tile);
    } else {
        for (int64_t i = 0; i < channels * instants; i++)
            tile[i] = tile[i] * work->gains[i] + work->offsets[i];
    }
    if (sgm_type_is_integer(job->y.type))
        quantise(job->y.type, tile, channels * instants, work->counts);
    narrow(job->y.type, tile, runs_of(&job->y, job->to, rows, samples));
}

static sgm_range clipped_to(int64_t begin, int64_t size, sgm_range whole)
{
    return (sgm_range){begin, sgm_min(begin + size, whole.end)};
}

/* Each run is followed to its end before the next is begun. */
static void convert_same_layout(const sgm_convert_job *job, sgm_range rows, sgm_range samples,
                                workspace *work)
{
    int64_t channels = sgm_min(sgm_range_size(rows), SGM_CONVERT_TILE);
    if (job->from == SGM_PLANAR)
        channels = SGM_CONVERT_TILE / sgm_min(sgm_range_size(samples), SGM_CONVERT_TILE);
    const int64_t instants = sgm_min(SGM_CONVERT_TILE / channels, sgm_range_size(samples));
    for (int64_t row = rows.begin; row < rows.end; row += channels) {
        const sgm_range some = clipped_to(row, channels, rows);
        if (job->from == SGM_INTERLEAVED)
            repeat_scales(job, some, instants, work);
        for (int64_t t = samples.begin; t < samples.end; t += instants)
            convert_tile(job, some, clipped_to(t, instants, samples), work);
    }
}

/* A tile touches too many runs for the processor to see what comes next. */
static void prefetch_tile(const sgm_view *view, sgm_layout layout, sgm_range rows,
                          sgm_range samples)
{
    const runs next = runs_of(view, layout, rows, samples);
    const int64_t size = (int64_t)sgm_type_size(view->type);
    for (int64_t run = 0; run < next.count; run++)
        for (int64_t byte = 0; byte < next.size * size; byte += 64)
            prefetch(next.data, run * next.stride * size + byte);
}

static void convert_transposing(const sgm_convert_job *job, sgm_range rows, sgm_range samples,
                                workspace *work)
{
    const int64_t channels = sgm_min(sgm_range_size(rows), TRANSPOSED_CHANNELS);
    const int64_t instants = SGM_CONVERT_TILE / channels / LANES * LANES;
    for (int64_t t = samples.begin; t < samples.end; t += instants) {
        const sgm_range now = clipped_to(t, instants, samples);
        for (int64_t row = rows.begin; row < rows.end; row += channels) {
            const sgm_range some = clipped_to(row, channels, rows);
            if (now.end < samples.end)
                prefetch_tile(&job->x, job->from, some, clipped_to(now.end, instants, samples));
            convert_tile(job, some, now, work);
        }
    }
}

static void convert(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    const sgm_convert_job *job = context;
    const int64_t room = SGM_CONVERT_ROOM;
    real *tile = scratch;
    workspace work = {tile, tile + room, tile + 2 * room, tile + 3 * room, {0}};
    if (job->from == job->to)
        convert_same_layout(job, rows, samples, &work);
    else
        convert_transposing(job, rows, samples, &work);
    for (int i = 0; job->counts && i < SGM_CONVERT_COUNTS; i++)
        job->counts[i] += work.counts[i];
}

SGM_KERNELS(sgm_convert_kernels) = {convert};
