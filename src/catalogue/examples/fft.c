/* Problems for the FFT. */
#include "sigmill/fft.h"
#include "catalogue/examples/arrays.h"

/* A variant is an sgm_fft_kind. For a complex one, real types are separate arrays of parts. */
static sgm_status plan_fft(sgm_device *device, const sgm_kernel_options *problem, int variant,
                           sgm_example_call *call)
{
    sgm_fft_options options = SGM_FFT_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.kind = variant;
    options.inverse = variant == SGM_FFT_TO_REAL;
    sgm_kernel_options shape = *problem;
    shape.samples = problem->sizes[0];
    const sgm_type output_type = options.inverse ? sgm_real_type(problem->type) : problem->type;
    const sgm_array output = sgm_example_samples(&shape, output_type, problem->layout);
    shape.samples = options.inverse ? shape.samples / 2 + 1 : shape.samples;
    const sgm_array input = sgm_example_samples(&shape, problem->type, problem->layout);
    call->inputs = sgm_type_is_complex(problem->type) ? 1 : 2;
    call->outputs = options.inverse ? 1 : call->inputs;
    for (int i = 0; i < call->inputs + call->outputs; i++)
        call->arrays[i] = i < call->inputs ? input : output;
    return sgm_fft_plan(device, &input, &output, &options, &call->plan);
}

static const sgm_kernel_options fft_problems[] = {
    {.type = SGM_C64, .sizes = {4096}},
    {.type = SGM_F64, .sizes = {37}},
    {0},
};

static const sgm_kernel_options irfft_problems[] = {{.type = SGM_C64, .sizes = {15}}, {0}};

#define TRANSFORMS .sizes_are = "length", .channels = 4096, .plan = plan_fft

const sgm_examples sgm_fft_examples[] = {
    {"fft", SGM_FFT_COMPLEX, TRANSFORMS, .problems = fft_problems},
    {"irfft", SGM_FFT_TO_REAL, TRANSFORMS, .problems = irfft_problems},
    {0},
};
