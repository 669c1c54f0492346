/* Between two sections, a value is rounded at the size of the peak gain so far, and that error is
 * amplified by the peak gain of the rest. Their product is the *swell* at that place. SciPy's order
 * gives a wide band-stop all its upper poles first, and so a swell that can pass 2^53. */
#include "ops/iir/gains.h"

#include <math.h>
#include <string.h>

static const double fixed_frequencies[SGM_FIXED_FREQUENCIES] = {0, 0.3, 1.1, 3, 1e9};

/* Gains are only sampled, so a smaller saving than this may be none. */
#define WORTHWHILE_BITS 4

double sgm_quadratic_magnitude(double c0, double c1, double c2, double frequency)
{
    const double w = frequency;
    return hypot((c0 + c1 + c2) - (c0 - c1 + c2) * w * w, 2 * (c0 - c2) * w) / (1 + w * w);
}

static double log_gain(const sgm_biquad *s, double frequency)
{
    const double gain = sgm_quadratic_magnitude(s->b0, s->b1, s->b2, frequency) /
                        sgm_quadratic_magnitude(1, s->a1, s->a2, frequency);
    return fmin(fmax(log2(gain), SGM_SILENT), -SGM_SILENT);
}

sgm_gains sgm_gains_of(const sgm_iir *iir)
{
    sgm_gains gains = {.count = SGM_FIXED_FREQUENCIES};
    memcpy(gains.frequencies, fixed_frequencies, sizeof fixed_frequencies);
    for (int i = 0; i < iir->count; i++) {
        const sgm_biquad *s = &iir->sections[i];
        gains.frequencies[gains.count++] = sqrt(fabs((1 + s->a1 + s->a2) / (1 - s->a1 + s->a2)));
    }
    for (int i = 0; i < iir->count; i++)
        for (int k = 0; k < gains.count; k++)
            gains.whole[k] += log_gain(&iir->sections[i], gains.frequencies[k]);
    return gains;
}

void sgm_gains_pass(sgm_gains *gains, const sgm_biquad *section)
{
    for (int k = 0; k < gains->count; k++)
        gains->before[k] += log_gain(section, gains->frequencies[k]);
}

double sgm_gains_peak(const sgm_gains *gains, const double *values)
{
    double most = values[0];
    for (int k = 1; k < gains->count; k++)
        most = fmax(most, values[k]);
    return most;
}

static double swell_after(sgm_gains gains, const sgm_biquad *section)
{
    sgm_gains_pass(&gains, section);
    double rest = -INFINITY;
    for (int k = 0; k < gains.count; k++)
        rest = fmax(rest, gains.whole[k] - gains.before[k]);
    return sgm_gains_peak(&gains, gains.before) + rest;
}

static double largest_swell(sgm_gains gains, const sgm_biquad *sections, int count)
{
    double most = -INFINITY;
    for (int i = 0; i < count; i++) {
        most = fmax(most, swell_after(gains, &sections[i]));
        sgm_gains_pass(&gains, &sections[i]);
    }
    return most;
}

static int mildest(const sgm_gains *gains, const sgm_biquad *sections, int count)
{
    int best = 0;
    double least = INFINITY;
    for (int i = 0; i < count; i++) {
        const double swell = swell_after(*gains, &sections[i]);
        if (swell < least) {
            best = i;
            least = swell;
        }
    }
    return best;
}

static void order_greedily(sgm_gains gains, sgm_biquad *sections, int count)
{
    for (; count > 1; count--, sections++) {
        const int index = mildest(&gains, sections, count);
        const sgm_biquad next = sections[index];
        sections[index] = sections[0];
        sections[0] = next;
        sgm_gains_pass(&gains, &next);
    }
}

void sgm_iir_order_sections(sgm_iir *iir)
{
    const sgm_gains gains = sgm_gains_of(iir);
    sgm_biquad ordered[SGM_MAX_SECTIONS];
    memcpy(ordered, iir->sections, sizeof ordered);
    order_greedily(gains, ordered, iir->count);
    if (largest_swell(gains, ordered, iir->count) + WORTHWHILE_BITS <
        largest_swell(gains, iir->sections, iir->count))
        memcpy(iir->sections, ordered, sizeof ordered);
}
