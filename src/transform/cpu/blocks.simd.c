/* Moving values into and out of blocks of points. Ports and grids are copied first, since the
 * compiler must assume that a vector's store changes whatever a pointer leads to. */
#include "simd/transpose.h"
#include "transform/cpu/grid.h"
#include "transform/cpu/point.h"

INLINE point factors_at(const sgm_port *port, int64_t at)
{
    const real *factors = port->factors;
    return (point){load_before(factors, at, port->factors_apart),
                   load_before(factors + port->factors_apart, at, port->factors_apart)};
}

INLINE void read_rows(sgm_port port, int64_t width, int64_t height, int64_t column, point *block,
                      bool paired, bool factored)
{
    const real *re = (const real *)port.parts[0].data;
    const real *im = (const real *)port.parts[1].data;
    const real sign = port.conjugate ? -1 : 1;
    for (int64_t row = 0, at = column; row < height; row++, at += width) {
        point value = paired ? load_pairs(re, 2 * at, port.parts[0].count)
                             : (point){load_before(re, at, port.parts[0].count),
                                       load_before(im, at, port.parts[1].count)};
        value.im *= sign;
        block[row] = factored ? times(value, factors_at(&port, at)) : value;
    }
}

static void read_band(const sgm_port *port, int64_t width, int64_t height, int64_t band,
                      void *block)
{
    if (port->factors)
        read_rows(*port, width, height, band * LANES, block, port->paired, true);
    else if (port->paired)
        read_rows(*port, width, height, band * LANES, block, true, false);
    else
        read_rows(*port, width, height, band * LANES, block, false, false);
}

INLINE void write_rows(sgm_port port, int64_t width, int64_t height, int64_t column,
                       const point *block, const int32_t *places, bool paired, bool factored)
{
    real *re = (real *)port.parts[0].data;
    real *im = (real *)port.parts[1].data;
    const real scale = (real)port.scale;
    const real im_scale = port.conjugate ? -scale : scale;
    for (int64_t row = 0, at = column; row < height; row++, at += width) {
        const int64_t row_end = at - column + width;
        point value = block[places[row]];
        if (factored)
            value = times(value, conjugate(factors_at(&port, at)));
        value = (point){value.re * scale, value.im * im_scale};
        if (paired) {
            store_pairs(re, 2 * at, sgm_min(2 * row_end, port.parts[0].count), value);
        } else {
            store_before(re, at, sgm_min(row_end, port.parts[0].count), value.re);
            store_before(im, at, sgm_min(row_end, port.parts[1].count), value.im);
        }
    }
}

static void write_band(const sgm_port *port, int64_t width, int64_t height, int64_t band,
                       const void *block, const int32_t *places)
{
    if (port->factors)
        write_rows(*port, width, height, band * LANES, block, places, port->paired, true);
    else if (port->paired)
        write_rows(*port, width, height, band * LANES, block, places, true, false);
    else
        write_rows(*port, width, height, band * LANES, block, places, false, false);
}

static void turn(const sgm_grid *grid, int64_t band, const void *block, void *middle)
{
    const int64_t squares = grid->middle_bands;
    const int64_t stride = grid->middle_stride;
    const point *fine = (const point *)grid->fine + band * LANES;
    const point *coarse = (const point *)grid->coarse + band * squares;
    const int32_t *places = grid->down.places;
    const point *from = block;
    for (int64_t square = 0; square < squares; square++) {
        point *to = (point *)middle + square * stride + band * LANES;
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

static void turn_back(const sgm_grid *grid, int64_t band, const void *middle, void *block)
{
    const int64_t squares = grid->middle_bands;
    const int64_t stride = grid->middle_stride;
    const point *fine = (const point *)grid->fine + band * LANES;
    const point *coarse = (const point *)grid->coarse + band * squares;
    const int32_t *places = grid->across.places + band * LANES;
    for (int64_t square = 0; square < squares; square++) {
        const point *from = (const point *)middle + square * stride;
        point *to = (point *)block + square * LANES;
        vector re[LANES];
        vector im[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            re[i] = from[places[i]].re;
        transpose_square(re);
        UNROLL
        for (int i = 0; i < LANES; i++)
            im[i] = from[places[i]].im;
        transpose_square(im);
        const point shared = coarse[square];
        UNROLL
        for (int i = 0; i < LANES; i++)
            to[i] = times((point){re[i], im[i]}, times(fine[i], shared));
    }
}

static void multiply(const sgm_columns *columns, const void *a, const void *b, void *block)
{
    const int32_t *bins = columns->bins;
    for (int64_t at = 0, end = columns->length; at < end; at++)
        ((point *)block)[bins[at]] =
            conjugate(times(((const point *)a)[at], ((const point *)b)[at]));
}

/* Real i of each frame goes to vector i * spacing. Every other one is multiplied by signs[1]. */
INLINE void read_strip(sgm_strip strip, int64_t frames, int64_t reals, vector *to, int64_t spacing,
                       const real signs[2])
{
    for (int64_t at = 0; at < reals; at += LANES) {
        vector square[LANES] = {0};
        if (at < strip.count) {
            UNROLL
            for (int i = 0; i < LANES; i++) {
                const char *frame = strip.data + sgm_min(i, frames - 1) * strip.step;
                square[i] = load_before((const real *)frame, at, strip.count);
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
                   (const real[]){part ? sign : 1, port->paired || part ? sign : 1});
}

/* With pairs, `from` is the block. Otherwise it is that part of its first point. */
INLINE void write_strip(sgm_strip strip, int64_t frames, const vector *from, const int32_t *places,
                        bool paired, const real scales[2])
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
        for (int i = 0; i < LANES; i++)
            if (i < frames)
                store_before((real *)(strip.data + i * strip.step), at, strip.count, square[i]);
    }
}

static void write_frames(const sgm_port *port, int64_t frames, const void *block,
                         const int32_t *places)
{
    const real scale = (real)port->scale;
    const real scales[2] = {scale, port->conjugate ? -scale : scale};
    if (port->paired)
        write_strip(port->parts[0], frames, block, places, true, scales);
    else
        for (int part = 0; part < 2; part++)
            write_strip(port->parts[part], frames, (const vector *)block + part, places, false,
                        (const real[]){scales[part], scales[part]});
}

SGM_KERNELS(sgm_block_kernels) = {
    read_band, write_band, turn, turn_back, multiply, read_frames, write_frames,
};
