/* Covariance; a row's size is the channels that share the workload's values. */
#include "sigmill/covariance.h"
#include "bench/rows.h"

static void shape_covariance(const workload *load, problem *task)
{
    const int64_t samples = load->channels * load->samples / task->size;
    const workload mixed = {task->size, samples > 0 ? samples : 1, load->type, load->layout};
    task->input = workload_array(&mixed, sgm_compute_type(load->type));
    task->output = sgm_planar(NULL, task->input.type, task->size, task->size);
    task->gain = NOISE_LEVEL / 4; /* so that the error is judged against a part of the variance */
}

static outcome plan_covariance(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_covariance_options options = SGM_COVARIANCE_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    return check(sgm_covariance_plan(device, &task->input, &options, made));
}

static double expected_covariance(const problem *task, int64_t channel, int64_t other)
{
    const int64_t samples = task->input.size[1];
    long double sums[3] = {0};
    for (int64_t t = 0; t < samples; t++) {
        const double x = element(&task->input, channel, t);
        const double y = element(&task->input, other, t);
        sums[0] += x;
        sums[1] += y;
        sums[2] += x * y;
    }
    return (double)((sums[2] - sums[0] * sums[1] / samples) / samples);
}

static const operation covariance = {shape_covariance, plan_covariance, expected_covariance, false};

const row covariance_rows[] = {
    {"covariance", &covariance, 384, 0},
    {0},
};
