/* One call of a density plan on every candidate, checked against the reference. */
#ifndef TESTS_DENSITY_CASE_H
#define TESTS_DENSITY_CASE_H

#include "support/guarded.h"

typedef struct density_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    sgm_density_options options;
    placement from, to;
    int64_t position, first_set, sets;
    exact *x;
    guarded input;
    exact *summaries, *curves, *peaks; /* the last candidate's */
} density_case;

/* A set for each channel, in the device's best precision, with room for four peaks. */
density_case plain_density(sgm_device *device, int64_t channels, int64_t samples);

/* Leaves the results in the case. It must have curves. */
void run_density(density_case *own, exact *x);

/* The same without the checks. */
void run_density_unchecked(density_case *own, exact *x);

void free_densities(density_case *own);

#endif
