/* The logicle scale. At a distance u above the place of 0, the biexponential that defines it is
 *
 *     unit * (expm1(b u) - (b / d)^2 expm1(-d u)),
 *
 * and below that place it is mirrored. In this form both terms are positive, so nothing cancels. */
#include "base/error.h"
#include "cytometry/transform.h"

#include <float.h>
#include <math.h>

/* More decades than any instrument has, and few enough that no exponential overflows. */
#define MOST_DECADES 50

/* Halley's method triples the digits, so a step this small in b u leaves only rounding. */
#define LAST_STEP 1e-5
#define MOST_STEPS 100

typedef struct logicle {
    double b, d, weight, unit;
    double zero; /* the place of 0 */
} logicle;

/* The d for which 2 ln(d / b) + width (b + d) = 0. As a function of ln(d / b) that is convex and
 * rises, so Newton's method descends on the root from 0 until rounding stops it. */
static double lower_rate(double b, double width)
{
    for (double x = 0;;) {
        const double next = x - (2 * x + width * b * (1 + exp(x))) / (2 + width * b * exp(x));
        if (!(next < x))
            return b * exp(x);
        x = next;
    }
}

static double biexponential(const logicle *scale, double u)
{
    return expm1(scale->b * u) - scale->weight * expm1(-scale->d * u);
}

static logicle logicle_of(const sgm_logicle_options *options)
{
    const double decades = options->m + options->a;
    logicle scale = {.b = decades * M_LN10, .zero = (options->w + options->a) / decades};
    scale.d = lower_rate(scale.b, options->w / decades);
    scale.weight = (scale.b / scale.d) * (scale.b / scale.d);
    scale.unit = options->t / biexponential(&scale, 1 - scale.zero);
    return scale;
}

/* The u at which the biexponential is `value` units. */
static double solve(const logicle *scale, double value)
{
    const double b = scale->b;
    const double d = scale->d;
    /* Both are upper bounds: one for where it is exponential, and one for where it is linear. */
    double u = fmin(log1p(value) / b, value / (b + scale->weight * d));
    for (int i = 0; i < MOST_STEPS; i++) {
        const double rising = expm1(b * u);
        const double falling = scale->weight * expm1(-d * u);
        const double slope = b * (rising + 1) + d * (falling + scale->weight);
        const double newton = (rising - falling - value) / slope;
        const double bend = (b * b * rising - d * d * falling) / slope;
        const double step = newton / (1 - newton * bend / 2);
        if (!isfinite(step)) /* so far out that the first bound is exact */
            break;
        u -= step;
        if (fabs(step) * b < LAST_STEP)
            break;
    }
    return u;
}

static void forward(const void *parameters, const double *block, int64_t channel, int64_t count,
                    double *values)
{
    const logicle *scale = parameters;
    for (int64_t i = 0; i < count; i++) {
        const double x = block[channel * SGM_EVENT_BLOCK + i];
        values[i] = scale->zero + copysign(solve(scale, fabs(x) / scale->unit), x);
    }
}

static void inverse(const void *parameters, const double *block, int64_t channel, int64_t count,
                    double *values)
{
    const logicle *scale = parameters;
    for (int64_t i = 0; i < count; i++) {
        const double u = block[channel * SGM_EVENT_BLOCK + i] - scale->zero;
        values[i] = copysign(scale->unit * biexponential(scale, fabs(u)), u);
    }
}

sgm_status sgm_logicle(sgm_device *device, const sgm_array *events, const int64_t *channels,
                       int64_t channel_count, const sgm_logicle_options *options)
{
    sgm_logicle_options own = SGM_LOGICLE_DEFAULTS;
    SGM_TRY(sgm_read_options(&own, sizeof own, options));
    sgm_events chosen;
    SGM_TRY(sgm_transform_open(events, channels, channel_count, &chosen));
    SGM_TRY(sgm_check_between("t", own.t, FLT_MIN, FLT_MAX));
    SGM_TRY(sgm_check_between("m", own.m, FLT_MIN, MOST_DECADES));
    SGM_TRY(sgm_check_between("w", own.w, 0, own.m / 2));
    SGM_TRY(sgm_check_between("a", own.a, -own.w, own.m - 2 * own.w));
    const logicle scale = logicle_of(&own);
    return sgm_transform_run(device, &chosen, own.inverse ? inverse : forward, &scale);
}
