/* Finding a quantile in constant memory. A value's key is its bits, changed so that keys are in the
 * order of the values, at the top of 64 bits. Each pass counts the next digit of the keys that
 * begin as the wanted one does, which tells that digit of it. */
#ifndef SGM_STATISTICS_SEARCH_H
#define SGM_STATISTICS_SEARCH_H

#include "base/sizes.h"
#include "sigmill/array.h"

/* The bits that a pass counts, after those that are known. */
typedef struct sgm_digit {
    int known, bits;
} sgm_digit;

/* For the two values that a quantile lies between. It starts as zeros. */
typedef struct sgm_rank_search {
    uint64_t prefixes[2];
    int64_t ranks[2]; /* among the keys with that prefix */
    int64_t count;    /* of the finite values */
} sgm_rank_search;

/* Where a share lies among so many sorted values, at least one. */
typedef struct sgm_place {
    int64_t ranks[2]; /* the same one twice if it falls on a value */
    double fraction;
} sgm_place;

sgm_place sgm_place_of(double share, int64_t count);
double sgm_interpolate(double low, double high, double fraction);

/* The nearest value that the type holds. */
double sgm_rounded(double value, sgm_type type);

/* The digit after `last`, which is {0, 0} at first. It has no bits once the whole key is known.
 * No digit crosses a 32-bit word. */
sgm_digit sgm_next_digit(sgm_digit last, int most_bits, sgm_type type);

/* A search has a row of counts for each prefix, of which equal prefixes use only the first. */
static inline int64_t sgm_digit_counts(sgm_digit digit)
{
    return (int64_t)2 << digit.bits;
}

/* While nothing is known, one search counts for all. */
static inline int64_t sgm_searches_counted(sgm_digit digit, int64_t searches)
{
    return digit.known > 0 ? searches : 1;
}

/* False if the counts lack a rank, so that they cannot be of the same values as the last were. */
bool sgm_rank_search_narrow(sgm_rank_search *search, double share, sgm_digit digit,
                            const int64_t *counts);

double sgm_rank_search_result(const sgm_rank_search *search, double share, sgm_type type);

#endif
