/* The running median, with zeros past the ends; a row's size is its width. */
#include "bench/rows.h"

#include "shell/quantile.h"
#include "sigmill/median.h"

#include <math.h>
#include <stdlib.h>

static void shape(const workload *load, problem *task)
{
    task->input = task->output = workload_array(load, sgm_compute_type(load->type));
}

static outcome plan(sgm_device *device, const problem *task, sgm_plan **made)
{
    sgm_median_options options = SGM_MEDIAN_DEFAULTS;
    options.candidate = task->candidate;
    options.tune = task->tune;
    options.width = task->size;
    options.edge = SGM_EDGE_ZEROS;
    return check(sgm_median_plan(device, &task->input, &options, made));
}

static double expected(const problem *task, int64_t channel, int64_t index)
{
    double *window = allocate(task->size, sizeof *window);
    if (!window)
        return NAN;
    for (int64_t k = 0; k < task->size; k++) {
        const int64_t t = index + k - task->size / 2;
        window[k] = t >= 0 && t < task->input.size[1] ? element(&task->input, channel, t) : 0;
    }
    const double median = quantile(window, task->size, 0.5);
    free(window);
    return median;
}

static const operation median = {shape, plan, expected, true};

const row median_rows[] = {
    {"median", &median, 5, 0},
    {"median", &median, 31, 0},
    {"median", &median, 1001, 0},
    {0},
};
