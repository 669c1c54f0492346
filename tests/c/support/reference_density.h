/* Kernel density estimates by plain loops in long double, a step at a time. */
#ifndef TESTS_REFERENCE_DENSITY_H
#define TESTS_REFERENCE_DENSITY_H

#include "support/guarded.h"

/* Copies the values that count, in ascending order, and returns how many they are. */
int64_t reference_sorted(const exact *x, int64_t samples, bool skip_zeros, exact *sorted);

/* All of a summary but its number of peaks. */
void reference_summary(const exact *sorted, int64_t count, const sgm_density_options *options,
                       exact *summary);

/* The curve with a summary's bandwidth and ends. */
void reference_curve(const exact *sorted, int64_t count, const exact *summary, int64_t points,
                     exact *curve);

/* Writes the peaks' points, and returns how many they are. */
int64_t reference_peaks(const exact *curve, int64_t points, double threshold, int64_t *peaks);

#endif
