/* Magnitude and phase in vectors, for the .simd.c files; polar.fragment explains the method. */
#ifndef SGM_COMPLEX_POLAR_H
#define SGM_COMPLEX_POLAR_H

#include "simd/vector.h"

#if SGM_REAL_BITS == 64
#define LARGE 0x1p400
#define STRETCH 0x1p720
#define SERIES_TERMS 20
#else
#define LARGE 0x1p50F
#define STRETCH 0x1p90F
#define SERIES_TERMS 9
#endif

/* A power of two that brings a size to where its square neither overflows nor underflows, or with
 * `stretch` as its reciprocal, takes it back. */
INLINE vector scale_for(vector size, real stretch)
{
    return choose(size > LARGE, splat(1 / stretch),
                  choose(size < 1 / LARGE, splat(stretch), splat(1)));
}

INLINE vector magnitude(vector x, vector y)
{
    const vector size = greater(greater(splat(0), absolute(x)), absolute(y));
    const vector scale = scale_for(size, STRETCH);
    x *= scale;
    y *= scale;
    return choose(size == INFINITY, size,
                  square_root(x * x + y * y) * scale_for(size, 1 / STRETCH));
}

INLINE vector octant_angle(vector low, vector high)
{
    const vector scale = scale_for(high, STRETCH);
    const vector y = low * scale;
    const vector x = high * scale;
    const vector_mask is_steep = y > (real)0.41421356 * x;
    const vector t = choose(is_steep, y - x, y) / choose(is_steep, y + x, x);
    vector series = splat(0);
    UNROLL
    for (int n = SERIES_TERMS - 1; n >= 0; n--)
        series = series * -(t * t) + 1 / (real)(2 * n + 1);
    const vector angle = t * series + choose(is_steep, splat(M_PI_4), splat(0));
    return choose(low == INFINITY, splat(M_PI_4), choose(high == 0, splat(0), angle));
}

INLINE vector phase(vector x, vector y)
{
    const vector across = absolute(x);
    const vector up = absolute(y);
    vector angle = octant_angle(lesser(across, up), greater(across, up));
    angle = choose(up > across, (real)M_PI_2 - angle, angle);
    angle = choose(sign_is_set(x), (real)M_PI - angle, angle);
    return choose(is_nan(x) | is_nan(y), splat(NAN), choose(sign_is_set(y), -angle, angle));
}

#endif
