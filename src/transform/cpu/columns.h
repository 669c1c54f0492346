/* FFTs of columns: one transform in each lane of a vector, which needs no shuffles. They work on a
 * block of *points*, each a vector of real parts and then one of imaginary parts. */
#ifndef SGM_TRANSFORM_CPU_COLUMNS_H
#define SGM_TRANSFORM_CPU_COLUMNS_H

#include "simd/isa.h"
#include "transform/roots.h"

/* A butterfly's work grows with the square of an odd radix. Past this, Bluestein's way is faster.
 */
#define SGM_LARGEST_RADIX 61

/* Enough for the longest column, which is under 2^20. */
#define SGM_MAX_PASSES 16

/* Decimation in frequency: turns each transform of radix * span points into `radix` of `span`. */
typedef struct sgm_pass {
    int64_t radix, span;
    const void *roots;    /* the radix's own */
    const void *twiddles; /* radix - 1 for each step of the span */
} sgm_pass;

typedef struct sgm_columns {
    int64_t length;
    int pass_count;
    sgm_pass passes[SGM_MAX_PASSES];
    void *numbers; /* what the passes point into */
    /* The passes leave bin k at places[k]. Zeros fill up the last vector. */
    int32_t *places;
} sgm_columns;

typedef struct sgm_column_kernels {
    int64_t lanes;
    /* The forward transform, in place. */
    void (*transform)(const sgm_columns *columns, void *block);
    /* The conjugate of the circular convolution with a block that was transformed, times the
     * length, and in order. The length is above 1, and has no prime factor over 7. */
    void (*convolve)(const sgm_columns *columns, void *block, const void *spectrum);
} sgm_column_kernels;

SGM_PICK_KERNELS(sgm_column_kernels)

/* Whether no prime factor is over SGM_LARGEST_RADIX, as a column's length must have it. */
bool sgm_is_smooth(int64_t length);

/* About the cycles that one point takes. */
double sgm_columns_cost(int64_t length);

/* Release them even if this fails. */
sgm_status sgm_columns_init(sgm_columns *columns, int64_t length, int64_t lanes,
                            sgm_type precision);
void sgm_columns_release(sgm_columns *columns);

static inline void sgm_set_real(void *table, sgm_type precision, int64_t index, double value)
{
    if (precision == SGM_F32)
        ((float *)table)[index] = (float)value;
    else
        ((double *)table)[index] = value;
}

/* Its imaginary part goes `apart` reals after its real part. */
static inline void sgm_set_number(void *table, sgm_type precision, int64_t index, int64_t apart,
                                  sgm_number value)
{
    sgm_set_real(table, precision, index, value.re);
    sgm_set_real(table, precision, index + apart, value.im);
}

#endif
