/* Recursive filters against plain loops in long double. */
#ifndef TESTS_IIR_CASE_H
#define TESTS_IIR_CASE_H

#include "support/guarded.h"

typedef struct iir_case {
    sgm_device *device;
    sgm_type type;
    int64_t channels, samples;
    placement from, to;
    bool in_place;
    sgm_iir_options options; /* its sections are those below */
    double sections[6 * SGM_MAX_SECTIONS];
    double bound;      /* of the largest error over the input's peak; 0 is the usual one */
    sgm_range outputs; /* of a zero-phase filter; all of them if this is empty */
    char name[96];
} iir_case;

/* One planar float32 channel, and a causal filter of this design. */
iir_case iir_case_of(sgm_device *device, int64_t samples, sgm_iirfilter_options design);

/* Cut-offs are fractions of the rate. Chebyshev filters have 1 dB of ripple, or 60 of attenuation.
 */
sgm_iirfilter_options iir_design(sgm_filter_family family, sgm_band band, int order, double low,
                                 double high);

/* Filters one channel in place as SciPy's sosfilt, from and to a state of 2 values a section. */
void reference_sosfilt(const double *sections, int count, exact *x, int64_t samples, exact *state);

/* Checks every candidate on these samples, with random states if the options want them. Returns
 * the reference's outputs, in new memory. */
exact *check_iir_case(iir_case *own, exact *x);

#endif
