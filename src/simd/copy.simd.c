#include "simd/copy.h"

#include "base/memory.h"
#include "simd/transpose.h"

/* The processor does not foresee reads or writes that are many lines apart. */
#define SQUARES_AHEAD 2

/* A few interleaved channels are mostly turned in short pieces, each of which follows the last. */
#define FEW_BYTES_AHEAD 2048

INLINE void prefetch_lines(const char *first, int64_t bytes)
{
    for (int64_t byte = 0; byte < bytes; byte += SGM_ALIGNMENT)
        prefetch(first, FEW_BYTES_AHEAD + byte);
}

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
        prefetch_lines(from + row * from_step, sgm_min(from_step, VECTOR_BYTES) * LANES);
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
        prefetch_lines(to + column * to_step, sgm_min(to_step, VECTOR_BYTES) * LANES);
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

/* Two, four or eight channels without gaps need fewer shuffles than whole squares. */
INLINE bool transpose_few(const char *from, int64_t from_step, int64_t rows, int64_t columns,
                          char *to, int64_t to_step, int few)
{
    const int64_t size = sizeof(real);
    if (few >= LANES)
        return false;
    if (columns == few && from_step == few * size) {
        for (int64_t along = 0; along < rows; along += LANES) {
            const int64_t row = sgm_min(along, rows - LANES);
            prefetch_lines(from + row * from_step, LANES * from_step);
            turn_block((const real *)from + row * few, LANES, (real *)to + row, to_step / size, few,
                       false);
        }
        return true;
    }
    if (rows == few && to_step == few * size) {
        for (int64_t along = 0; along < columns; along += LANES) {
            const int64_t column = sgm_min(along, columns - LANES);
            prefetch_lines(to + column * to_step, LANES * to_step);
            turn_block((const real *)from + column, from_step / size, (real *)to + column * few,
                       LANES, few, true);
        }
        return true;
    }
    return false;
}

/* Streaming part of a cache line is slower than caching it. */
static void transpose_rows(const char *from, int64_t from_step, int64_t rows, int64_t columns,
                           char *to, int64_t to_step, bool streaming)
{
    const uintptr_t ends = (uintptr_t)to | (uintptr_t)to_step | (uintptr_t)rows * sizeof(real);
    if (transpose_few(from, from_step, rows, columns, to, to_step, 2) ||
        transpose_few(from, from_step, rows, columns, to, to_step, 4) ||
        transpose_few(from, from_step, rows, columns, to, to_step, 8))
        return;
    if (columns < LANES)
        split_rows(from, from_step, rows, columns, to, to_step);
    else if (rows < LANES)
        join_rows(from, from_step, rows, columns, to, to_step);
    else if (streaming && ends % SGM_ALIGNMENT == 0 && rows <= columns)
        transpose_squares(from, from_step, rows, columns, to, to_step, true);
    else
        transpose_squares(from, from_step, rows, columns, to, to_step, false);
}

/* Nothing past the last value is read. */
static void take_evens(const void *from, int64_t count, void *to)
{
    const real *pairs = from;
    for (int64_t i = 0; i < count; i += LANES)
        store_before(to, i, count,
                     evens(load_before(pairs, 2 * i, 2 * count - 1),
                           load_before(pairs, 2 * i + LANES, 2 * count - 1)));
}

SGM_KERNELS(sgm_copy_kernels) = {LANES, transpose_rows, take_evens};
