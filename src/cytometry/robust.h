/* Medians, rounded as R rounds them. The values must not be NaN, and are reordered. */
#ifndef SGM_CYTOMETRY_ROBUST_H
#define SGM_CYTOMETRY_ROBUST_H

#include <stdint.h>

/* NaN if there are none. */
double sgm_median_of(double *values, int64_t count);

typedef struct sgm_band {
    double low, high;
} sgm_band;

/* The median less and plus so many MADs, scaled for a normal distribution. It spoils the values. */
sgm_band sgm_mad_band(double *values, int64_t count, double mads);

#endif
