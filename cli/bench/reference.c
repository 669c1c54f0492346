/* References of all channels, and of rings on a probe. A row's size is the channels that the
 * workload's values are shared among. */
#include "bench/rows.h"

#include "shell/quantile.h"
#include "sigmill/reference.h"

#include <math.h>
#include <stdlib.h>

/* On a probe of two columns, a ring has up to 16 channels. */
#define COLUMN_PITCH 32.0
#define ROW_PITCH 20.0
#define INNER 30.0
#define OUTER 100.0

static void shape(const workload *load, problem *task)
{
    workload probe = *load;
    probe.channels = task->size;
    probe.samples = load->channels * load->samples / task->size;
    probe.samples += probe.samples == 0;
    task->input = task->output = workload_array(&probe, sgm_compute_type(load->type));
}

static void find_position(int64_t channel, double *position)
{
    const int64_t probe_row = channel / 2;
    position[0] = COLUMN_PITCH * (double)(channel % 2);
    position[1] = ROW_PITCH * (double)probe_row;
}

static outcome plan_with(sgm_device *device, const problem *task, sgm_reference_options options,
                         sgm_plan **made)
{
    options.candidate = task->candidate;
    options.tune = task->tune;
    return check(sgm_reference_plan(device, &task->input, &options, made));
}

static outcome plan_mean(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.statistic = SGM_REFERENCE_MEAN;
    return plan_with(device, task, options, made);
}

static outcome plan_median(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan_with(device, task, (sgm_reference_options)SGM_REFERENCE_DEFAULTS, made);
}

static outcome plan_ring(sgm_device *device, const problem *task, sgm_plan **made)
{
    double *positions = allocate(3 * task->input.size[0], sizeof *positions);
    if (!positions)
        return FAILED;
    for (int64_t channel = 0; channel < task->input.size[0]; channel++)
        find_position(channel, positions + 3 * channel);
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.positions = positions;
    options.inner = INNER;
    options.outer = OUTER;
    const outcome result = plan_with(device, task, options, made);
    free(positions);
    return result;
}

static double expected_mean(const problem *task, int64_t channel, int64_t index)
{
    double sum = 0;
    for (int64_t other = 0; other < task->input.size[0]; other++)
        sum += element(&task->input, other, index);
    return element(&task->input, channel, index) - sum / (double)task->input.size[0];
}

static bool is_in_ring(int64_t centre, int64_t channel)
{
    double a[2];
    double b[2];
    find_position(centre, a);
    find_position(channel, b);
    const double distance = hypot(a[0] - b[0], a[1] - b[1]);
    return distance > INNER && distance <= OUTER;
}

static double less_median(const problem *task, int64_t channel, int64_t index, bool of_ring)
{
    double *values = allocate(task->input.size[0], sizeof *values);
    if (!values)
        return NAN;
    int count = 0;
    for (int64_t other = 0; other < task->input.size[0]; other++)
        if (!of_ring || is_in_ring(channel, other))
            values[count++] = element(&task->input, other, index);
    sort_values(values, count);
    const double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    free(values);
    return element(&task->input, channel, index) - median;
}

static double expected_median(const problem *task, int64_t channel, int64_t index)
{
    return less_median(task, channel, index, false);
}

static double expected_ring(const problem *task, int64_t channel, int64_t index)
{
    return less_median(task, channel, index, true);
}

static const operation mean = {shape, plan_mean, expected_mean, false};
static const operation median = {shape, plan_median, expected_median, false};
static const operation ring = {shape, plan_ring, expected_ring, false};

const row reference_rows[] = {
    {"reference-mean", &mean, 384, 0},
    {"reference-median", &median, 384, 0},
    {"reference-ring", &ring, 384, 0},
    {0},
};
