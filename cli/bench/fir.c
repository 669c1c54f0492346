/* Causal FIR filters; a row's size is its taps. */
#include "bench/rows.h"

#include "sigmill/fir.h"

#include <math.h>
#include <stdlib.h>

/* Taps with no symmetry and no zeros, so that no shortcut applies. */
static double tap(int64_t k, int64_t count)
{
    return sin(1 + 0.7 * (double)(k * k % 1009)) / sqrt((double)count);
}

static void shape(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, sgm_compute_type(load->type));
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    double *taps = allocate(task->size, sizeof *taps);
    if (!taps)
        return FAILED;
    for (int64_t k = 0; k < task->size; k++)
        taps[k] = tap(k, task->size);
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.taps = taps;
    options.tap_count = task->size;
    const sgm_status status = sgm_fir_plan(device, &task->input, &options, made);
    free(taps);
    return check(status);
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    double sum = 0;
    for (int64_t k = 0; k < task->size && k <= index; k++)
        sum += tap(k, task->size) * element(&task->input, channel, index - k);
    return sum;
}

static const operation fir = {shape, plan, expected, false};

const row fir_rows[] = {
    {"fir", &fir, 9, 0},
    {"fir", &fir, 33, 0},
    {"fir", &fir, 129, 0},
    {"fir", &fir, 513, 0},
    {"fir", &fir, 2049, 0},
    {"fir", &fir, 33001, BY_NAME},
    {"host-fir", &fir, 33, ON_HOST},
    {0},
};
