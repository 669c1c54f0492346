/* What a viewer of a probe computes: interleaved int16 through a stream with a zero-phase band-pass
 * and a median reference, and then an envelope. The workload's channels get a sync channel beside
 * them, and a row's size is its columns. */
#include "bench/envelope.h"
#include "bench/iir.h"
#include "shell/quantile.h"

#include <math.h>
#include <stdlib.h>

#define STAGES "bandpass:300,6000,order=3 reference:median"
#define ORDER 3

static void shape(const workload *load, problem *task)
{
    const int64_t size[] = {load->channels + 1, task->size, 2};
    task->input = sgm_interleaved(NULL, SGM_I16, size[0], load->samples);
    task->output = sgm_dense(NULL, SGM_F32, 3, size);
    task->stages = STAGES;
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    problem filtered = *task;
    filtered.input = sgm_planar(NULL, SGM_F32, task->input.size[0], task->input.size[1]);
    return plan_envelope(device, &filtered, made);
}

/* `filtered` has `count` samples of each channel, and then room for one of each. */
static double referenced(double *filtered, int64_t channels, int64_t count, int64_t channel,
                         int64_t t)
{
    double *instant = filtered + channels * count;
    for (int64_t c = 0; c < channels; c++)
        instant[c] = filtered[c * count + t];
    sort_values(instant, channels);
    return filtered[channel * count + t] -
           (instant[(channels - 1) / 2] + instant[channels / 2]) / 2;
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    const int64_t channels = task->input.size[0] - 1;
    if (channel == channels)
        return expected_envelope(task, channel, index);
    const int64_t first = column_start(task, index / 2);
    const int64_t count = column_start(task, index / 2 + 1) - first;
    double *filtered = allocate(channels * (count + 1), sizeof *filtered);
    if (!filtered)
        return NAN;
    problem filter = *task;
    filter.size = ORDER;
    for (int64_t c = 0; c < channels && count > 0; c++)
        filter_plainly(&filter, true, c, first, count, filtered + c * count);
    double value = NAN;
    for (int64_t t = 0; t < count; t++)
        value = (index % 2 ? fmax : fmin)(value, referenced(filtered, channels, count, channel, t));
    free(filtered);
    return value;
}

static const operation chain = {shape, plan, expected, false};

const row chain_rows[] = {
    {"chain", &chain, 2048, 0},
    {0},
};
