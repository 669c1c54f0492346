#include "simd/copy.h"

#include "base/memory.h"
#include "simd/transpose.h"

/* The processor does not foresee reads or writes that are many lines apart. */
#define SQUARES_AHEAD 2

/* The last squares overlap the ones before. */
INLINE void transpose_squares(const char *from, int64_t from_step, int64_t rows, int64_t columns,
                              char *to, int64_t to_step, bool streaming)
{
    const bool tall = rows > columns;
    for (int64_t along = 0; along < (tall ? rows : columns); along += LANES) {
        for (int64_t across = 0; across < (tall ? columns : rows); across += LANES) {
            const int64_t row = sgm_min(tall ? along : across, rows - LANES);
            const int64_t column = sgm_min(tall ? across : along, columns - LANES);
            const char *source = from + row * from_step + column * (int64_t)sizeof(real);
            char *target = to + column * to_step + row * (int64_t)sizeof(real);
            const char *far = tall ? source : target;
            const int64_t far_step = tall ? from_step : to_step;
            vector square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++) {
                memcpy(&square[i], source + i * from_step, sizeof(vector));
                if (!streaming)
                    prefetch(far, (SQUARES_AHEAD * LANES + i) * far_step);
            }
            transpose_square(square);
            UNROLL
            for (int i = 0; i < LANES; i++)
                store_either((real *)(target + i * to_step), square[i], streaming);
        }
    }
}

/* For fewer columns than lanes. */
static void split_rows(const char *from, int64_t from_step, int64_t rows, int64_t columns, char *to,
                       int64_t to_step)
{
    for (int64_t along = 0; along < rows; along += LANES) {
        const int64_t row = sgm_min(along, rows - LANES);
        vector square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = load_first((const real *)(from + (row + i) * from_step), columns);
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            if (i < columns)
                store((real *)(to + i * to_step) + row, square[i]);
    }
}

/* For fewer rows than lanes. */
static void join_rows(const char *from, int64_t from_step, int64_t rows, int64_t columns, char *to,
                      int64_t to_step)
{
    for (int64_t along = 0; along < columns; along += LANES) {
        const int64_t column = sgm_min(along, columns - LANES);
        vector square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = load((const real *)(from + sgm_min(i, rows - 1) * from_step) + column);
        transpose_square(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            store_first((real *)(to + (column + i) * to_step), square[i], rows);
    }
}

/* Stereo without gaps, which is too common to go through whole squares. */
static void split_pairs(const char *from, int64_t rows, char *to, int64_t to_step)
{
    for (int64_t along = 0; along < rows; along += LANES) {
        const int64_t row = sgm_min(along, rows - LANES);
        const vector first = load((const real *)from + 2 * row);
        const vector second = load((const real *)from + 2 * row + LANES);
        store((real *)to + row, evens(first, second));
        store((real *)(to + to_step) + row, odds(first, second));
    }
}

static void join_pairs(const char *from, int64_t from_step, int64_t columns, char *to)
{
    for (int64_t along = 0; along < columns; along += LANES) {
        const int64_t column = sgm_min(along, columns - LANES);
        const vector left = load((const real *)from + column);
        const vector right = load((const real *)(from + from_step) + column);
        store((real *)to + 2 * column, zip_low(left, right));
        store((real *)to + 2 * column + LANES, zip_high(left, right));
    }
}

/* Streaming part of a cache line is slower than caching it. */
static void transpose_rows(const char *from, int64_t from_step, int64_t rows, int64_t columns,
                           char *to, int64_t to_step, bool streaming)
{
    const uintptr_t ends = (uintptr_t)to | (uintptr_t)to_step | (uintptr_t)rows * sizeof(real);
    if (columns == 2 && from_step == 2 * sizeof(real) && rows >= LANES)
        split_pairs(from, rows, to, to_step);
    else if (rows == 2 && to_step == 2 * sizeof(real) && columns >= LANES)
        join_pairs(from, from_step, columns, to);
    else if (columns < LANES)
        split_rows(from, from_step, rows, columns, to, to_step);
    else if (rows < LANES)
        join_rows(from, from_step, rows, columns, to, to_step);
    else if (streaming && ends % SGM_ALIGNMENT == 0 && rows <= columns)
        transpose_squares(from, from_step, rows, columns, to, to_step, true);
    else
        transpose_squares(from, from_step, rows, columns, to, to_step, false);
}

SGM_KERNELS(sgm_copy_kernels) = {LANES, transpose_rows};
