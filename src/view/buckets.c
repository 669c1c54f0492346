#include "view/buckets.h"

#include <math.h>

/* A pair without a value is NaN, which fails every comparison. */
#define METHODS(name, kept, real, lowest, highest)                                            \
    static void clear_##name(void *bucket, int64_t rows)                                      \
    {                                                                                         \
        for (int64_t row = 0; row < rows; row++) {                                            \
            ((kept *)bucket)[row] = highest;                                                  \
            ((kept *)bucket)[rows + row] = lowest;                                            \
        }                                                                                     \
    }                                                                                         \
                                                                                              \
    static void merge_##name(void *into, const void *buckets, int64_t count, int64_t rows,    \
                             sgm_range some)                                                  \
    {                                                                                         \
        kept *restrict lows = into;                                                           \
        kept *restrict highs = (kept *)into + rows;                                           \
        for (const kept *from = buckets; count > 0; count--, from += 2 * rows) {              \
            for (int64_t row = some.begin; row < some.end; row++) {                           \
                lows[row] = from[row] < lows[row] ? from[row] : lows[row];                    \
                highs[row] = from[rows + row] > highs[row] ? from[rows + row] : highs[row];   \
            }                                                                                 \
        }                                                                                     \
    }                                                                                         \
                                                                                              \
    static void include_##name(void *buckets, const void *pairs, int64_t count, int64_t rows, \
                               int64_t row)                                                   \
    {                                                                                         \
        kept *low = (kept *)buckets + row;                                                    \
        for (const real *pair = pairs; count > 0; count--, pair += 2, low += 2 * rows) {      \
            low[0] = pair[0] < (real)low[0] ? (kept)pair[0] : low[0];                         \
            low[rows] = pair[1] > (real)low[rows] ? (kept)pair[1] : low[rows];                \
        }                                                                                     \
    }                                                                                         \
                                                                                              \
    static void extract_##name(void *into, const void *bucket, int64_t rows, int64_t row)     \
    {                                                                                         \
        real *pair = into;                                                                    \
        const real low = (real)((const kept *)bucket)[row];                                   \
        const real high = (real)((const kept *)bucket)[rows + row];                           \
        if (low <= high) {                                                                    \
            pair[0] = pair[0] < low ? pair[0] : low;                                          \
            pair[1] = pair[1] > high ? pair[1] : high;                                        \
        }                                                                                     \
    }                                                                                         \
                                                                                              \
    static const sgm_bucket_methods name = {clear_##name, merge_##name, include_##name,       \
                                            extract_##name};

METHODS(i8, int8_t, float, INT8_MIN, INT8_MAX)
METHODS(u8, uint8_t, float, 0, UINT8_MAX)
METHODS(i16, int16_t, float, INT16_MIN, INT16_MAX)
METHODS(u16, uint16_t, float, 0, UINT16_MAX)
METHODS(i24, int32_t, float, -(1 << 23), (1 << 23) - 1)
METHODS(i32, int32_t, double, INT32_MIN, INT32_MAX)
METHODS(u32, uint32_t, double, 0, UINT32_MAX)
METHODS(f32, float, float, -INFINITY, INFINITY)
METHODS(f64, double, double, -INFINITY, INFINITY)

sgm_type sgm_bucket_type(sgm_type type)
{
    /* These are computed in float64, from which the largest do not convert back. */
    return type == SGM_I64 || type == SGM_U64 ? SGM_F64 : sgm_real_type(type);
}

const sgm_bucket_methods *sgm_bucket_methods_for(sgm_type bucket_type)
{
    static const sgm_bucket_methods *const methods[] = {
        [SGM_I8] = &i8,   [SGM_U8] = &u8,   [SGM_I16] = &i16, [SGM_U16] = &u16, [SGM_I24] = &i24,
        [SGM_I32] = &i32, [SGM_U32] = &u32, [SGM_F32] = &f32, [SGM_F64] = &f64,
    };
    return methods[bucket_type];
}
