/* Problems for resamplers and delays. */
#include "sigmill/resample.h"
#include "base/memory.h"
#include "catalogue/examples/arrays.h"
#include "sigmill/delay.h"

static sgm_status plan_resample(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                sgm_example_call *call)
{
    (void)variant;
    sgm_resample_poly_options options = SGM_RESAMPLE_POLY_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.up = problem->sizes[0];
    options.down = sgm_max(problem->sizes[1], 1);
    sgm_kernel_options results = *problem;
    results.samples = sgm_resample_poly_length(problem->samples, options.up, options.down);
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(&results, problem->type, problem->layout));
    return sgm_resample_poly_plan(device, &call->arrays[0], &options, &call->plan);
}

static sgm_status plan_delay(sgm_device *device, const sgm_kernel_options *problem, int variant,
                             sgm_example_call *call)
{
    (void)variant;
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
    double *delays = sgm_allocate(problem->channels, sizeof *delays);
    if (!delays)
        return SGM_ERROR_MEMORY;
    for (int64_t c = 0; c < problem->channels; c++)
        delays[c] = (double)(c + 1) / (double)problem->channels;
    sgm_delay_options options = SGM_DELAY_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.delays = delays;
    options.delay_count = problem->channels;
    const sgm_status status = sgm_delay_plan(device, &call->arrays[0], &options, &call->plan);
    free(delays);
    return status;
}

static const sgm_kernel_options resample_problems[] = {
    {.type = SGM_F32, .sizes = {160, 147}},
    {.type = SGM_F64, .sizes = {1, 12}, .layout = SGM_INTERLEAVED},
    {0},
};

static const sgm_kernel_options delay_problems[] = {{.type = SGM_F32}, {0}};

const sgm_examples sgm_resample_examples[] = {
    {"resample", SGM_EXAMPLE_RECORDING, .sizes_are = "up x down",
     .table_is = "the taps, their bands, or where those start", .plan = plan_resample,
     .problems = resample_problems},
    {"delay", SGM_EXAMPLE_RECORDING,
     .table_is = "for all channels in turn: the samples to skip, the number of taps, and each tap",
     .plan = plan_delay, .problems = delay_problems},
    {0},
};
