/* Problems that take each sample by itself. */
#include "base/error.h"
#include "catalogue/examples/arrays.h"
#include "ops/hold/hold.h"
#include "sigmill/complex.h"
#include "sigmill/convert.h"

/* Into a planar array: from an interleaved one, or else from every second element, since a copy
 * without gaps needs no kernel. */
static sgm_status plan_copy(sgm_device *device, const sgm_kernel_options *problem, int variant,
                            sgm_example_call *call)
{
    (void)device, (void)variant;
    *call =
        sgm_example_one_to_one(problem, sgm_example_samples(problem, problem->type, SGM_PLANAR));
    for (int axis = 0; axis < 2 && (problem->layout == SGM_PLANAR || problem->channels == 1);
         axis++)
        call->arrays[0].stride[axis] *= 2;
    if (problem->candidate)
        return sgm_fail(SGM_ERROR_ARGUMENT, "a copy has no candidates; leave the candidate out");
    return SGM_OK;
}

static const sgm_kernel_options copy_problems[] = {
    {.type = SGM_F32},
    {.type = SGM_F32, .layout = SGM_INTERLEAVED},
    {.type = SGM_I16, .layout = SGM_INTERLEAVED},
    {.type = SGM_C64},
    {.type = SGM_C128},
    {0},
};

static sgm_status plan_convert(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    (void)variant;
    *call = sgm_example_one_to_one(
        problem, sgm_example_samples(problem, problem->output_type, problem->output_layout));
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

/* A variant is an sgm_complex_function, with these flags. */
enum {
    FUNCTION_BITS = 0xff,
    BY_CONJUGATE = 1 << 8,
    BY_ONE_CHANNEL = 1 << 9,
};

static sgm_status plan_complex(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    sgm_complex_options options = SGM_COMPLEX_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.function = variant & FUNCTION_BITS;
    options.conjugate = variant & BY_CONJUGATE;
    options.broadcast = variant & BY_ONE_CHANNEL;
    const int parts = sgm_type_is_complex(problem->type) ? 1 : 2;
    const bool gives_complex = options.function <= SGM_COMPLEX_CONJUGATE;
    call->inputs = options.function == SGM_COMPLEX_MULTIPLY ? 2 * parts : parts;
    call->outputs = gives_complex ? parts : 1;
    for (int i = 0; i < call->inputs + call->outputs; i++)
        call->arrays[i] = sgm_example_samples(problem, problem->type, problem->layout);
    for (int i = parts; options.broadcast && i < call->inputs; i++)
        call->arrays[i] = sgm_planar(NULL, problem->type, 1, problem->samples);
    if (!gives_complex)
        call->arrays[call->inputs].type = sgm_real_type(problem->type);
    return sgm_complex_plan(device, &call->arrays[0], &options, &call->plan);
}

/* Real types are separate arrays of real and imaginary parts. */
static const sgm_kernel_options complex_problems[] = {{.type = SGM_C64}, {.type = SGM_F64}, {0}};
static const sgm_kernel_options other_complex_problems[] = {
    {.type = SGM_F32}, {.type = SGM_C128}, {0}};
static const sgm_kernel_options one_complex_problem[] = {{.type = SGM_C64}, {0}};

static sgm_status plan_hold(sgm_device *device, const sgm_kernel_options *problem, int variant,
                            sgm_example_call *call)
{
    (void)variant;
    const int64_t down = problem->sizes[0];
    if (problem->type != SGM_F32 && problem->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the type is %s; hold takes float32 or float64",
                        sgm_type_name(problem->type));
    if (down < 1 || down > INT32_MAX)
        return sgm_fail(SGM_ERROR_ARGUMENT, "hold takes a size of 1 to 2^31 - 1");
    *call = (sgm_example_call){.inputs = 1, .outputs = 1};
    call->arrays[0] = sgm_planar(NULL, problem->type, 1, problem->samples);
    call->arrays[1] = sgm_planar(NULL, problem->type, 1, sgm_divide_up(problem->samples, down));
    return sgm_hold_plan(device, problem->type, problem->type, 1, down, &call->plan);
}

static const sgm_kernel_options hold_problems[] = {{.type = SGM_F32, .sizes = {12}}, {0}};

const sgm_examples sgm_sample_examples[] = {
    {"convert", .table_is = "each channel's gain, and then each one's offset", .converts = true,
     SGM_EXAMPLE_RECORDING, .plan = plan_convert, .problems = convert_problems},
    {"multiply", SGM_COMPLEX_MULTIPLY, SGM_EXAMPLE_RECORDING, .plan = plan_complex,
     .problems = complex_problems},
    {"multiply-conjugate", SGM_COMPLEX_MULTIPLY | BY_CONJUGATE, SGM_EXAMPLE_RECORDING,
     .plan = plan_complex, .problems = one_complex_problem},
    {"multiply-broadcast", SGM_COMPLEX_MULTIPLY | BY_ONE_CHANNEL, SGM_EXAMPLE_RECORDING,
     .plan = plan_complex, .problems = one_complex_problem},
    {"conjugate", SGM_COMPLEX_CONJUGATE, SGM_EXAMPLE_RECORDING, .plan = plan_complex,
     .problems = other_complex_problems},
    {"magnitude", SGM_COMPLEX_MAGNITUDE, SGM_EXAMPLE_RECORDING, .plan = plan_complex,
     .problems = other_complex_problems},
    {"power", SGM_COMPLEX_POWER, SGM_EXAMPLE_RECORDING, .plan = plan_complex,
     .problems = one_complex_problem},
    {"phase", SGM_COMPLEX_PHASE, SGM_EXAMPLE_RECORDING, .plan = plan_complex,
     .problems = complex_problems},
    {"hold", .sizes_are = "the factor by which a digital channel's rate falls", .channels = 1,
     .samples = 1 << 19, .plan = plan_hold, .problems = hold_problems},
    {"copy", SGM_EXAMPLE_RECORDING, .plan = plan_copy, .problems = copy_problems},
    {0},
};
