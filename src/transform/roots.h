/* Roots of unity in float64, from which every table of twiddles is filled. */
#ifndef SGM_TRANSFORM_ROOTS_H
#define SGM_TRANSFORM_ROOTS_H

#include "sigmill/status.h"

typedef struct sgm_number {
    double re, im;
} sgm_number;

static inline sgm_number sgm_times(sgm_number a, sgm_number b)
{
    return (sgm_number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* exp(-2 pi i k / n), for k >= 0 and n up to 2^60, to half an ulp or so. */
sgm_number sgm_root(int64_t k, int64_t n);

/* For many roots of one n: each is the product of two that sgm_root() gave. */
typedef struct sgm_roots {
    int64_t n;
    int shift;
    sgm_number *fine, *coarse;
} sgm_roots;

/* Release them even if this fails. */
sgm_status sgm_roots_init(sgm_roots *roots, int64_t n);
void sgm_roots_release(sgm_roots *roots);

/* For 0 <= k < n. */
static inline sgm_number sgm_roots_at(const sgm_roots *roots, int64_t k)
{
    return sgm_times(roots->coarse[k >> roots->shift],
                     roots->fine[k & (((int64_t)1 << roots->shift) - 1)]);
}

/* Bluestein's chirp exp(-pi i k^2 / length), from the roots of twice the length. */
static inline sgm_number sgm_chirp_at(const sgm_roots *roots, int64_t k)
{
    return sgm_roots_at(roots, k * k % roots->n);
}

#endif
