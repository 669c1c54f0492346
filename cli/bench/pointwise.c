/* Mixing, FM demodulation and the Teager-Kaiser energy. */
#include "bench/rows.h"

#include "sigmill/pointwise.h"

#include <math.h>

#define MIX_FREQUENCY 123457
#define MIX_RATE 2400000

static outcome plan(sgm_device *device, const problem *task, sgm_pointwise_function function,
                    sgm_plan **made)
{
    sgm_pointwise_options options = SGM_POINTWISE_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.function = function;
    options.frequency = MIX_FREQUENCY;
    options.rate = MIX_RATE;
    return check(sgm_pointwise_plan(device, &task->input, &options, made));
}

static void shape_mix(const workload *load, problem *task)
{
    task->input = task->output = sgm_planar(NULL, complex_type(load), 1, complex_count(load));
}

static outcome plan_mix(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan(device, task, SGM_POINTWISE_MIX, made);
}

static double expected_mix(const problem *task, int64_t channel, int64_t index)
{
    const double angle = 2 * M_PI * (double)(index / 2 * MIX_FREQUENCY % MIX_RATE) / MIX_RATE;
    const double crossed = element(&task->input, channel, index ^ 1) * sin(angle);
    return element(&task->input, channel, index) * cos(angle) + (index % 2 ? crossed : -crossed);
}

static void shape_fm(const workload *load, problem *task)
{
    shape_mix(load, task);
    task->output.type = part_type(&task->input);
    task->gain = 1 / NOISE_LEVEL;
}

static outcome plan_fm(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan(device, task, SGM_POINTWISE_FM, made);
}

static double angle_at(const problem *task, int64_t channel, int64_t index)
{
    return atan2(element(&task->input, channel, 2 * index + 1),
                 element(&task->input, channel, 2 * index));
}

static double expected_fm(const problem *task, int64_t channel, int64_t index)
{
    if (index == 0)
        return 0;
    return remainder(angle_at(task, channel, index) - angle_at(task, channel, index - 1), 2 * M_PI);
}

static void shape_teager(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, sgm_compute_type(load->type));
    task->gain = NOISE_LEVEL;
}

static outcome plan_teager(sgm_device *device, const problem *task, sgm_plan **made)
{
    return plan(device, task, SGM_POINTWISE_TEAGER, made);
}

static double expected_teager(const problem *task, int64_t channel, int64_t index)
{
    const sgm_array *x = &task->input;
    const double value = element(x, channel, index);
    return value * value - element(x, channel, index - (index > 0)) *
                               element(x, channel, index + (index + 1 < x->size[1]));
}

static const operation mix = {shape_mix, plan_mix, expected_mix, false};
static const operation fm = {shape_fm, plan_fm, expected_fm, false};
static const operation teager = {shape_teager, plan_teager, expected_teager, false};

const row pointwise_rows[] = {
    {"mix", &mix, 0, 0},
    {"fm", &fm, 0, 0},
    {"teager", &teager, 0, 0},
    {0},
};
