/* Problems for covariance. */
#include "sigmill/covariance.h"
#include "catalogue/examples/arrays.h"

static sgm_status plan_covariance(sgm_device *device, const sgm_kernel_options *problem,
                                  int variant, sgm_example_call *call)
{
    (void)variant;
    sgm_covariance_options options = SGM_COVARIANCE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    const int64_t channels = problem->sizes[1];
    const sgm_kernel_options signal = {.channels = channels, .samples = problem->sizes[0]};
    *call = (sgm_example_call){
        .arrays = {sgm_example_samples(&signal, problem->type, problem->layout),
                   sgm_planar(NULL, problem->type, channels, channels)},
        .inputs = 1,
        .outputs = 1,
    };
    return sgm_covariance_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options problems[] = {
    {.type = SGM_F32, .sizes = {65536, 384}},
    {.type = SGM_F64, .layout = SGM_INTERLEAVED, .sizes = {65536, 20}},
    {0},
};

const sgm_examples sgm_covariance_examples[] = {
    {"covariance", .sizes_are = "samples x channels", .channels = 1, .plan = plan_covariance,
     .problems = problems},
    {0},
};
