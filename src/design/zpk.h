/* Filters as zeros, poles and a gain, from which sections are made. */
#ifndef SGM_DESIGN_ZPK_H
#define SGM_DESIGN_ZPK_H

#include "sigmill/design.h"

#include <complex.h>

#define SGM_MAX_ROOTS (2 * SGM_MAX_SECTIONS)

/* A real root has an imaginary part of exactly 0. Any other is listed with its conjugate. */
typedef struct sgm_root_list {
    int count;
    double complex at[SGM_MAX_ROOTS];
} sgm_root_list;

static inline void sgm_add_root(sgm_root_list *roots, double complex root)
{
    roots->at[roots->count++] = root;
}

static inline void sgm_add_conjugates(sgm_root_list *roots, double complex root)
{
    sgm_add_root(roots, root);
    sgm_add_root(roots, conj(root));
}

/* The product of (1 - zero / z) over that of (1 - pole / z), times gain * 2^exponent. A zero at
 * infinity stands for a delay, 1 / z. */
typedef struct sgm_zpk {
    sgm_root_list zeros, poles;
    double gain;
    int exponent;
} sgm_zpk;

/* Pairs and orders the roots as scipy.signal.zpk2sos does. `sections` may be NULL. */
sgm_status sgm_zpk_to_sections(const sgm_zpk *filter, int *section_count, double *sections);

/* Appends the roots of c[0] x^degree + ... + c[degree], where c[0] is not 0. */
sgm_status sgm_polynomial_roots(const double *c, int degree, sgm_root_list *roots);

/* An analogue low-pass with its cut-off at 1 rad/s: the product of (1 - s / zero) over that of
 * (1 - s / pole), times the gain. */
typedef struct sgm_prototype {
    sgm_root_list zeros, poles;
    double gain;
} sgm_prototype;

/* For options that have been checked. */
void sgm_make_prototype(const sgm_iirfilter_options *options, sgm_prototype *prototype);

/* Appends an elliptic filter's roots. Where its pass band ends and where its stop band begins, the
 * power is divided by 1 + factor^2. */
void sgm_elliptic_roots(int order, double pass_factor, double stop_factor,
                        sgm_prototype *prototype);

/* Appends the poles of the Bessel filter whose delay is 1. */
void sgm_bessel_poles(int order, sgm_root_list *poles);

#endif
