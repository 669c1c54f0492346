#include "catalogue/examples.h"

#include "base/memory.h"
#include "sigmill/convert.h"
#include "sigmill/envelope.h"
#include "sigmill/fir.h"

static sgm_array signal(const sgm_kernel_options *problem, sgm_type type, sgm_layout layout)
{
    return (layout == SGM_PLANAR ? sgm_planar : sgm_interleaved)(NULL, type, problem->channels,
                                                                 problem->samples);
}

static sgm_example_call one_to_one(const sgm_kernel_options *problem, sgm_array output)
{
    return (sgm_example_call){
        .arrays = {signal(problem, problem->type, problem->layout), output},
        .inputs = 1,
        .outputs = 1,
    };
}

/* Of every second element, since a copy without gaps needs no kernel. */
static sgm_status plan_copy(sgm_device *device, const sgm_kernel_options *problem, int variant,
                            sgm_example_call *call)
{
    (void)device, (void)variant;
    *call = one_to_one(problem, signal(problem, problem->type, problem->layout));
    call->arrays[0].stride[0] *= 2;
    call->arrays[0].stride[1] *= 2;
    if (problem->candidate)
        return sgm_fail(SGM_ERROR_ARGUMENT, "a copy has no candidates; leave the candidate out");
    return SGM_OK;
}

static const sgm_kernel_options copy_problems[] = {
    {.type = SGM_F32},
    {.type = SGM_I16, .layout = SGM_INTERLEAVED},
    {.type = SGM_C64},
    {.type = SGM_C128},
    {0},
};

static sgm_status plan_convert(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    (void)variant;
    *call = one_to_one(problem, signal(problem, problem->output_type, problem->output_layout));
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    return sgm_convert_plan(device, &call->arrays[0], &call->arrays[1], &options, &call->plan);
}

static const sgm_kernel_options convert_problems[] = {
    {.type = SGM_I16, .layout = SGM_INTERLEAVED, .output_type = SGM_F32},
    {.type = SGM_F32, .output_type = SGM_I16, .output_layout = SGM_INTERLEAVED},
    {.type = SGM_F64, .output_type = SGM_I64},
    {.type = SGM_U64, .output_type = SGM_F64},
    {0},
};

static sgm_status plan_fir(sgm_device *device, const sgm_kernel_options *problem, int variant,
                           sgm_example_call *call)
{
    (void)variant;
    *call = one_to_one(problem, signal(problem, problem->type, problem->layout));
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.tap_count = problem->sizes[0];
    /* No kernel depends on their values. */
    double *taps = sgm_allocate(options.tap_count, sizeof *taps);
    if (!taps)
        return SGM_ERROR_MEMORY;
    options.taps = taps;
    const sgm_status status = sgm_fir_plan(device, &call->arrays[0], &options, &call->plan);
    free(taps);
    return status;
}

static const sgm_kernel_options fir_problems[] = {
    {.type = SGM_F32, .sizes = {33}},
    {.type = SGM_F32, .sizes = {129}, .layout = SGM_INTERLEAVED},
    {.type = SGM_F64, .sizes = {513}},
    {0},
};

static sgm_status plan_envelope(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                sgm_example_call *call)
{
    (void)variant;
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.bucket = problem->sizes[0];
    const int64_t shape[] = {problem->channels, sgm_divide_up(problem->samples, options.bucket), 2};
    *call = one_to_one(problem, sgm_dense(NULL, sgm_compute_type(problem->type), 3, shape));
    return sgm_envelope_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options envelope_problems[] = {
    {.type = SGM_F32, .sizes = {250}},
    {.type = SGM_I16, .sizes = {250}, .layout = SGM_INTERLEAVED},
    {.type = SGM_I16, .sizes = {5000}},
    {.type = SGM_F32, .sizes = {3}},
    {.type = SGM_F64, .sizes = {50}},
    {0},
};

#define RECORDING .channels = 64, .samples = 1 << 20

const sgm_examples sgm_all_examples[] = {
    {"fir", .sizes_are = "taps", .table_is = "the taps, the last first, and then zeros", RECORDING,
     .plan = plan_fir, .problems = fir_problems},
    {"envelope", .sizes_are = "samples a column", RECORDING, .plan = plan_envelope,
     .problems = envelope_problems},
    {"convert", .table_is = "each channel's gain, and then each one's offset", .converts = true,
     RECORDING, .plan = plan_convert, .problems = convert_problems},
    {"copy", RECORDING, .plan = plan_copy, .problems = copy_problems},
    {0},
};
