/* Arithmetic on sizes and positions. */
#ifndef SGM_BASE_SIZES_H
#define SGM_BASE_SIZES_H

#include <stdbool.h>
#include <stdint.h>

#define SGM_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define SGM_KIB ((int64_t)1 << 10)
#define SGM_MIB ((int64_t)1 << 20)
#define SGM_GIB ((int64_t)1 << 30)

/* Sizes and positions stay below this, so that a sum of a few cannot overflow. */
#define SGM_MAX_POSITION ((int64_t)1 << 60)

/* The half-open range begin ... end - 1. */
typedef struct sgm_range {
    int64_t begin, end;
} sgm_range;

static inline int64_t sgm_range_size(sgm_range range)
{
    return range.end - range.begin;
}

static inline int64_t sgm_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sgm_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t sgm_abs(int64_t value)
{
    return value < 0 ? -value : value;
}

static inline int64_t sgm_clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return sgm_min(sgm_max(value, lowest), highest);
}

/* For a >= 0 and b > 0. */
static inline int64_t sgm_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t sgm_round_up(int64_t value, int64_t multiple)
{
    return sgm_divide_up(value, multiple) * multiple;
}

/* The least n for which 2^n >= value. */
static inline int sgm_log2_up(int64_t value)
{
    return value <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)value - 1);
}

/* False if the product overflows. */
static inline bool sgm_multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

/* value * up / down, rounded down or up, for value >= 0 and factors in 1 ... 2^31. */
static inline int64_t sgm_scale_down(int64_t value, int64_t up, int64_t down)
{
    return value / down * up + value % down * up / down;
}

static inline int64_t sgm_scale_up(int64_t value, int64_t up, int64_t down)
{
    return value / down * up + sgm_divide_up(value % down * up, down);
}

#endif
