/* From the coefficients (b, a) of a filter to its sections. */
#include "base/error.h"
#include "design/zpk.h"

#include <float.h>
#include <math.h>

static sgm_status check_coefficients(const char *name, const double *c, int count)
{
    if (count < 1 || count > SGM_MAX_ROOTS + 1)
        return sgm_fail(count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%s has %d coefficients; it must have 1 to %d", name, count,
                        SGM_MAX_ROOTS + 1);
    for (int k = 0; k < count; k++)
        if (!isfinite(c[k]))
            return sgm_fail(SGM_ERROR_ARGUMENT, "%s[%d] is %g; it must be finite", name, k, c[k]);
    return SGM_OK;
}

/* Taps often end in what rounding left of a 0. Those are taken as 0, because the huge and tiny
 * roots that they add would cost the others their accuracy. */
static sgm_status factor_numerator(const double *b, int count, sgm_zpk *filter)
{
    double negligible = 0;
    for (int k = 0; k < count; k++)
        negligible = fmax(negligible, fabs(b[k]) * (DBL_EPSILON / 2));
    int first = 0;
    int last = count - 1;
    for (; first < last && fabs(b[last]) <= negligible; last--)
        sgm_add_root(&filter->zeros, 0);
    for (; first < last && fabs(b[first]) <= negligible; first++)
        sgm_add_root(&filter->zeros, INFINITY);
    filter->gain = b[first];
    return sgm_polynomial_roots(b + first, last - first, &filter->zeros);
}

sgm_status sgm_tf2sos(const double *b, int b_count, const double *a, int a_count,
                      int *section_count, double *sections)
{
    SGM_REQUIRE(b);
    SGM_REQUIRE(a);
    SGM_REQUIRE(section_count);
    SGM_TRY(check_coefficients("b", b, b_count));
    SGM_TRY(check_coefficients("a", a, a_count));
    if (a[0] == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "a[0] is 0, which it must not be");

    sgm_zpk filter = {0};
    SGM_TRY(factor_numerator(b, b_count, &filter));
    filter.gain /= a[0];
    SGM_TRY(sgm_polynomial_roots(a, a_count - 1, &filter.poles));
    return sgm_zpk_to_sections(&filter, section_count, sections);
}
