/* The analogue low-pass of each family. */
#include "design/zpk.h"

#include <math.h>

/* Halvings that narrow any bracket of the half-power frequency to rounding. */
#define BISECTIONS 64

/* The angle of the j-th of a Butterworth's pairs of poles from the negative real axis. */
static double pole_angle(int order, int j)
{
    return M_PI * (order - 1 - 2 * j) / (2 * order);
}

static void poles_on_ellipse(int order, double width, double height, sgm_root_list *poles)
{
    for (int j = 0; j < order / 2; j++) {
        const double angle = pole_angle(order, j);
        sgm_add_conjugates(poles, -width * cos(angle) + height * sin(angle) * I);
    }
    if (order % 2)
        sgm_add_root(poles, -width);
}

/* The e for which 1 + e^2 is this ratio of powers. */
static double ripple_factor(double decibels)
{
    return sqrt(expm1(decibels * (M_LN10 / 10)));
}

static void chebyshev1(int order, double ripple, sgm_prototype *prototype)
{
    const double spread = asinh(1 / ripple_factor(ripple)) / order;
    poles_on_ellipse(order, sinh(spread), cosh(spread), &prototype->poles);
    if (order % 2 == 0)
        prototype->gain = pow(10, -ripple / 20);
}

static void chebyshev2(int order, double attenuation, sgm_prototype *prototype)
{
    const double spread = asinh(ripple_factor(attenuation)) / order;
    poles_on_ellipse(order, sinh(spread), cosh(spread), &prototype->poles);
    for (int i = 0; i < order; i++)
        prototype->poles.at[i] = 1 / prototype->poles.at[i];
    for (int j = 0; j < order / 2; j++)
        sgm_add_conjugates(&prototype->zeros, I / sin(pole_angle(order, j)));
}

static void elliptic(const sgm_iirfilter_options *options, sgm_prototype *prototype)
{
    sgm_elliptic_roots(options->order, ripple_factor(options->ripple),
                       ripple_factor(options->attenuation), prototype);
    if (options->order % 2 == 0)
        prototype->gain = pow(10, -options->ripple / 20);
}

static double geometric_mean(const sgm_root_list *poles)
{
    double product = 1;
    for (int i = 0; i < poles->count; i++)
        product *= cabs(poles->at[i]);
    return pow(product, 1.0 / poles->count);
}

/* For a Bessel filter, whose gain only falls. */
static double half_power_frequency(const sgm_root_list *poles)
{
    double low = 0;
    double high = poles->count + 1;
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = (low + high) / 2;
        double loss = 1;
        for (int i = 0; i < poles->count; i++)
            loss *= cabs(1 - middle * I / poles->at[i]);
        *(loss < M_SQRT2 ? &low : &high) = middle;
    }
    return low;
}

static void bessel(int order, sgm_filter_family family, sgm_root_list *poles)
{
    sgm_bessel_poles(order, poles);
    if (family == SGM_BESSEL_DELAY)
        return;
    const double cutoff =
        family == SGM_BESSEL ? geometric_mean(poles) : half_power_frequency(poles);
    for (int i = 0; i < order; i++)
        poles->at[i] /= cutoff;
}

void sgm_make_prototype(const sgm_iirfilter_options *options, sgm_prototype *prototype)
{
    *prototype = (sgm_prototype){.gain = 1};
    if (options->family == SGM_BUTTERWORTH)
        poles_on_ellipse(options->order, 1, 1, &prototype->poles);
    else if (options->family == SGM_CHEBYSHEV1)
        chebyshev1(options->order, options->ripple, prototype);
    else if (options->family == SGM_CHEBYSHEV2)
        chebyshev2(options->order, options->attenuation, prototype);
    else if (options->family == SGM_ELLIPTIC)
        elliptic(options, prototype);
    else
        bessel(options->order, options->family, &prototype->poles);
}
