/* Transposes in vectors, for the .simd.c files. */
#ifndef SGM_SIMD_TRANSPOSE_H
#define SGM_SIMD_TRANSPOSE_H

#include "base/sizes.h"
#include "simd/vector.h"

/* Turns `count` vectors, a power of two, from one sequence each into their lanes interleaved. With
 * LANES vectors that is a transpose. */
INLINE void interleave(vector *rows, int count)
{
    UNROLL
    for (int round = 1; round < count; round *= 2) {
        vector zipped[LANES];
        UNROLL
        for (int64_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = zip_low(rows[i], rows[i + count / 2]);
            zipped[2 * i + 1] = zip_high(rows[i], rows[i + count / 2]);
        }
        UNROLL
        for (int i = 0; i < count; i++)
            rows[i] = zipped[i];
    }
}

/* The inverse of interleave(). */
INLINE void deinterleave(vector *rows, int count)
{
    UNROLL
    for (int round = 1; round < count; round *= 2) {
        vector split[LANES];
        UNROLL
        for (int64_t i = 0; i < count / 2; i++) {
            split[i] = evens(rows[2 * i], rows[2 * i + 1]);
            split[i + count / 2] = odds(rows[2 * i], rows[2 * i + 1]);
        }
        UNROLL
        for (int i = 0; i < count; i++)
            rows[i] = split[i];
    }
}

/* Shuffles within 16 bytes, and those of whole such quads, are the cheapest. */
#define QUAD (128 / SGM_REAL_BITS)
#define LANE_ZIPPED_IN_QUAD(i, first) \
    ((i) / QUAD * QUAD + (first) + (i) % QUAD / 2 + (i) % 2 * LANES)
#define LANE_ALTERNATE_QUAD(i, first) (((i) / QUAD * 2 + (first)) * QUAD + (i) % QUAD)

/* Transposes LANES vectors: first each square of quads' lanes, then the quads. */
INLINE void transpose_square(vector *rows)
{
    vector next[LANES];
    UNROLL
    for (int round = 1; round < QUAD; round *= 2) {
        UNROLL
        for (int i = 0; i < LANES; i += 2) {
            const int from = i / QUAD * QUAD + i % QUAD / 2;
            next[i] = SHUFFLE(rows[from], rows[from + QUAD / 2], LANE_ZIPPED_IN_QUAD, 0);
            next[i + 1] = SHUFFLE(rows[from], rows[from + QUAD / 2], LANE_ZIPPED_IN_QUAD, QUAD / 2);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
    UNROLL
    for (int round = QUAD; round < LANES; round *= 2) {
        UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            const int from = i / QUAD * 2 * QUAD + i % QUAD;
            next[i] = SHUFFLE(rows[from], rows[from + QUAD], LANE_ALTERNATE_QUAD, 0);
            next[i + LANES / 2] = SHUFFLE(rows[from], rows[from + QUAD], LANE_ALTERNATE_QUAD, 1);
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
}

/* Loads `count` vectors `from_step` apart, reorders them, and stores them `to_step` apart. */
INLINE void turn_block(const real *from, int64_t from_step, real *to, int64_t to_step, int count,
                       bool interleaving)
{
    vector block[LANES];
    UNROLL
    for (int i = 0; i < count; i++)
        block[i] = load(from + i * from_step);
    if (interleaving)
        interleave(block, count);
    else
        deinterleave(block, count);
    UNROLL
    for (int i = 0; i < count; i++)
        store(to + i * to_step, block[i]);
}

/* Does the matrices that have `few` rows or columns, a power of two, and a vector or more of the
 * other. */
INLINE bool transpose_narrow(const real *from, int64_t rows, int64_t columns, real *to, int few)
{
    const int64_t length = rows == few ? columns : rows;
    if (few >= LANES || (rows != few && columns != few) || length < LANES)
        return false;
    for (int64_t i = 0; i < length; i += LANES) {
        const int64_t at = sgm_min(i, length - LANES);
        if (rows == few)
            turn_block(from + at, columns, to + at * few, LANES, few, true);
        else
            turn_block(from + at * few, LANES, to + at, rows, few, false);
    }
    return true;
}

/* to[c][r] = from[r][c], both without gaps. The last blocks overlap the ones before. */
static inline void transpose(const real *restrict from, int64_t rows, int64_t columns,
                             real *restrict to)
{
    if (rows >= LANES && columns >= LANES) {
        for (int64_t r = 0; r < rows; r += LANES) {
            for (int64_t c = 0; c < columns; c += LANES) {
                const int64_t row = sgm_min(r, rows - LANES);
                const int64_t column = sgm_min(c, columns - LANES);
                turn_block(from + row * columns + column, columns, to + column * rows + row, rows,
                           LANES, true);
            }
        }
    } else if (!transpose_narrow(from, rows, columns, to, 2) &&
               !transpose_narrow(from, rows, columns, to, 4) &&
               !transpose_narrow(from, rows, columns, to, 8)) {
        const bool tall = rows > columns;
        for (int64_t i = 0; i < (tall ? columns : rows); i++)
            for (int64_t j = 0; j < (tall ? rows : columns); j++)
                to[tall ? i * rows + j : j * rows + i] =
                    from[tall ? j * columns + i : i * columns + j];
    }
}

#endif
