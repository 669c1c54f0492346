/* Rows that are hard on statistics, and checks of one row's results against plain loops. */
#ifndef TESTS_REFERENCE_STATISTICS_H
#define TESTS_REFERENCE_STATISTICS_H

#include "support/guarded.h"

/* New memory. Each row is of a random kind: noise, under an offset, of few levels, sorted, with an
 * outlier or over many octaves; and some have values that are not finite. */
exact *awkward_rows(sgm_type type, int64_t rows, int64_t samples);

/* Values that a type holds. */
typedef struct test_row {
    sgm_type type;
    const exact *values;
    int64_t samples;
} test_row;

/* `mean_rest` counts as part of the mean. */
void check_moments(test_row row, sgm_moments got);

/* A result that is not interpolated must be exact, and a median the rounded mean of two. */
void check_quantiles(test_row row, sgm_quantile_kind kind, const double *shares, int64_t count,
                     const exact *got);

void check_histogram(test_row row, double low, double high, int64_t bins, const exact *got);

#endif
