/* Points, for the .simd.c files: one complex number in each lane. */
#ifndef SGM_TRANSFORM_CPU_POINT_H
#define SGM_TRANSFORM_CPU_POINT_H

#include "simd/vector.h"

typedef struct point {
    vector re, im;
} point;

INLINE point plus(point a, point b)
{
    return (point){a.re + b.re, a.im + b.im};
}

INLINE point minus(point a, point b)
{
    return (point){a.re - b.re, a.im - b.im};
}

INLINE point times(point a, point b)
{
    return (point){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE point times_minus_i(point a)
{
    return (point){a.im, -a.re};
}

INLINE point conjugate(point a)
{
    return (point){a.re, -a.im};
}

INLINE point conjugate_of_product(point a, point b)
{
    return (point){a.re * b.re - a.im * b.im, -a.re * b.im - a.im * b.re};
}

INLINE point splat_number(const real *parts)
{
    return (point){splat(parts[0]), splat(parts[1])};
}

/* As load_before() and store_before(), for complex numbers whose parts alternate. `at` and `end`
 * count reals. */
INLINE point load_pairs(const real *array, int64_t at, int64_t end)
{
    const vector low = load_before(array, at, end);
    const vector high = load_before(array, at + LANES, end);
    return (point){evens(low, high), odds(low, high)};
}

INLINE void store_pairs(real *array, int64_t at, int64_t end, point value)
{
    store_before(array, at, end, zip_low(value.re, value.im));
    store_before(array, at + LANES, end, zip_high(value.re, value.im));
}

#endif
