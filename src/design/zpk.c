/* From roots to sections. The poles nearest the unit circle go last and take the zeros nearest to
 * them, which keeps the peaks of all sections low. */
#include "design/zpk.h"

#include "base/error.h"
#include "base/sizes.h"
#include "design/sos.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Distances closer than this are a tie, which must not be left to the rounding of a C library. */
#define TIE (8 * DBL_EPSILON)

/* A smaller gain in one section would take a float64 signal among the subnormal numbers. */
#define LEAST_GAIN 1e-290

static bool is_real(double complex root)
{
    return cimag(root) == 0;
}

/* Keeps one root of each conjugate pair, after filling up to `count` with roots at 0. */
static sgm_root_list upper_half(const sgm_root_list *roots, int count)
{
    sgm_root_list upper = {0};
    for (int i = 0; i < count; i++) {
        const double complex root = i < roots->count ? roots->at[i] : 0;
        if (cimag(root) >= 0)
            sgm_add_root(&upper, root);
    }
    return upper;
}

/* Removes the root that is nearest to `point`, or to the unit circle if that is NULL. A tie goes to
 * the one on the left. */
static double complex take_nearest(sgm_root_list *roots, const double complex *point,
                                   bool only_real)
{
    int best = -1;
    double least = INFINITY;
    for (int i = 0; i < roots->count; i++) {
        const double complex root = roots->at[i];
        if (only_real && !is_real(root))
            continue;
        const double distance = point ? cabs(root - *point) : fabs(1 - cabs(root));
        if (best < 0 || distance < least - TIE ||
            (distance <= least + TIE && creal(root) < creal(roots->at[best]))) {
            best = i;
            least = distance;
        }
    }
    const double complex taken = roots->at[best];
    roots->at[best] = roots->at[--roots->count];
    return taken;
}

/* Takes the nearest root and its conjugate, or the next real one: their number is even. Returns the
 * first, and gives the polynomial of both. */
static double complex take_pair(sgm_root_list *roots, const double complex *point, double *c)
{
    const double complex first = take_nearest(roots, point, false);
    const double x = creal(first);
    if (!is_real(first)) {
        c[0] = 1;
        c[1] = -2 * x;
        c[2] = x * x + cimag(first) * cimag(first);
        return first;
    }
    const double y = creal(take_nearest(roots, point, true));
    const double u[2] = {isinf(x) ? 0 : 1, isinf(x) ? 1 : 0 - x};
    const double v[2] = {isinf(y) ? 0 : 1, isinf(y) ? 1 : 0 - y};
    c[0] = u[0] * v[0];
    c[1] = u[0] * v[1] + u[1] * v[0];
    c[2] = u[1] * v[1] + 0; /* never -0 */
    return first;
}

static void apply_gain(const sgm_zpk *filter, int count, double *sections)
{
    double gain = ldexp(filter->gain, filter->exponent);
    int sharing = 1;
    if (filter->gain > 0 && gain < LEAST_GAIN) {
        gain = pow(filter->gain, 1.0 / count) * exp2((double)filter->exponent / count);
        sharing = count;
    }
    for (int s = 0; s < sharing; s++)
        for (int k = 0; k < 3; k++)
            sections[s * SGM_SECTION_SIZE + k] *= gain;
}

sgm_status sgm_zpk_to_sections(const sgm_zpk *filter, int *section_count, double *sections)
{
    const int64_t degree = sgm_max(filter->zeros.count, filter->poles.count);
    const int count = (int)sgm_max(sgm_divide_up(degree, 2), 1);
    sgm_root_list zeros = upper_half(&filter->zeros, 2 * count);
    sgm_root_list poles = upper_half(&filter->poles, 2 * count);
    double made[SGM_MAX_SECTIONS * SGM_SECTION_SIZE] = {0};
    for (int s = count - 1; s >= 0; s--) {
        double *section = made + s * SGM_SECTION_SIZE;
        const double complex pole = take_pair(&poles, NULL, section + 3);
        take_pair(&zeros, &pole, section);
    }
    apply_gain(filter, count, made);
    SGM_TRY(sgm_sos_check_numbers(made, count));
    *section_count = count;
    if (sections)
        memcpy(sections, made, sizeof *made * SGM_SECTION_SIZE * (size_t)count);
    return SGM_OK;
}
