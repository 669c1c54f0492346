/* Powers of bins, for the .simd.c files. */
#ifndef SGM_TRANSFORM_CPU_POWERS_H
#define SGM_TRANSFORM_CPU_POWERS_H

#include "transform/cpu/frames.h"
#include "transform/cpu/point.h"

INLINE vector power_of(point value)
{
    return value.re * value.re + value.im * value.im;
}

/* Writes a vector of them, which may be incomplete, or hold a bin that has no twin. */
INLINE void add_powers(const sgm_powers *sink, int64_t at, vector powers)
{
    const vector_mask numbers = lane_numbers() + (lane_int)at;
    const vector_mask lone = (numbers == 0) | (numbers == (lane_int)sink->lone);
    const vector gain = choose(lone, splat(1), splat((real)sink->gain));
    const vector before = sink->add ? load_before(sink->to, at, sink->count) : splat(0);
    store_before(sink->to, at, sink->count, before + gain * powers);
}

#endif
