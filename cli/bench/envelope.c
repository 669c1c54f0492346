/* Envelopes in even columns; a row's size is its columns, or 0 for one sample a column. */
#include "bench/envelope.h"

#include "sigmill/envelope.h"

#include <math.h>

static void shape(const workload *load, problem *task)
{
    const int64_t size[] = {load->channels, task->size > 0 ? task->size : load->samples, 2};
    task->input = workload_array(load, load->type);
    task->output = sgm_dense(NULL, sgm_compute_type(load->type), 3, size);
}

outcome plan_envelope(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.columns = task->output.size[1];
    return check(sgm_envelope_plan(device, &task->input, &options, made));
}

int64_t column_start(const problem *task, int64_t column)
{
    const int64_t samples = task->input.size[1];
    const int64_t columns = task->output.size[1];
    return column * (samples / columns) + column * (samples % columns) / columns;
}

double expected_envelope(const problem *task, int64_t channel, int64_t index)
{
    const int64_t end = column_start(task, index / 2 + 1);
    double value = NAN;
    for (int64_t t = column_start(task, index / 2); t < end; t++)
        value = (index % 2 ? fmax : fmin)(value, element(&task->input, channel, t));
    return value;
}

static const operation envelope = {shape, plan_envelope, expected_envelope, true};

const row envelope_rows[] = {
    {"envelope", &envelope, 1, 0},
    {"envelope", &envelope, 2048, 0},
    {"envelope", &envelope, 32768, 0},
    {"envelope-samples", &envelope, 0, 0},
    {0},
};
