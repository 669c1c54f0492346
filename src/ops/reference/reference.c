#include "ops/reference/reference.h"

#include "base/error.h"
#include "ops/fir/fir.h"
#include "sigmill/signal.h"

#include <stdio.h>

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_view *x = &call->operands[0];
    const sgm_view *y = &call->operands[1];
    if (x->rows != problem->shape.operands[0].rows)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the channels lie along several axes; a reference needs them along one");
    if (x->samples != y->samples)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input has %" PRId64 " samples and the output %" PRId64
                        "; a reference needs equal lengths",
                        x->samples, y->samples);
    return SGM_OK;
}

static const sgm_operation operation = {
    .name = "reference",
    .cpu_candidates = sgm_reference_cpu_candidates,
    .gpu_candidates = sgm_reference_gpu_candidates,
    .kernels = (const char *const[]){sgm_reference_single_kernel, sgm_reference_lists_kernel, NULL},
    .all_rows = true,
    .check = check_call,
};

/* A sorting network has about log2(n)^2 / 2 steps for each value, and none of them is fused. */
double sgm_reference_operations(const sgm_reference *reference, int64_t channels)
{
    const double depth = sgm_log2_up(reference->most_members);
    const double each = reference->median ? 2 + depth * depth : 2;
    return each * (double)reference->all_members / (double)channels;
}

sgm_problem sgm_reference_problem(const sgm_array *input, sgm_reference *reference)
{
    sgm_problem problem = {.operation = &operation, .parameters = reference};
    sgm_problem_add(&problem, input, false);
    sgm_problem_add(&problem, input, true);
    sgm_problem_set_cost(
        &problem, sgm_reference_operations(reference, problem.shape.operands[0].rows), input->type);
    snprintf(problem.key, sizeof problem.key, "%s of %s of 2^%d",
             reference->median ? "median" : "mean", reference->rings ? "rings" : "groups",
             sgm_log2_up(reference->most_members));
    return problem;
}

sgm_status sgm_check_across_channels(const sgm_array *input, const char *what)
{
    SGM_TRY(sgm_check_filter_input(input, what));
    if (input->axes != 2)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the input has %d axes; %s takes [channels, samples]",
                        input->axes, what);
    if (input->size[0] < 1 || input->size[0] > SGM_MAX_CHANNELS)
        return sgm_fail(input->size[0] < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the input has %" PRId64 " channels; %s takes 1 to %d", input->size[0],
                        what, SGM_MAX_CHANNELS);
    return SGM_OK;
}

sgm_status sgm_reference_plan(sgm_device *device, const sgm_array *input,
                              const sgm_reference_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_reference_options chosen = SGM_REFERENCE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_across_channels(input, "a reference"));
    sgm_reference *reference = NULL;
    SGM_TRY(sgm_reference_create(&chosen, input->size[0], &reference));
    const sgm_problem problem = sgm_reference_problem(input, reference);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
