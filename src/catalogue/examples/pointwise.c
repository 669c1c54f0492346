/* Pointwise functions. A variant is an sgm_pointwise_function. */
#include "ops/pointwise/pointwise.h"
#include "catalogue/examples/arrays.h"

static sgm_status plan(sgm_device *device, const sgm_kernel_options *problem, int variant,
                       sgm_example_call *call)
{
    sgm_pointwise_options options = SGM_POINTWISE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.function = variant;
    options.frequency = 0.1;
    const sgm_type type = sgm_pointwise_type(problem->type, options.function);
    *call = sgm_example_one_to_one(problem, sgm_example_samples(problem, type, problem->layout));
    return sgm_pointwise_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options real_problem[] = {{.type = SGM_F32}, {0}};
static const sgm_kernel_options complex_problem[] = {{.type = SGM_C64}, {0}};
static const sgm_kernel_options mix_problems[] = {{.type = SGM_C64}, {.type = SGM_F64}, {0}};
static const sgm_kernel_options teager_problems[] = {
    {.type = SGM_F32}, {.type = SGM_C64, .layout = SGM_INTERLEAVED}, {0}};

#define LIMITS .table_is = "the lower and upper limits of a clip"

const sgm_examples sgm_pointwise_examples[] = {
    {"clip", SGM_POINTWISE_CLIP, LIMITS, SGM_EXAMPLE_RECORDING, .plan = plan,
     .problems = real_problem},
    {"abs", SGM_POINTWISE_ABS, LIMITS, SGM_EXAMPLE_RECORDING, .plan = plan,
     .problems = complex_problem},
    {"mix", SGM_POINTWISE_MIX, SGM_EXAMPLE_RECORDING, .plan = plan, .problems = mix_problems},
    {"fm", SGM_POINTWISE_FM, SGM_EXAMPLE_RECORDING, .plan = plan, .problems = complex_problem},
    {"teager", SGM_POINTWISE_TEAGER, SGM_EXAMPLE_RECORDING, .plan = plan,
     .problems = teager_problems},
    {0},
};
