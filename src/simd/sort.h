/* Sorting networks on vectors, for the .simd.c files. Each lane is a problem of its own, and one
 * with a NaN in it gives any numbers. With constant sizes, the arrays are registers. */
#ifndef SGM_SIMD_SORT_H
#define SGM_SIMD_SORT_H

#include "simd/vector.h"

INLINE void order(vector *low, vector *high)
{
    const vector least = lesser(*low, *high);
    *high = greater(*low, *high);
    *low = least;
}

/* Orders the pairs `distance` apart whose first has `bit` equal to `wanted` in its place. */
INLINE void order_pairs(vector *values, int count, int bit, int wanted, int distance)
{
    UNROLL
    for (int i = 0; i < count; i++)
        if ((i & bit) == wanted && i + distance < count)
            order(&values[i], &values[i + distance]);
}

/* Merges the sorted sequences that have every (2 bit)th value into those with every (bit)th. */
INLINE void merge_interleaved(vector *values, int count, int bit)
{
    order_pairs(values, count, bit, 0, bit);
    if (bit < 16)
        order_pairs(values, count, bit, bit, 16 - bit);
    if (bit < 8)
        order_pairs(values, count, bit, bit, 8 - bit);
    if (bit < 4)
        order_pairs(values, count, bit, bit, 4 - bit);
    if (bit < 2)
        order_pairs(values, count, bit, bit, 2 - bit);
}

/* Batcher's merge exchange, for up to 32 values. The steps that no used result needs fall away. */
INLINE void sort_vectors(vector *values, int count)
{
    merge_interleaved(values, count, 16);
    merge_interleaved(values, count, 8);
    merge_interleaved(values, count, 4);
    merge_interleaved(values, count, 2);
    merge_interleaved(values, count, 1);
}

/* Sorts 2, 4, 8 or 16 values that, taken in a circle, rise once and fall once. */
INLINE void sort_bitonic(vector *values, int count)
{
    order_pairs(values, count, 8, 0, 8);
    order_pairs(values, count, 4, 0, 4);
    order_pairs(values, count, 2, 0, 2);
    order_pairs(values, count, 1, 0, 1);
}

INLINE bool any_lane(vector_mask mask)
{
    lane_int any = 0;
    UNROLL
    for (int i = 0; i < LANES; i++)
        any |= mask[i];
    return any != 0;
}

/* Place i of a list that is filled up to an even length. Infinities of either sign in turn keep the
 * middle where it is: an odd count's is the lower of the middle two. */
INLINE vector filler(int64_t i)
{
    return splat(i % 2 ? INFINITY : -INFINITY);
}

#endif
