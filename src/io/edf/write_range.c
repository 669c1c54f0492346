/* Choosing a channel's range, whose ends have 8 characters each. */
#include "io/edf/number.h"
#include "io/edf/writer.h"

#include <math.h>

/* An end that is within this part of a step counts as being on a grid. */
#define GRID_SLACK 0.01

/* How many stored values are tried at each end, for one whose physical value can be stated. */
#define MOST_TRIES 4096

/* Not every reader takes an exponent, so it must narrow the range by this factor. */
#define EXPONENT_GAIN 4

static double highest(int bits)
{
    return ldexp(1, bits - 1) - 1;
}

static double lowest(int bits)
{
    return -ldexp(1, bits - 1);
}

/* The stored values that the grid gives to the least and the most, in rising order. */
static void find_stored(const sgm_edf_values *values, double *least, double *most)
{
    const double a = rint((values->least - values->offset) / values->gain);
    const double b = rint((values->most - values->offset) / values->gain);
    *least = fmin(a, b);
    *most = fmax(a, b);
}

static sgm_edf_range enclose(double least, double most, int bits)
{
    const sgm_edf_range plain = {sgm_edf_round(least, floor, false),
                                 sgm_edf_round(most, ceil, false), lowest(bits), highest(bits)};
    const sgm_edf_range other = {sgm_edf_round(least, floor, true), sgm_edf_round(most, ceil, true),
                                 lowest(bits), highest(bits)};
    return sgm_edf_gain(plain) <= EXPONENT_GAIN * sgm_edf_gain(other) ? plain : other;
}

/* Moves *stored towards `limit` until its physical value can be stated, and gives that, or NaN. */
static double find_end(const sgm_edf_values *values, double *stored, double limit)
{
    const double step = *stored < 0 ? 1 : -1;
    const double slack = GRID_SLACK * fabs(values->gain);
    for (int i = 0; i < MOST_TRIES && (limit - *stored) * step >= 0; i++) {
        const double physical = *stored * values->gain + values->offset;
        const double plain = sgm_edf_round(physical, round, false);
        const double stated =
            fabs(plain - physical) <= slack ? plain : sgm_edf_round(physical, round, true);
        if (fabs(stated - physical) <= slack)
            return stated;
        *stored += step;
    }
    return NAN;
}

/* A wide range on the grid that holds these stored values; a NaN is in it if there is none. */
static sgm_edf_range widest_on_grid(const sgm_edf_values *values, double least, double most,
                                    int bits)
{
    sgm_edf_range range = {0, 0, lowest(bits), highest(bits)};
    range.physical_min = find_end(values, &range.digital_min, least);
    range.physical_max = find_end(values, &range.digital_max, most);
    return range;
}

static bool is_usable(sgm_edf_range range, int bits)
{
    return range.digital_min >= lowest(bits) && range.digital_max <= highest(bits) &&
           range.digital_min < range.digital_max && range.digital_min == floor(range.digital_min) &&
           range.digital_max == floor(range.digital_max) &&
           range.physical_min != range.physical_max && *sgm_edf_print(range.physical_min).text &&
           *sgm_edf_print(range.physical_max).text;
}

sgm_edf_range sgm_edf_fit_range(const sgm_edf_values *values, int bits)
{
    if (values->least > values->most)
        return enclose(-1, 1, bits);
    if (values->is_on_grid) {
        double least = 0;
        double most = 0;
        find_stored(values, &least, &most);
        const sgm_edf_range old = values->old;
        if (is_usable(old, bits) && least >= old.digital_min && most <= old.digital_max)
            return old;
        const sgm_edf_range wide = widest_on_grid(values, least, most, bits);
        if (is_usable(wide, bits))
            return wide;
    }
    const sgm_edf_range range = enclose(values->least, values->most, bits);
    if (is_usable(range, bits))
        return range;
    /* A constant is stated by the lower end alone. */
    return enclose(values->least, values->least + fmax(fabs(values->least) / 100, 1e-6), bits);
}

sgm_edf_range sgm_edf_fixed_range(const sgm_edf_values *values, int bits)
{
    double least = 0;
    double most = 0;
    if (values->least <= values->most)
        find_stored(values, &least, &most);
    const sgm_edf_range wide = widest_on_grid(values, least < lowest(bits) ? 0 : least,
                                              most > highest(bits) ? 0 : most, bits);
    return is_usable(wide, bits)
               ? wide
               : enclose(lowest(bits) * values->gain, highest(bits) * values->gain, bits);
}

sgm_edf_range sgm_edf_code_range(const sgm_edf_values *values, int bits)
{
    const bool is_signed =
        rint(values->least) >= lowest(bits) && rint(values->most) <= highest(bits);
    const double shift = is_signed ? 0 : -lowest(bits);
    return (sgm_edf_range){lowest(bits) + shift, highest(bits) + shift, lowest(bits),
                           highest(bits)};
}
