#include "ops/statistics/search.h"

#include <math.h>
#include <string.h>

#define WORD_BITS 32

sgm_place sgm_place_of(double share, int64_t count)
{
    const double place = share * (double)(count - 1);
    const int64_t rank = sgm_min((int64_t)place, count - 1);
    const double fraction = place - floor(place);
    return (sgm_place){{rank, rank + (fraction > 0)}, fraction};
}

/* This form cannot overflow, and gives a median that is the rounded mean of the two. */
double sgm_interpolate(double low, double high, double fraction)
{
    return fmin(fmax((1 - fraction) * low + fraction * high, low), high);
}

double sgm_rounded(double value, sgm_type type)
{
    if (type != SGM_F32)
        return value;
    /* GCC 12 drops the rounding where it vectorises two of these together. */
    const volatile float narrow = (float)value;
    return narrow;
}

sgm_digit sgm_next_digit(sgm_digit last, int most_bits, sgm_type type)
{
    const int known = last.known + last.bits;
    if (known == 8 * (int)sgm_type_size(type))
        return (sgm_digit){known, 0};
    const int left = WORD_BITS - known % WORD_BITS;
    return (sgm_digit){known, (int)sgm_divide_up(left, sgm_divide_up(left, most_bits))};
}

bool sgm_rank_search_narrow(sgm_rank_search *search, double share, sgm_digit digit,
                            const int64_t *counts)
{
    const int64_t digits = (int64_t)1 << digit.bits;
    if (digit.known == 0) {
        for (int64_t i = 0; i < digits; i++)
            search->count += counts[i];
        memcpy(search->ranks, sgm_place_of(share, sgm_max(search->count, 1)).ranks,
               sizeof search->ranks);
    }
    const bool have_parted = search->prefixes[0] != search->prefixes[1];
    for (int end = 0; end < 2 && search->count > 0; end++) {
        const int64_t *row = counts + (have_parted ? end * digits : 0);
        int64_t found = 0;
        while (found < digits && search->ranks[end] >= row[found])
            search->ranks[end] -= row[found++];
        if (found == digits)
            return false;
        search->prefixes[end] |= (uint64_t)found << (64 - digit.known - digit.bits);
    }
    return true;
}

static double value_of(uint64_t key, sgm_type type)
{
    const uint64_t sign = UINT64_C(1) << 63;
    const uint64_t bits = key & sign ? key ^ sign : ~key;
    const uint32_t word = (uint32_t)(bits >> WORD_BITS);
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &word, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type == SGM_F32 ? narrow : wide;
}

double sgm_rank_search_result(const sgm_rank_search *search, double share, sgm_type type)
{
    if (search->count == 0)
        return NAN;
    return sgm_interpolate(value_of(search->prefixes[0], type), value_of(search->prefixes[1], type),
                           sgm_place_of(share, search->count).fraction);
}
