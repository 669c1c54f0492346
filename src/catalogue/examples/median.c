/* Problems for references and the running median. */
#include "base/memory.h"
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

static const sgm_kernel_options median_problems[] = {
    {.type = SGM_F32},
    {.type = SGM_F64, .layout = SGM_INTERLEAVED, .channels = 11},
    {0},
};

static const sgm_kernel_options mean_problems[] = {{.type = SGM_F32, .channels = 23}, {0}};

#define REFERENCE                                                \
    .channels = 384, .samples = 1 << 16, .plan = plan_reference, \
    .table_is = "32-bit words: 4, n, 4, n for n channels, and then the numbers 0 to n - 1"

const sgm_examples sgm_median_examples[] = {
    {"reference-median", SGM_REFERENCE_MEDIAN, REFERENCE, .problems = median_problems},
    {"reference-mean", SGM_REFERENCE_MEAN, REFERENCE, .problems = mean_problems},
    {0},
};
