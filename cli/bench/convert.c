/* Conversion between interleaved int16, as files hold it, and the workload's layout in floats. */
#include "bench/rows.h"

#include "sigmill/convert.h"

#include <math.h>
#include <stdlib.h>

/* Powers of two, so that rounding has one right answer in either precision. */
static double gain_of(int64_t channel)
{
    return channel % 2 ? 0.25 : 2;
}

static void shape_to_float(const workload *load, problem *task)
{
    task->input = sgm_interleaved(NULL, SGM_I16, load->channels, load->samples);
    task->output = workload_array(load, sgm_compute_type(load->type));
}

static void shape_to_int16(const workload *load, problem *task)
{
    task->input = workload_array(load, sgm_compute_type(load->type));
    task->output = sgm_interleaved(NULL, SGM_I16, load->channels, load->samples);
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    double *gains = allocate(task->input.size[0], sizeof *gains);
    if (!gains)
        return FAILED;
    for (int64_t channel = 0; channel < task->input.size[0]; channel++)
        gains[channel] = gain_of(channel);
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.gains = gains;
    const sgm_status status = sgm_convert_plan(device, &task->input, &task->output, &options, made);
    free(gains);
    return check(status);
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    const double value = element(&task->input, channel, index) * gain_of(channel);
    return task->output.type == SGM_I16 ? nearbyint(value) : value;
}

static const operation to_float = {shape_to_float, plan, expected, true};
static const operation to_int16 = {shape_to_int16, plan, expected, true};

const row convert_rows[] = {
    {"convert-to-float", &to_float, 0, 0},
    {"convert-to-int16", &to_int16, 0, 0},
    {0},
};
