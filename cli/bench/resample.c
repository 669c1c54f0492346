/* resample_poly, where a row's size is the ratio's denominator; and a delay for each channel. */
#include "bench/rows.h"

#include "sigmill/delay.h"
#include "sigmill/design.h"
#include "sigmill/resample.h"

#include <math.h>
#include <stdlib.h>

/* SciPy's filter reaches this many samples of the lower rate to each side. */
#define HALF_LENGTH 10

/* The delay's filter, and the skews of a Neuropixels 1.0 probe. */
#define DELAY_HALF_LENGTH 16
#define DELAY_BETA 9.8
#define ADC_CHANNELS 12

static void shape_by(int64_t up, const workload *load, problem *task)
{
    workload results = *load;
    results.samples = sgm_resample_poly_length(load->samples, up, task->size);
    task->input = workload_array(load, sgm_compute_type(load->type));
    task->output = workload_array(&results, task->input.type);
}

static outcome plan_by(int64_t up, sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_resample_poly_options options = SGM_RESAMPLE_POLY_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.up = up;
    options.down = task->size;
    return check(sgm_resample_poly_plan(device, &task->input, &options, made));
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

static double expected_by(int64_t up, const problem *task, int64_t channel, int64_t index)
{
    const int64_t down = task->size / common_divisor(up, task->size);
    up /= common_divisor(up, task->size);
    if (up == down)
        return element(&task->input, channel, index);
    const int64_t larger = up > down ? up : down;
    const int64_t count = larger * 2 * HALF_LENGTH + 1;
    const double cutoff = 1 / (double)larger;
    sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
    design.cutoffs = &cutoff;
    design.cutoff_count = 1;
    design.window = SGM_WINDOW_KAISER;
    design.window_parameter = 5;
    double *taps = allocate(count, sizeof *taps);
    if (!taps)
        return NAN;
    double sum = sgm_firwin(&design, count, taps) == SGM_OK ? 0 : NAN;
    const int64_t place = index * down + count / 2;
    for (int64_t k = place % up; k < count && k <= place; k += up)
        if ((place - k) / up < task->input.size[1])
            sum += (double)up * taps[k] * element(&task->input, channel, (place - k) / up);
    free(taps);
    return sum;
}

#define RESAMPLE_BY(up)                                                                \
    static void shape_##up(const workload *load, problem *task)                        \
    {                                                                                  \
        shape_by(up, load, task);                                                      \
    }                                                                                  \
    static outcome plan_##up(sgm_device *device, const problem *task, sgm_plan **made) \
    {                                                                                  \
        return plan_by(up, device, task, made);                                        \
    }                                                                                  \
    static double expected_##up(const problem *task, int64_t channel, int64_t index)   \
    {                                                                                  \
        return expected_by(up, task, channel, index);                                  \
    }                                                                                  \
    static const operation resample_##up = {shape_##up, plan_##up, expected_##up, false}

RESAMPLE_BY(1);
RESAMPLE_BY(160);

/* None is whole, since that would cost less. */
static double skew_of(int64_t channel)
{
    return (double)(channel / 2 % ADC_CHANNELS + 1) / (ADC_CHANNELS + 1);
}

static void shape_deskew(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, sgm_compute_type(load->type));
}

static outcome plan_deskew(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_delay_options options = SGM_DELAY_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.delay_count = task->input.size[0];
    double *delays = allocate(options.delay_count, sizeof *delays);
    if (!delays)
        return FAILED;
    for (int64_t c = 0; c < options.delay_count; c++)
        delays[c] = skew_of(c);
    options.delays = delays;
    const sgm_status status = sgm_delay_plan(device, &task->input, &options, made);
    free(delays);
    return check(status);
}

static double expected_deskew(const problem *task, int64_t channel, int64_t index)
{
    double sum = 0;
    double gain = 0;
    for (int64_t k = index - DELAY_HALF_LENGTH; k < index + DELAY_HALF_LENGTH; k++) {
        const double time = (double)(k - index) + skew_of(channel);
        const double u = time / DELAY_HALF_LENGTH;
        const double tap = sin(M_PI * time) / time * exp(DELAY_BETA * sqrt(1 - u * u));
        gain += tap;
        if (k >= 0 && k < task->input.size[1])
            sum += tap * element(&task->input, channel, k);
    }
    return sum / gain;
}

static const operation deskew = {shape_deskew, plan_deskew, expected_deskew, false};

const row resample_rows[] = {
    {"resample-1", &resample_1, 12, 0},
    {"resample-160", &resample_160, 147, 0},
    {"deskew", &deskew, 0, 0},
    {0},
};
