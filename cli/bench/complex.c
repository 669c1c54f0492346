/* The product of complex numbers, element by element. */
#include "bench/rows.h"

#include "sigmill/complex.h"

static void shape(const workload *load, problem *task)
{
    task->input = sgm_planar(NULL, complex_type(load), 1, complex_count(load));
    task->other = task->output = task->input;
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_complex_options options = SGM_COMPLEX_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    return check(sgm_complex_plan(device, &task->input, &options, made));
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    const int64_t first = index - index % 2;
    const double crossed =
        element(&task->input, channel, first + 1) * element(&task->other, channel, index ^ 1);
    return element(&task->input, channel, first) * element(&task->other, channel, index) +
           (index % 2 ? crossed : -crossed);
}

static const operation multiply = {shape, plan, expected, false};

const row complex_rows[] = {
    {"multiply", &multiply, 0, 0},
    {0},
};
