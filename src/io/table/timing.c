#include "io/table/timing.h"

#include "base/sizes.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Steps that differ by less than this share of their mean are even. */
#define JITTER 0.01

/* Times rounded more coarsely than this share of a step could hide a lost row. */
#define COARSEST_ROUNDING 0.4

void sgm_timing_add(sgm_timing *timing, sgm_tick tick)
{
    if (timing->count == 0) {
        timing->first = tick;
        timing->least_step = INFINITY;
        timing->most_step = -INFINITY;
    } else {
        const double step = (tick.time - timing->last.time) / (double)(tick.row - timing->last.row);
        if (step < timing->least_step) {
            timing->least_step = step;
            timing->least_line = tick.line;
        }
        if (step > timing->most_step) {
            timing->most_step = step;
            timing->most_line = tick.line;
        }
    }
    timing->last = tick;
    timing->count++;
    if ((timing->count & (timing->count - 1)) == 0)
        timing->marks[__builtin_ctzll((uint64_t)timing->count)] = tick;
}

double sgm_timing_step(const sgm_timing *timing)
{
    if (timing->count < 2)
        return 0;
    return (timing->last.time - timing->first.time) /
           (double)(timing->last.row - timing->first.row);
}

/* What the times have lost by being doubles. */
static double noise(const sgm_timing *timing)
{
    return 2 * DBL_EPSILON * fmax(fabs(timing->first.time), fabs(timing->last.time));
}

bool sgm_timing_is_even(const sgm_timing *timing)
{
    if (timing->count < 2)
        return true;
    const double step = sgm_timing_step(timing);
    const double spread = timing->most_step - timing->least_step;
    const double digit = pow(10, round(log10(spread)));
    const bool is_rounding = fabs(spread - digit) <= JITTER * digit + noise(timing) &&
                             spread < COARSEST_ROUNDING * fabs(step);
    if (spread > JITTER * fabs(step) + noise(timing) && !is_rounding)
        return false;
    for (int i = 0; (uint64_t)timing->count >> i > 0; i++) {
        const sgm_tick *mark = &timing->marks[i];
        const double due = timing->first.time + step * (double)(mark->row - timing->first.row);
        if (fabs(mark->time - due) > fabs(step) / 2 + noise(timing))
            return false;
    }
    return true;
}

double sgm_tidy_rate(double rate)
{
    char text[32];
    snprintf(text, sizeof text, "%.12g", rate);
    const double tidy = strtod(text, NULL);
    return fabs(tidy - rate) <= 16 * DBL_EPSILON * rate ? tidy : rate;
}

double sgm_timing_rate(const sgm_timing *timing, double unit)
{
    const double rate = 1 / (fabs(sgm_timing_step(timing)) * unit);
    if (!isnormal(rate))
        return 0;
    const double spread = sgm_timing_is_even(timing) ? timing->most_step - timing->least_step : 0;
    const double doubt = (spread + noise(timing)) / fabs(timing->last.time - timing->first.time);
    const double whole = round(rate);
    return whole > 0 && fabs(whole - rate) <= doubt * rate ? whole : sgm_tidy_rate(rate);
}

double sgm_epoch_unit(double time)
{
    static const double units[] = {1, 1e-3, 1e-6, 1e-9};
    for (int i = 0; i < SGM_COUNT_OF(units); i++)
        if (time * units[i] >= 1e9 && time * units[i] < 4e9)
            return units[i];
    return 0;
}
