/* Keeping some lanes of a vector, for the .simd.c files. */
#ifndef SGM_SIMD_COMPRESS_H
#define SGM_SIMD_COMPRESS_H

#include "simd/lane_bits.h"
#include "simd/vector.h"

/* Stores the lanes where the mask holds one after another, with every bit kept, and counts them.
 * It may spoil the rest of a whole vector's room. */
INLINE int64_t store_chosen(real *to, vector value, vector_mask mask)
{
#if defined(__AVX512F__)
    const unsigned lanes = (unsigned)lane_bits(mask);
    store(to, REAL_INTRINSIC(mask_compress)(value, lanes, value));
    return __builtin_popcount(lanes);
#elif defined(__AVX2__) && SGM_REAL_BITS == 32
    /* For each choice among four lanes, their numbers in order. */
    static const int32_t orders[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3},
    };
    const unsigned lanes = (unsigned)lane_bits(mask);
    const __m128i first = _mm_loadu_si128((const __m128i *)orders[lanes % 16]);
    const __m128i second = _mm_loadu_si128((const __m128i *)orders[lanes / 16]);
    _mm_storeu_ps(to, _mm_permutevar_ps(_mm256_castps256_ps128(value), first));
    _mm_storeu_ps(to + __builtin_popcount(lanes % 16),
                  _mm_permutevar_ps(_mm256_extractf128_ps(value, 1), second));
    return __builtin_popcount(lanes);
#else
    int64_t count = 0;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        to[count] = value[i];
        count -= mask[i];
    }
    return count;
#endif
}

#endif
