/* Statistics of each channel. The size of a row of quantiles is how many it has, evenly spread. */
#include "sigmill/statistics.h"

#include "bench/rows.h"

#include <math.h>
#include <stdlib.h>

static void shape_results(const workload *load, int64_t count, problem *task)
{
    task->input = workload_array(load, sgm_compute_type(load->type));
    task->output = sgm_planar(NULL, task->input.type, load->channels, count);
}

static void shape_moments(const workload *load, problem *task)
{
    shape_results(load, SGM_MOMENT_FIELDS, task);
    /* The variance is far larger than a value, but as a mean of many it is also more accurate. */
    task->gain = NOISE_LEVEL / 20;
}

static outcome plan_moments(sgm_device *device, const problem *task, sgm_plan **made)
{
    const sgm_moments_options options = {sizeof options, task->candidate, task->tune};
    return check(sgm_moments_plan(device, &task->input, &options, made));
}

static double expected_moment(const problem *task, int64_t channel, int64_t field)
{
    const int64_t count = task->input.size[1];
    double fields[SGM_MOMENT_FIELDS] = {[SGM_MOMENT_MIN] = NAN, [SGM_MOMENT_MAX] = NAN};
    long double mean = 0;
    long double power = 0;
    for (int64_t t = 0; t < count; t++) {
        const double value = element(&task->input, channel, t);
        mean += value;
        power += (long double)value * value;
        fields[SGM_MOMENT_MIN] = fmin(fields[SGM_MOMENT_MIN], value);
        fields[SGM_MOMENT_MAX] = fmax(fields[SGM_MOMENT_MAX], value);
    }
    mean /= count;
    power /= count;
    fields[SGM_MOMENT_COUNT] = task->input.type == SGM_F32 ? (float)count : (double)count;
    fields[SGM_MOMENT_COUNT_REST] = (double)count - fields[SGM_MOMENT_COUNT];
    fields[SGM_MOMENT_MEAN] = (double)mean;
    fields[SGM_MOMENT_VARIANCE] = (double)(power - mean * mean);
    fields[SGM_MOMENT_RMS] = sqrt((double)power);
    return fields[field];
}

static void shape_quantiles(const workload *load, problem *task)
{
    shape_results(load, task->size > 0 ? task->size : 1, task);
    /* Only the interpolation rounds, and neighbours in a long row are closer than the usual bound.
     */
    task->gain = 0.02;
}

static double share_of(const problem *task, int64_t index)
{
    return (double)(index + 1) / (double)(task->output.size[1] + 1);
}

static outcome plan_kind(sgm_device *device, const problem *task, sgm_quantile_kind kind,
                         sgm_plan **made)
{
    double shares[SGM_MAX_QUANTILES];
    for (int64_t i = 0; i < task->size && i < SGM_MAX_QUANTILES; i++)
        shares[i] = share_of(task, i);
    const sgm_quantile_options options = {sizeof options, task->candidate, task->tune,
                                          kind,           shares,          task->size};
    return check(sgm_quantile_plan(device, &task->input, &options, made));
}

static outcome plan_quantiles(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan_kind(device, task, SGM_QUANTILES, made);
}

static outcome plan_mad(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan_kind(device, task, SGM_MAD, made);
}

static outcome plan_noise(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan_kind(device, task, SGM_NOISE, made);
}

/* The value that sorting would put at `rank`, by Hoare's method. A sort of one long channel would
 * take minutes. */
static double value_of_rank(double *values, int64_t count, int64_t rank)
{
    for (int64_t low = 0, high = count - 1; low < high;) {
        const double pivot = values[rank];
        int64_t i = low;
        int64_t j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                const double swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}

/* Of a channel's values, or unless the centre is NaN of their distances from it. */
static double by_rank(const problem *task, int64_t channel, double share, double centre)
{
    const int64_t count = task->input.size[1];
    double *values = allocate(count, sizeof *values);
    if (!values)
        return NAN;
    for (int64_t t = 0; t < count; t++) {
        const double value = element(&task->input, channel, t);
        values[t] = isnan(centre) ? value : fabs(value - centre);
    }
    const double place = share * (double)(count - 1);
    const double below = value_of_rank(values, count, (int64_t)place);
    const double above = value_of_rank(values, count, (int64_t)ceil(place));
    free(values);
    return below + (place - floor(place)) * (above - below);
}

static double expected_quantile(const problem *task, int64_t channel, int64_t index)
{
    return by_rank(task, channel, share_of(task, index), NAN);
}

static double expected_mad(const problem *task, int64_t channel, int64_t index)
{
    return by_rank(task, channel, 0.5, expected_quantile(task, channel, index));
}

static double expected_noise(const problem *task, int64_t channel, int64_t index)
{
    return by_rank(task, channel, share_of(task, index), 0) / SGM_NOISE_DIVISOR;
}

static const operation moments = {shape_moments, plan_moments, expected_moment, false};
static const operation quantiles = {shape_quantiles, plan_quantiles, expected_quantile, false};
static const operation mad = {shape_quantiles, plan_mad, expected_mad, false};
static const operation noise = {shape_quantiles, plan_noise, expected_noise, false};

const row statistics_rows[] = {
    {"moments", &moments, 0, 0},
    {"channel-median", &quantiles, 0, 0},
    {"channel-noise", &noise, 0, BY_NAME},
    {"channel-mad", &mad, 0, BY_NAME},
    {"channel-quantiles", &quantiles, 3, BY_NAME},
    {0},
};
