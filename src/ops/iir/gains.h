/* A cascade's gains where they may peak, and the order of its sections that keeps those low. */
#ifndef SGM_OPS_IIR_GAINS_H
#define SGM_OPS_IIR_GAINS_H

#include "ops/iir/iir.h"

/* Stands for the logarithm of a gain of 0. */
#define SGM_SILENT (-4000.0)

#define SGM_FIXED_FREQUENCIES 5
#define SGM_MOST_FREQUENCIES (SGM_MAX_SECTIONS + SGM_FIXED_FREQUENCIES)

/* A frequency is given as tan(pi f / rate), and a gain as its log2. */
typedef struct sgm_gains {
    int count;
    double frequencies[SGM_MOST_FREQUENCIES];
    double whole[SGM_MOST_FREQUENCIES];  /* of all sections */
    double before[SGM_MOST_FREQUENCIES]; /* of those that have been passed */
} sgm_gains;

/* Looks where each section resonates, and at a few fixed frequencies. */
sgm_gains sgm_gains_of(const sgm_iir *iir);

void sgm_gains_pass(sgm_gains *gains, const sgm_biquad *section);

/* The largest of `whole` or of `before`. */
double sgm_gains_peak(const sgm_gains *gains, const double *values);

/* |c0 z^2 + c1 z + c2| on the unit circle, without the cancellation of the plain sum. */
double sgm_quadratic_magnitude(double c0, double c1, double c2, double frequency);

/* Reorders the sections if that spares much rounding error. The filter stays the same. */
void sgm_iir_order_sections(sgm_iir *iir);

#endif
