/* Seeded random numbers that are the same on every machine. */
#ifndef CLI_RANDOM_H
#define CLI_RANDOM_H

#include <stdint.h>

/* Steele, Lea and Flood's SplitMix64. Any value is a good state. */
static inline uint64_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Evenly spread over [low, high). */
static inline double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * 0x1p-53 * (double)(random_bits(state) >> 11);
}

/* A bell curve of mean 0 and deviation 1: the sum of four even 16-bit numbers. */
static inline double random_bell(uint64_t *state)
{
    const uint64_t bits = random_bits(state);
    const uint64_t sum =
        (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    return ((double)(int64_t)sum - 2 * 65535.0) / 37837.2;
}

#endif
