/* Problems for covariance. */
#include "sigmill/covariance.h"
#include "catalogue/examples/arrays.h"

static sgm_status plan_covariance(sgm_device *device, const sgm_kernel_options *problem,
                                  int variant, sgm_example_call *call)
{
    sgm_covariance_options options = SGM_COVARIANCE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    const int64_t channels = problem->sizes[0];
    const sgm_kernel_options signal = {.channels = channels, .samples = problem->sizes[1]};
    *call = (sgm_example_call){
        .arrays = {sgm_example_samples(&signal, problem->type, (sgm_layout)variant),
                   sgm_planar(NULL, problem->type, channels, channels)},
        .inputs = 1,
        .outputs = 1,
    };
    return sgm_covariance_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options planar_problems[] = {{.type = SGM_F32, .sizes = {384, 65536}}, {0}};
static const sgm_kernel_options interleaved_problems[] = {{.type = SGM_F64, .sizes = {20, 65536}},
                                                          {0}};

#define ONE_MATRIX .sizes_are = "channels x samples", .channels = 1, .plan = plan_covariance

const sgm_examples sgm_covariance_examples[] = {
    {"covariance", SGM_PLANAR, ONE_MATRIX, .problems = planar_problems},
    {"covariance-interleaved", SGM_INTERLEAVED, ONE_MATRIX, .problems = interleaved_problems},
    {0},
};
