/* Moving values into and out of blocks of points. Ports and grids are copied first, since the
 * compiler must assume that a vector's store changes whatever a pointer leads to. */
#include "base/memory.h"
#include "simd/transpose.h"
#include "transform/cpu/grid.h"
#include "transform/cpu/point.h"

/* The rows of one band, and a port as they see it. */
typedef struct band {
    int64_t width, column;
    real *re, *im;
    int64_t re_count, im_count;
    int64_t ahead;
    const real *factors;
    int64_t factor_count;
    real scale, im_scale;
} band;

/* Constants, which choose among the loops that are compiled. */
typedef struct manner {
    bool whole; /* no vector reaches past a row's or a strip's end */
    bool paired, factored, streaming;
} manner;

INLINE band band_of(const sgm_port *port, int64_t width, int64_t index, real scale)
{
    return (band){
        .width = width,
        .column = index * LANES,
        .re = (real *)port->parts[0].data,
        .im = (real *)port->parts[1].data,
        .re_count = port->parts[0].count,
        .im_count = port->parts[1].count,
        .ahead = port->ahead,
        .factors = port->factors,
        .factor_count = port->factor_count,
        .scale = scale,
        .im_scale = port->conjugate ? -scale : scale,
    };
}

/* How many rows have a whole point within the strips. */
INLINE int64_t whole_rows(const band *rows, int64_t height, bool paired)
{
    const int64_t values = paired ? rows->re_count / 2 : sgm_min(rows->re_count, rows->im_count);
    const int64_t past_first = values - rows->column - LANES;
    if (past_first >= (height - 1) * rows->width)
        return height;
    return past_first < 0 ? 0 : past_first / rows->width + 1;
}

INLINE point factors_at(const band *rows, int64_t at)
{
    return (point){load_before(rows->factors, at, rows->factor_count),
                   load_before(rows->factors + rows->factor_count, at, rows->factor_count)};
}

INLINE void prefetch_point(const band *rows, int64_t at, bool paired)
{
    const int64_t offset = rows->ahead + (paired ? 2 : 1) * at * (int64_t)sizeof(real);
    if (rows->ahead != 0) {
        prefetch_far(rows->re, offset);
        prefetch_far(paired ? rows->re : rows->im, offset + (paired ? VECTOR_BYTES : 0));
    }
}

INLINE point read_point(const band *rows, int64_t at, manner how)
{
    if (how.paired)
        return load_pairs(rows->re, 2 * at, how.whole ? 2 * (at + LANES) : rows->re_count);
    return (point){load_before(rows->re, at, how.whole ? at + LANES : rows->re_count),
                   load_before(rows->im, at, how.whole ? at + LANES : rows->im_count)};
}

INLINE void read_rows(const band *rows, sgm_range some, point *block, manner how)
{
    for (int64_t row = some.begin; row < some.end; row++) {
        const int64_t at = row * rows->width + rows->column;
        point value = read_point(rows, at, how);
        value.im *= rows->im_scale;
        block[row] = how.factored ? times(value, factors_at(rows, at)) : value;
        prefetch_point(rows, at, how.paired);
    }
}

/* A last band's spare lanes may read the next row's start, since nothing comes of them. */
static void read_band(const sgm_port *port, int64_t width, int64_t height, int64_t index,
                      void *block)
{
    const band rows = band_of(port, width, index, 1);
    const bool paired = port->paired;
    const int64_t values = paired ? (rows.re_count + 1) / 2 : sgm_max(rows.re_count, rows.im_count);
    const int64_t used = values > (height - 1) * width ? height : sgm_divide_up(values, width);
    const sgm_range whole = {0, whole_rows(&rows, used, paired)};
    if (rows.factors)
        read_rows(&rows, whole, block, (manner){true, paired, .factored = true});
    else if (paired)
        read_rows(&rows, whole, block, (manner){.whole = true, .paired = true});
    else
        read_rows(&rows, whole, block, (manner){.whole = true});
    read_rows(&rows, (sgm_range){whole.end, used}, block,
              (manner){false, paired, .factored = rows.factors});
    if (used < height)
        memset((point *)block + used, 0, (size_t)(height - used) * sizeof(point));
}

INLINE void write_point(const band *rows, int64_t at, point value, manner how)
{
    const int64_t row_end = at - rows->column + rows->width;
    if (how.whole && how.paired) {
        store_either(rows->re + 2 * at, zip_low(value.re, value.im), how.streaming);
        store_either(rows->re + 2 * at + LANES, zip_high(value.re, value.im), how.streaming);
    } else if (how.whole) {
        store_either(rows->re + at, value.re, how.streaming);
        store_either(rows->im + at, value.im, how.streaming);
    } else if (how.paired) {
        store_pairs(rows->re, 2 * at, sgm_min(2 * row_end, rows->re_count), value);
    } else {
        store_before(rows->re, at, sgm_min(row_end, rows->re_count), value.re);
        store_before(rows->im, at, sgm_min(row_end, rows->im_count), value.im);
    }
}

INLINE void write_rows(const band *rows, sgm_range some, const point *block, const int32_t *places,
                       manner how)
{
    for (int64_t row = some.begin; row < some.end; row++) {
        const int64_t at = row * rows->width + rows->column;
        point value = block[places[row]];
        if (how.factored)
            value = times(value, conjugate(factors_at(rows, at)));
        write_point(rows, at, (point){value.re * rows->scale, value.im * rows->im_scale}, how);
        if (!how.streaming)
            prefetch_point(rows, at, how.paired);
    }
}

INLINE void write_plain_rows(const band *rows, sgm_range some, const point *block,
                             const int32_t *places, bool paired, bool streaming)
{
    if (paired)
        write_rows(rows, some, block, places, (manner){true, true, false, streaming});
    else
        write_rows(rows, some, block, places, (manner){true, false, false, streaming});
}

/* Streaming part of a cache line is slower than caching it. */
INLINE bool fills_lines(const band *rows, bool paired)
{
    const int64_t reals = paired ? 2 : 1;
    const uintptr_t starts =
        (uintptr_t)rows->re | (uintptr_t)rows->im | (uintptr_t)(reals * rows->width) * sizeof(real);
    return reals * VECTOR_BYTES >= SGM_ALIGNMENT && starts % SGM_ALIGNMENT == 0;
}

static void write_band(const sgm_port *port, int64_t width, int64_t height, int64_t index,
                       const void *block, const int32_t *places)
{
    const band rows = band_of(port, width, index, (real)port->scale);
    const bool paired = port->paired;
    const int64_t values = paired ? (rows.re_count + 1) / 2 : sgm_max(rows.re_count, rows.im_count);
    const int64_t used = values > (height - 1) * width ? height : sgm_divide_up(values, width);
    const sgm_range whole = {0, rows.column + LANES <= width ? whole_rows(&rows, used, paired) : 0};
    const bool streaming = port->streaming && fills_lines(&rows, paired);
    if (rows.factors)
        write_rows(&rows, whole, block, places, (manner){true, paired, true, streaming});
    else if (streaming)
        write_plain_rows(&rows, whole, block, places, paired, true);
    else
        write_plain_rows(&rows, whole, block, places, paired, false);
    write_rows(&rows, (sgm_range){whole.end, used}, block, places,
               (manner){false, paired, .factored = rows.factors});
}

static void turn(const sgm_grid *grid, int64_t index, const void *block, void *middle)
{
    const int64_t squares = grid->middle_bands;
    const int64_t stride = grid->middle_stride;
    const point *fine = (const point *)grid->fine + index * LANES;
    const point *coarse = (const point *)grid->coarse + index * squares;
    const int32_t *places = grid->down.places;
    const point *from = block;
    for (int64_t square = 0; square < squares; square++) {
        point *to = (point *)middle + square * stride + index * LANES;
        vector re[LANES];
        vector im[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            const point twiddle = times(fine[i], coarse[square]);
            const point value = times(from[places[square * LANES + i]], twiddle);
            re[i] = value.re;
            im[i] = value.im;
        }
        transpose_square(re);
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[i].re = re[i];
        transpose_square(im);
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[i].im = im[i];
    }
}

static void turn_back(const sgm_grid *grid, int64_t index, const void *middle, void *block)
{
    const int64_t squares = grid->middle_bands;
    const int64_t stride = grid->middle_stride;
    const point *fine = (const point *)grid->fine + index * LANES;
    const point *coarse = (const point *)grid->coarse + index * squares;
    for (int64_t square = 0; square < squares; square++) {
        const point *from = (const point *)middle + square * stride + index * LANES;
        point *to = (point *)block + square * LANES;
        vector re[LANES];
        vector im[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            re[i] = from[i].re;
        transpose_square(re);
        UNROLL
        for (int i = 0; i < LANES; i++)
            im[i] = from[i].im;
        transpose_square(im);
        const point shared = coarse[square];
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[i] = times((point){re[i], im[i]}, times(fine[i], shared));
    }
}

/* Real i of each frame goes to vector i * spacing. Every other one is multiplied by signs[1]. */
INLINE void read_strip(sgm_strip strip, int64_t frames, int64_t reals, vector *to, int64_t spacing,
                       int64_t ahead, const real signs[2])
{
    for (int64_t at = 0; at < reals; at += LANES) {
        vector square[LANES] = {0};
        if (at < strip.count) {
            UNROLL
            for (int i = 0; i < LANES; i++) {
                const char *frame = strip.data + sgm_min(i, frames - 1) * strip.step;
                square[i] = load_before((const real *)frame, at, strip.count);
                if (ahead)
                    prefetch_far(frame, ahead + at * (int64_t)sizeof(real));
            }
            transpose_square(square);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[(at + i) * spacing] = square[i] * signs[i % 2];
    }
}

static void read_frames(const sgm_port *port, int64_t frames, int64_t length, void *block)
{
    const real sign = port->conjugate ? -1 : 1;
    const int64_t strips = port->paired ? 1 : 2;
    for (int64_t part = 0; part < strips; part++)
        read_strip(port->parts[part], frames, 2 * length / strips, (vector *)block + part, strips,
                   port->ahead, (const real[]){part ? sign : 1, port->paired || part ? sign : 1});
}

/* With pairs, `from` is the block. Otherwise it is that part of its first point. */
INLINE void write_strip(sgm_strip strip, int64_t frames, const vector *from, const int32_t *places,
                        bool paired, int64_t ahead, const real scales[2])
{
    for (int64_t at = 0; at < strip.count; at += LANES) {
        vector square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            const int64_t place = places[paired ? at / 2 + i / 2 : at + i];
            square[i] = from[2 * place + (paired ? i % 2 : 0)] * scales[i % 2];
        }
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++) {
            if (i < frames)
                store_before((real *)(strip.data + i * strip.step), at, strip.count, square[i]);
            if (ahead)
                prefetch_far(strip.data, ahead + i * strip.step + at * (int64_t)sizeof(real));
        }
    }
}

static void write_frames(const sgm_port *port, int64_t frames, const void *block,
                         const int32_t *places)
{
    const real scale = (real)port->scale;
    const real scales[2] = {scale, port->conjugate ? -scale : scale};
    if (port->paired)
        write_strip(port->parts[0], frames, block, places, true, port->ahead, scales);
    else
        for (int part = 0; part < 2; part++)
            write_strip(port->parts[part], frames, (const vector *)block + part, places, false,
                        port->ahead, (const real[]){scales[part], scales[part]});
}

static void finish(void)
{
    finish_streaming();
}

SGM_KERNELS(sgm_block_kernels) = {
    read_band, write_band, turn, turn_back, read_frames, write_frames, finish,
};
