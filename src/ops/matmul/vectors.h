/* What the .simd.c files of matrix products share. */
#ifndef SGM_MATMUL_VECTORS_H
#define SGM_MATMUL_VECTORS_H

#include "ops/matmul/cpu.h"
#include "simd/vector.h"

INLINE real sign_of(const sgm_matrix *matrix)
{
    return matrix->conjugated ? -1 : 1;
}

/* Interleaved complex sums, from b times a's real parts and b times a's imaginary parts. */
INLINE vector combine_parts(const sgm_product *product, vector by_real, vector by_imaginary)
{
    const real a_sign = sign_of(&product->a);
    const real b_sign = sign_of(&product->b);
    return by_real * splat_pair(1, b_sign) +
           swap_parts(by_imaginary) * splat_pair(-a_sign * b_sign, a_sign);
}

INLINE bool is_plain_square(const sgm_matrix *matrix, int64_t side)
{
    return !matrix->turned && matrix->row_stride == side && matrix->batch_stride == side * side;
}

/* Whether all three operands are stacks of squares of this side, without gaps. */
INLINE bool are_plain_squares(const sgm_product *product, int64_t side)
{
    return product->m == side && product->n == side && product->k == side &&
           is_plain_square(&product->a, side) && is_plain_square(&product->b, side) &&
           is_plain_square(&product->c, side);
}

#endif
