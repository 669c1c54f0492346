/* Channel matrices. A row's size is the weights that each output has, for the nearest of 384
 * channels, which the workload's values are shared among. */
#include "bench/rows.h"

#include "sigmill/spatial.h"

#include <math.h>
#include <stdlib.h>

#define CHANNELS 384

static void shape(const workload *load, problem *task)
{
    workload probe = *load;
    probe.channels = CHANNELS;
    probe.samples = (load->channels * load->samples + CHANNELS - 1) / CHANNELS;
    task->input = task->output = workload_array(&probe, sgm_compute_type(load->type));
}

static double weight_at(const problem *task, int64_t output, int64_t channel)
{
    const int64_t count = task->size < CHANNELS ? task->size : CHANNELS;
    const int64_t centred = output > count / 2 ? output - count / 2 : 0;
    const int64_t first = centred < CHANNELS - count ? centred : CHANNELS - count;
    if (channel < first || channel >= first + count)
        return 0;
    return sin((double)(1 + output * CHANNELS + channel)) * sqrt(2 / (double)count);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    double *weights = allocate(CHANNELS, CHANNELS * sizeof *weights);
    if (!weights)
        return FAILED;
    for (int64_t i = 0; i < (int64_t)CHANNELS * CHANNELS; i++)
        weights[i] = weight_at(task, i / CHANNELS, i % CHANNELS);
    sgm_channel_matrix_options options = SGM_CHANNEL_MATRIX_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.weights = weights;
    const outcome result = check(sgm_channel_matrix_plan(device, &task->input, &options, made));
    free(weights);
    return result;
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    double sum = 0;
    for (int64_t other = 0; other < CHANNELS; other++)
        sum += weight_at(task, channel, other) * element(&task->input, other, index);
    return sum;
}

static const operation matrix = {shape, plan, expected, false};

/* A Laplacian, a local whitening, and a global one. */
const row spatial_rows[] = {
    {"sparse-matrix", &matrix, 5, 0},
    {"sparse-matrix", &matrix, 32, 0},
    {"whiten", &matrix, CHANNELS, 0},
    {0},
};
