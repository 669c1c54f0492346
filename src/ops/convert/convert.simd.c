/* Conversion, a tile at a time: widen to `real`, scale, transpose if the layouts differ, round, and
 * narrow. Each step is a simple loop over a tile that stays in the cache, so memory is crossed once
 * and no step is written twice for a pair of types. What pipelines do most, between planar reals
 * and interleaved int16 or reals, instead takes all steps in registers. */
#include "ops/convert/cpu.h"
#include "ops/convert/samples.h"
#include "simd/transpose.h"

/* The channels of a tile that is transposed; it then has 128 samples or more of each. */
#define TRANSPOSED_CHANNELS 32

/* Squares go through so many bytes of the interleaved side before they move on in time. Two such
 * bands stay in the second-level cache, and give the planar side long runs. */
#define BAND_BYTES (192 * SGM_KIB)
#define LEAST_BAND 64

#define CACHE_LINE 64

/* How far ahead each planar row is fetched. */
#define ROW_BYTES_AHEAD 256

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

/* The range of an integer type, and what the lanes have lost to it. */
typedef struct quantiser {
    vector lowest, too_high;
    vector_mask clipped, nans;
} quantiser;

INLINE quantiser quantiser_for(sgm_type type)
{
    const real span = (real)ldexp(1, sgm_type_bits(type));
    const vector lowest = splat(sgm_type_kind(type) == SGM_KIND_SIGNED ? -span / 2 : 0);
    return (quantiser){.lowest = lowest, .too_high = lowest + span};
}

/* Whole numbers within the range. */
INLINE vector quantised(quantiser *own, vector value)
{
    own->nans -= is_nan(value);
    value = round_even(choose(is_nan(value), splat(0), value));
    own->clipped -= (value < own->lowest) | (value >= own->too_high);
    return lesser(own->too_high - 1, greater(own->lowest, value));
}

INLINE void add_losses(const quantiser *own, int64_t first_lane, int64_t *counts)
{
    for (int64_t lane = first_lane; lane < LANES; lane++) {
        counts[SGM_CONVERT_CLIPPED] += own->clipped[lane];
        counts[SGM_CONVERT_NANS] += own->nans[lane];
    }
}

static void quantise(sgm_type type, real *tile, int64_t count, int64_t *counts)
{
    quantiser own = quantiser_for(type);
    store(tile + count, splat(0));
    for (int64_t i = 0; i < count; i += LANES)
        store(tile + i, quantised(&own, load(tile + i)));
    add_losses(&own, 0, counts);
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
        for (int64_t byte = 0; byte < next.size * size; byte += CACHE_LINE)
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

/* LANES channels over some whole squares. Steps are in bytes. */
typedef struct strip {
    char *planar, *interleaved;
    int64_t row_step, instant_step, samples;
    vector gains, offsets;
    /* Its share of the next band, which it fetches in order, begins so far past this band. */
    const char *last_instant;
    int64_t ahead;
} strip;

INLINE void prefetch_square(const strip *own, int64_t t, int64_t size)
{
    UNROLL
    for (int64_t byte = 0; byte < LANES * LANES * size; byte += CACHE_LINE)
        prefetch_far(own->last_instant, own->ahead + t * LANES * size + byte);
    UNROLL
    for (int i = 0; i < LANES; i++)
        prefetch(own->planar, i * own->row_step + t * (int64_t)sizeof(real) + ROW_BYTES_AHEAD);
}

INLINE void strip_to_planar(strip own, bool is_int16)
{
    for (int64_t t = 0; t < own.samples; t += LANES) {
        vector square[LANES];
        prefetch_square(&own, t, is_int16 ? 2 : sizeof(real));
        UNROLL
        for (int i = 0; i < LANES; i++) {
            const void *from = own.interleaved + (t + i) * own.instant_step;
            square[i] = (is_int16 ? load_int16(from) : load(from)) * own.gains + own.offsets;
        }
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            store((real *)(own.planar + i * own.row_step) + t, square[i]);
    }
}

/* With no quantiser, the output is real. */
INLINE void strip_to_interleaved(strip own, quantiser *int16)
{
    for (int64_t t = 0; t < own.samples; t += LANES) {
        vector square[LANES];
        prefetch_square(&own, t, int16 ? 2 : sizeof(real));
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = load((const real *)(own.planar + i * own.row_step) + t);
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++) {
            void *to = own.interleaved + (t + i) * own.instant_step;
            const vector value = square[i] * own.gains + own.offsets;
            if (int16)
                store_int16(to, quantised(int16, value));
            else
                store(to, value);
        }
    }
}

static const sgm_view *side_of(const sgm_convert_job *job, sgm_layout layout)
{
    return job->from == layout ? &job->x : &job->y;
}

/* The last strip overlaps the one before, and counts only its own channels' losses. */
static void convert_band(const sgm_convert_job *job, sgm_range rows, sgm_range samples,
                         int64_t *counts)
{
    const sgm_view *planar = side_of(job, SGM_PLANAR);
    const sgm_view *interleaved = side_of(job, SGM_INTERLEAVED);
    const int64_t size = sgm_view_sample_bytes(interleaved);
    const int64_t count = sgm_range_size(samples);
    for (int64_t first = rows.begin; first < rows.end; first += LANES) {
        const int64_t row = sgm_min(first, rows.end - LANES);
        const strip own = {
            .planar = sgm_view_at(planar, row, samples.begin),
            .interleaved = sgm_view_at(interleaved, row, samples.begin),
            .row_step = planar->row_stride * (int64_t)sizeof(real),
            .instant_step = interleaved->sample_stride * size,
            .samples = count,
            .gains = load((const real *)job->gains + row),
            .offsets = load((const real *)job->offsets + row),
            .last_instant = sgm_view_at(interleaved, rows.begin, samples.end - 1),
            .ahead = (row - rows.begin) * count * size,
        };
        if (job->to == SGM_PLANAR && interleaved->type == SGM_I16) {
            strip_to_planar(own, true);
        } else if (job->to == SGM_PLANAR) {
            strip_to_planar(own, false);
        } else if (interleaved->type == SGM_I16) {
            quantiser int16 = quantiser_for(SGM_I16);
            strip_to_interleaved(own, &int16);
            add_losses(&int16, first - row, counts);
        } else {
            strip_to_interleaved(own, NULL);
        }
    }
}

/* Returns the samples that are left for tiles. */
static sgm_range convert_squares(const sgm_convert_job *job, sgm_range rows, sgm_range samples,
                                 int64_t *counts)
{
    const sgm_view *interleaved = side_of(job, SGM_INTERLEAVED);
    if (side_of(job, SGM_PLANAR)->type != REAL_TYPE || sgm_range_size(rows) < LANES ||
        (interleaved->type != SGM_I16 && interleaved->type != REAL_TYPE))
        return samples;
    const int64_t instant_bytes = sgm_range_size(rows) * sgm_view_sample_bytes(interleaved);
    const int64_t band = sgm_max(BAND_BYTES / instant_bytes / LEAST_BAND, 1) * LEAST_BAND;
    const sgm_range whole = {samples.begin, samples.end - sgm_range_size(samples) % LANES};
    for (int64_t t = whole.begin; t < whole.end; t += band)
        convert_band(job, rows, clipped_to(t, band, whole), counts);
    return (sgm_range){whole.end, samples.end};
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
        convert_transposing(job, rows, convert_squares(job, rows, samples, work.counts), &work);
    for (int i = 0; job->counts && i < SGM_CONVERT_COUNTS; i++)
        job->counts[i] += work.counts[i];
}

static void widen_run(sgm_type type, const void *integers, int64_t count, void *reals)
{
    widen(type, (runs){(void *)integers, 1, count, 0}, reals);
}

static void narrow_run(sgm_type type, const void *reals, int64_t count, void *integers,
                       int64_t *counts)
{
    enum {
        PIECE = 1024
    };
    real tile[PIECE + LANES];
    for (int64_t done = 0; done < count; done += PIECE) {
        const int64_t size = sgm_min(count - done, PIECE);
        memcpy(tile, (const real *)reals + done, (size_t)size * sizeof(real));
        quantise(type, tile, size, counts);
        char *target = (char *)integers + done * (int64_t)sgm_type_size(type);
        narrow(type, tile, (runs){target, 1, size, 0});
    }
}

SGM_KERNELS(sgm_convert_kernels) = {convert, widen_run, narrow_run};
