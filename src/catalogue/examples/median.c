/* Problems for references and the running median. */
#include "sigmill/median.h"
#include "catalogue/examples/arrays.h"
#include "sigmill/reference.h"

/* A variant is an sgm_reference_statistic. */
static sgm_status plan_reference(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                 sgm_example_call *call)
{
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
    sgm_reference_options options = SGM_REFERENCE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.statistic = variant;
    return sgm_reference_plan(device, &call->arrays[0], &options, &call->plan);
}

static sgm_status plan_running(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    (void)variant;
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
    sgm_median_options options = SGM_MEDIAN_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.width = problem->sizes[0];
    return sgm_median_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options running_problems[] = {
    {.type = SGM_F32, .sizes = {15}},
    {.type = SGM_F32, .sizes = {1001}},
    {.type = SGM_F64, .sizes = {5}, .layout = SGM_INTERLEAVED},
    {0},
};

static const sgm_kernel_options median_problems[] = {
    {.type = SGM_F32},
    {.type = SGM_F64, .layout = SGM_INTERLEAVED, .channels = 11},
    {0},
};

static const sgm_kernel_options mean_problems[] = {{.type = SGM_F32, .channels = 17}, {0}};

#define REFERENCE                                                                           \
    .channels = 72, .samples = 1 << 16, .plan = plan_reference,                             \
    .table_is = "32-bit words. For n channels, `table` is 4, n, 4, n and then 0 to n - 1; " \
                "`slots` is those n numbers dealt out to lists of EACH"

const sgm_examples sgm_median_examples[] = {
    {"reference-median", SGM_REFERENCE_MEDIAN, REFERENCE, .problems = median_problems},
    {"reference-mean", SGM_REFERENCE_MEAN, REFERENCE, .problems = mean_problems},
    {"median", SGM_EXAMPLE_RECORDING, .sizes_are = "the width", .plan = plan_running,
     .problems = running_problems},
    {0},
};
