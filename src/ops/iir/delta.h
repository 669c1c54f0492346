/* The delta form of a cascade, in which a sample adds a little to each state:
 *
 *     y = b0 x + s1,   s1 = sign s1 + (p1 x + q1 y + s2),   s2 = sign s2 + (p2 x + q2 y)
 *
 * With poles near 1 (or near -1, where the sign is negative), a biquad's coefficients differ from
 * whole numbers only in their last digits. These are the differences themselves, so they keep their
 * accuracy in float32, and so do powers of the matrix that advances the states. A state's rounding
 * is also amplified far less. With a sign of 0, the form is SciPy's. */
#ifndef SGM_OPS_IIR_DELTA_H
#define SGM_OPS_IIR_DELTA_H

#include "ops/iir/iir.h"

typedef struct sgm_delta_section {
    double b0, p1, p2, q1, q2, sign;
} sgm_delta_section;

typedef struct sgm_delta {
    int count, states;
    sgm_delta_section sections[SGM_MAX_SECTIONS];
    /* The gain is spread so that every section's output is about as large as the input. Its output
     * and states are those of SciPy's section times 2 to this power. */
    int exponents[SGM_MAX_SECTIONS];
    double steady[2 * SGM_MAX_SECTIONS]; /* the state under a constant input of 1 */
    double peak_gain;
    /* What float32 arithmetic is expected to cost, over the input's peak and the peak gain. */
    double plain_error, compensated_error;
} sgm_delta;

sgm_delta sgm_delta_of(const sgm_iir *iir);

/* For float64 arithmetic, which needs neither the gain spread nor the figures after `steady`. */
sgm_delta sgm_delta_unscaled(const sgm_iir *iir, bool has_signs);

/* Convert a state in place. */
void sgm_delta_from_scipy(const sgm_delta *delta, double *state);
void sgm_delta_to_scipy(const sgm_delta *delta, double *state);

/* Takes one sample, and returns the output. */
double sgm_delta_step(const sgm_delta *delta, double *state, double x);

/* Fills the row-major square matrix that advances the states by a sample of 0. */
void sgm_delta_matrix(const sgm_delta *delta, double *matrix);

/* product = a b, for square matrices of that size. */
void sgm_delta_multiply(const sgm_delta *delta, const double *a, const double *b, double *product);

#endif
