/* What the .simd.c files of matrix products share. */
#ifndef SGM_MATMUL_VECTORS_H
#define SGM_MATMUL_VECTORS_H

#include "ops/matmul/cpu.h"
#include "simd/vector.h"

/* How far ahead a batch of small matrices is fetched. */
#define PREFETCH_BYTES 2048

INLINE real sign_of(const sgm_matrix *matrix)
{
    return matrix->conjugated ? -1 : 1;
}

INLINE void prefetch_stored(const sgm_matrix *matrix, const void *start, int64_t bytes)
{
    for (int64_t line = 0; matrix->batch_stride != 0 && line < bytes; line += 64)
        prefetch(start, sgm_max(bytes, PREFETCH_BYTES) + line);
}

/* Interleaved complex sums, from b times a's real parts and b times a's imaginary parts. */
INLINE vector combine_parts(const sgm_product *product, vector by_real, vector by_imaginary)
{
    const real a_sign = sign_of(&product->a);
    const real b_sign = sign_of(&product->b);
    return by_real * splat_pair(1, b_sign) +
           swap_parts(by_imaginary) * splat_pair(-a_sign * b_sign, a_sign);
}

#endif
