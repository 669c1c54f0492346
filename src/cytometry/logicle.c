/* The logicle scale. At a distance u above the place of 0, the biexponential that defines it is
 *
 *     unit * (expm1(b u) - (b / d)^2 expm1(-d u)),
 *
 * and below that place it is mirrored. In this form both terms are positive, so nothing cancels. */
#include "base/error.h"
#include "cytometry/transform.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* More decades than any instrument has, and few enough that no exponential overflows. */
#define MOST_DECADES 50

/* Halley's method triples the digits, so a step this small in b u leaves only rounding. */
#define LAST_STEP 1e-5
#define MOST_STEPS 100

/* The longest step in b u for which a short series gives the exponentials. */
#define SHORT_STEP (1.0 / 16)

/* Solutions to start from: 32 in each of 24 octaves, which reach far past the top of usual scales.
 */
#define NODE_BITS 5
#define NODES (24 << NODE_BITS)

/* A distance from the place of 0, and the biexponential's two terms there. */
typedef struct place {
    double u, rising, falling;
} place;

typedef struct logicle {
    double b, d, weight, unit;
    double zero; /* the place of 0 */
    double knee; /* the value at which b u would be 1, were the scale linear */
    place nodes[NODES];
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
    scale.knee = 1 + scale.b / scale.d;
    scale.unit = options->t / biexponential(&scale, 1 - scale.zero);
    return scale;
}

static place place_at(const logicle *scale, double u)
{
    return (place){u, expm1(scale->b * u), scale->weight * expm1(-scale->d * u)};
}

/* How far Halley's method would move from there, to reach `value` units. */
static inline double step_from(const logicle *scale, place at, double value)
{
    const double b = scale->b;
    const double d = scale->d;
    const double run = 1 / (b * (at.rising + 1) + d * (at.falling + scale->weight));
    const double newton = (value - (at.rising - at.falling)) * run;
    const double bend = (b * b * at.rising - d * d * at.falling) * run;
    return newton / (1 + newton * bend / 2);
}

/* The u at which the biexponential is `value` units. */
static double solve(const logicle *scale, double value)
{
    /* Both are upper bounds: one for where it is exponential, and one for where it is linear. */
    double u = fmin(log1p(value) / scale->b, value / (scale->b + scale->weight * scale->d));
    for (int i = 0; i < MOST_STEPS; i++) {
        const double step = step_from(scale, place_at(scale, u), value);
        if (!isfinite(step)) /* so far out that the first bound is exact */
            break;
        u += step;
        if (fabs(step) * scale->b < LAST_STEP)
            break;
    }
    return u;
}

/* Node i is the solution for the i-th number from 1 on whose mantissa has NODE_BITS bits, as a
 * value of 1 + value / knee. So the nodes are nearly even in u, and a value's bits lead to its
 * node. */
static void solve_nodes(logicle *scale)
{
    for (int i = 0; i < NODES; i++) {
        const double key = ldexp(1 + ldexp(i % (1 << NODE_BITS), -NODE_BITS), i >> NODE_BITS);
        scale->nodes[i] = place_at(scale, solve(scale, (key - 1) * scale->knee));
    }
}

static inline place nearest_node(const logicle *scale, double value)
{
    const double keys[] = {1, 1 + value / scale->knee};
    uint64_t bits[2];
    memcpy(bits, keys, sizeof bits);
    const uint64_t node = (((bits[1] - bits[0]) >> (DBL_MANT_DIG - NODE_BITS - 2)) + 1) / 2;
    return scale->nodes[node < NODES ? node : NODES - 1];
}

/* Exact to rounding up to SHORT_STEP. */
static inline double short_expm1(double x)
{
    const double square = x * x;
    const double low = (1.0 / 2 + x * (1.0 / 6)) + square * (1.0 / 24 + x * (1.0 / 120));
    const double high =
        (1.0 / 720 + x * (1.0 / 5040)) + square * (1.0 / 40320 + x * (1.0 / 362880));
    return x + square * (low + square * square * high);
}

static inline place moved(const logicle *scale, place from, double step)
{
    return (place){from.u + step, from.rising + (from.rising + 1) * short_expm1(scale->b * step),
                   from.falling + (from.falling + scale->weight) * short_expm1(-scale->d * step)};
}

/* Two steps from the nearest node settle all but values far off the scale, and need no exponential.
 * Each stage has its own loop, so that the divisions of many values overlap. */
static void forward(const void *parameters, const double *block, int64_t channel, int64_t count,
                    double *values)
{
    const logicle *scale = parameters;
    const double *x = block + channel * SGM_EVENT_BLOCK;
    place places[SGM_EVENT_BLOCK];
    double steps[SGM_EVENT_BLOCK];
    for (int64_t i = 0; i < count; i++) {
        values[i] = fabs(x[i]) / scale->unit;
        places[i] = nearest_node(scale, values[i]);
    }
    for (int64_t i = 0; i < count; i++)
        steps[i] = step_from(scale, places[i], values[i]);
    for (int64_t i = 0; i < count; i++)
        places[i] = moved(scale, places[i], steps[i]);
    for (int64_t i = 0; i < count; i++) {
        const double last = step_from(scale, places[i], values[i]);
        const bool is_settled =
            fabs(steps[i]) * scale->b < SHORT_STEP && fabs(last) * scale->b < LAST_STEP;
        const double u = is_settled ? places[i].u + last : solve(scale, values[i]);
        values[i] = scale->zero + copysign(u, x[i]);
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
    sgm_event_array chosen;
    SGM_TRY(sgm_transform_open(events, channels, channel_count, &chosen));
    SGM_TRY(sgm_check_between("t", own.t, FLT_MIN, FLT_MAX));
    SGM_TRY(sgm_check_between("m", own.m, FLT_MIN, MOST_DECADES));
    SGM_TRY(sgm_check_between("w", own.w, 0, own.m / 2));
    SGM_TRY(sgm_check_between("a", own.a, -own.w, own.m - 2 * own.w));
    logicle scale = logicle_of(&own);
    if (!own.inverse)
        solve_nodes(&scale);
    return sgm_transform_run(device, &chosen, own.inverse ? inverse : forward, &scale);
}
