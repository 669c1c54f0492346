/* A comparison's result as one bit for each lane, the first lane's lowest. */
#ifndef SGM_SIMD_LANE_BITS_H
#define SGM_SIMD_LANE_BITS_H

#include "simd/vector.h"

INLINE uint64_t lane_bits(vector_mask mask)
{
#if defined(__AVX512F__) && SGM_REAL_BITS == 32
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX512F__)
    return _mm512_movepi64_mask((__m512i)mask);
#elif defined(__x86_64__)
    return (uint64_t)REAL_INTRINSIC(movemask)((vector)mask);
#else
    uint64_t bits = 0;
    UNROLL
    for (int i = 0; i < LANES; i++)
        bits |= (uint64_t)(mask[i] & 1) << i;
    return bits;
#endif
}

#endif
