#include "ops/median/median.h"

#include "base/memory.h"

#include <stdio.h>

static const sgm_operation operation = {
    .name = "median",
    .cpu_candidates = sgm_median_cpu_candidates,
    .gpu_candidates = sgm_median_gpu_candidates,
    .kernels = (const char *const[]){sgm_median_direct_kernel, sgm_median_registers_kernel,
                                     sgm_median_steps_kernel, NULL},
    .check = sgm_check_outputs_within,
    .needs = sgm_fir_needs,
};

sgm_status sgm_median_reach(const sgm_median_options *options, sgm_reach *reach)
{
    const int64_t width = options->width;
    if (width < 1 || width > SGM_MAX_MEDIAN_WIDTH || width % 2 == 0)
        return sgm_fail(width > SGM_MAX_MEDIAN_WIDTH ? SGM_ERROR_LIMIT : SGM_ERROR_ARGUMENT,
                        "the width is %" PRId64 "; it must be an odd number from 1 to %d", width,
                        SGM_MAX_MEDIAN_WIDTH);
    SGM_TRY(sgm_check_edge(options->edge));
    *reach = SGM_NO_REACH;
    reach->before = reach->after = width / 2;
    reach->edge = options->edge;
    return SGM_OK;
}

/* None of them is fused, so each counts twice. */
double sgm_median_operations(int64_t width)
{
    const double depth = sgm_log2_up(width);
    return 2 + 3 * depth * depth;
}

sgm_status sgm_median_problem(const sgm_array *input, const sgm_median_options *options,
                              sgm_problem *problem)
{
    SGM_TRY(sgm_check_filter_input(input, "a median"));
    sgm_reach reach;
    SGM_TRY(sgm_median_reach(options, &reach));
    sgm_median *median = sgm_allocate(1, sizeof *median);
    if (!median)
        return SGM_ERROR_MEMORY;
    *median = (sgm_median){reach, options->width};

    *problem = (sgm_problem){.operation = &operation, .parameters = median};
    sgm_problem_add(problem, input, false);
    sgm_problem_add(problem, input, true);
    sgm_problem_set_cost(problem, sgm_median_operations(options->width), input->type);
    snprintf(problem->key, sizeof problem->key, "2^%d wide", sgm_log2_up(options->width));
    return SGM_OK;
}

sgm_status sgm_median_plan(sgm_device *device, const sgm_array *input,
                           const sgm_median_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_median_options chosen = SGM_MEDIAN_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_median_problem(input, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
