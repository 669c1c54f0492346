/* Covariance and whitening; a row's size is the channels that share the workload's values. */
#include "sigmill/covariance.h"
#include "bench/rows.h"
#include "sigmill/spatial.h"

#include <math.h>
#include <stdlib.h>

/* The row of whitening applies that of channels with a variance of 1, and this much more that is
 * common to all. It is dense, and has a closed form to check against. */
static const double common_variance = 0.5;

static void shape_whitening(const workload *load, problem *task)
{
    const int64_t samples = load->channels * load->samples / task->size;
    const workload mixed = {task->size, samples > 0 ? samples : 1, load->type, load->layout};
    task->input = task->output = workload_array(&mixed, sgm_compute_type(load->type));
}

static void shape_covariance(const workload *load, problem *task)
{
    shape_whitening(load, task);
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

static double weight(const problem *task, bool on_diagonal)
{
    const double channels = (double)task->size;
    return on_diagonal - (1 - 1 / sqrt(1 + common_variance * channels)) / channels;
}

static outcome plan_whitening(sgm_device *device, const problem *task, sgm_plan **made)
{
    const int64_t side = task->size;
    double *weights = allocate(side * side, sizeof *weights);
    if (!weights)
        return FAILED;
    for (int64_t i = 0; i < side * side; i++)
        weights[i] = weight(task, i / side == i % side);
    sgm_channel_matrix_options options = SGM_CHANNEL_MATRIX_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.weights = weights;
    const outcome result = check(sgm_channel_matrix_plan(device, &task->input, &options, made));
    free(weights);
    return result;
}

static double expected_whitening(const problem *task, int64_t channel, int64_t t)
{
    double sum = 0;
    for (int64_t other = 0; other < task->size; other++)
        sum += weight(task, other == channel) * element(&task->input, other, t);
    return sum;
}

static const operation covariance = {shape_covariance, plan_covariance, expected_covariance, false};
static const operation whitening = {shape_whitening, plan_whitening, expected_whitening, false};

const row covariance_rows[] = {
    {"covariance", &covariance, 384, 0},
    {"whiten", &whitening, 384, 0},
    {0},
};
