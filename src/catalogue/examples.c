#include "catalogue/examples.h"

#include "base/memory.h"
#include "sigmill/complex.h"
#include "sigmill/convert.h"
#include "sigmill/density.h"
#include "sigmill/envelope.h"
#include "sigmill/fft.h"
#include "sigmill/fir.h"
#include "sigmill/matmul.h"

static sgm_array samples_of(const sgm_kernel_options *problem, sgm_type type, sgm_layout layout)
{
    return (layout == SGM_PLANAR ? sgm_planar : sgm_interleaved)(NULL, type, problem->channels,
                                                                 problem->samples);
}

static sgm_example_call one_to_one(const sgm_kernel_options *problem, sgm_array output)
{
    return (sgm_example_call){
        .arrays = {samples_of(problem, problem->type, problem->layout), output},
        .inputs = 1,
        .outputs = 1,
    };
}

/* Of every second element, since a copy without gaps needs no kernel. */
static sgm_status plan_copy(sgm_device *device, const sgm_kernel_options *problem, int variant,
                            sgm_example_call *call)
{
    (void)device, (void)variant;
    *call = one_to_one(problem, samples_of(problem, problem->type, problem->layout));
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
    *call = one_to_one(problem, samples_of(problem, problem->output_type, problem->output_layout));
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

/* A variant is an sgm_edge. */
static sgm_status plan_fir(sgm_device *device, const sgm_kernel_options *problem, int variant,
                           sgm_example_call *call)
{
    *call = one_to_one(problem, samples_of(problem, problem->type, problem->layout));
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.edge = variant;
    options.phase = variant == SGM_EDGE_ZEROS ? SGM_CAUSAL : SGM_CENTRED;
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

static const sgm_kernel_options one_fir_problem[] = {{.type = SGM_F32, .sizes = {33}}, {0}};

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
    const sgm_array output = samples_of(&shape, output_type, problem->layout);
    shape.samples = options.inverse ? shape.samples / 2 + 1 : shape.samples;
    const sgm_array input = samples_of(&shape, problem->type, problem->layout);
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

static sgm_status plan_density(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    (void)variant;
    sgm_density_options options = SGM_DENSITY_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.segment = problem->sizes[0];
    options.peak_room = 8;
    int64_t shape[] = {problem->channels, sgm_divide_up(problem->samples, options.segment),
                       SGM_DENSITY_FIELDS, SGM_DENSITY_PEAK_FIELDS};
    *call = one_to_one(problem, sgm_dense(NULL, problem->type, 3, shape));
    shape[2] = options.points;
    call->arrays[++call->outputs] = sgm_dense(NULL, problem->type, 3, shape);
    shape[2] = options.peak_room;
    call->arrays[++call->outputs] = sgm_dense(NULL, problem->type, 4, shape);
    return sgm_density_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options density_problems[] = {
    {.type = SGM_F32, .sizes = {5000}}, {.type = SGM_F64, .sizes = {5000}}, {0}};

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
        call->arrays[i] = samples_of(problem, problem->type, problem->layout);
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

enum {
    ADJOINT_A = 1,
    ADJOINT_B = 2,
};

static sgm_array matrices(const sgm_kernel_options *problem, int64_t rows, int64_t columns,
                          bool turned)
{
    const int64_t shape[] = {problem->channels, turned ? columns : rows, turned ? rows : columns};
    return sgm_dense(NULL, problem->type, 3, shape);
}

static sgm_status plan_matmul(sgm_device *device, const sgm_kernel_options *problem, int variant,
                              sgm_example_call *call)
{
    sgm_matmul_options options = SGM_MATMUL_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.a = variant & ADJOINT_A ? SGM_MATRIX_ADJOINT : SGM_MATRIX_PLAIN;
    options.b = variant & ADJOINT_B ? SGM_MATRIX_ADJOINT : SGM_MATRIX_PLAIN;
    const int64_t m = problem->sizes[0];
    const int64_t n = problem->sizes[1];
    const int64_t k = problem->sizes[2];
    *call = (sgm_example_call){
        .arrays = {matrices(problem, m, k, variant & ADJOINT_A),
                   matrices(problem, k, n, variant & ADJOINT_B), matrices(problem, m, n, false)},
        .inputs = 2,
        .outputs = 1,
    };
    return sgm_matmul_plan(device, &call->arrays[0], &call->arrays[1], &call->arrays[2], &options,
                           &call->plan);
}

static const sgm_kernel_options matmul_problems[] = {
    {.type = SGM_F32, .sizes = {384, 30000, 384}, .channels = 1},
    {.type = SGM_C64, .sizes = {4, 65536, 4}, .channels = 16},
    {.type = SGM_C64, .sizes = {4}, .channels = 65536},
    {.type = SGM_C128, .sizes = {16}, .channels = 4096},
    {0},
};

static const sgm_kernel_options adjoint_a_problems[] = {{.type = SGM_F32, .sizes = {13, 7, 5}},
                                                        {0}};
static const sgm_kernel_options adjoint_b_problems[] = {
    {.type = SGM_C64, .sizes = {33, 33, 1100}},
    {.type = SGM_C64, .sizes = {3, 13, 2}},
    {0},
};

#define BATCH .sizes_are = "M x N x K", .channels = 256, .plan = plan_matmul
#define TRANSFORMS .sizes_are = "length", .channels = 4096, .plan = plan_fft
#define RECORDING .channels = 64, .samples = 1 << 20
#define FILTER                                                                              \
    RECORDING, .sizes_are = "taps", .table_is = "the taps, the last first, and then zeros", \
               .plan = plan_fir

const sgm_examples sgm_all_examples[] = {
    {"fft", SGM_FFT_COMPLEX, TRANSFORMS, .problems = fft_problems},
    {"irfft", SGM_FFT_TO_REAL, TRANSFORMS, .problems = irfft_problems},
    {"fir", SGM_EDGE_ZEROS, FILTER, .problems = fir_problems},
    {"fir-centred-odd", SGM_EDGE_ODD, FILTER, .problems = one_fir_problem},
    {"envelope", .sizes_are = "samples a column", RECORDING, .plan = plan_envelope,
     .problems = envelope_problems},
    {"density", .sizes_are = "samples a set",
     .table_is = "the options and constants, in the order of the source's #defines", .channels = 15,
     .samples = 1 << 20, .plan = plan_density, .problems = density_problems},
    {"convert", .table_is = "each channel's gain, and then each one's offset", .converts = true,
     RECORDING, .plan = plan_convert, .problems = convert_problems},
    {"multiply", SGM_COMPLEX_MULTIPLY, RECORDING, .plan = plan_complex,
     .problems = complex_problems},
    {"multiply-conjugate", SGM_COMPLEX_MULTIPLY | BY_CONJUGATE, RECORDING, .plan = plan_complex,
     .problems = one_complex_problem},
    {"multiply-broadcast", SGM_COMPLEX_MULTIPLY | BY_ONE_CHANNEL, RECORDING, .plan = plan_complex,
     .problems = one_complex_problem},
    {"conjugate", SGM_COMPLEX_CONJUGATE, RECORDING, .plan = plan_complex,
     .problems = other_complex_problems},
    {"magnitude", SGM_COMPLEX_MAGNITUDE, RECORDING, .plan = plan_complex,
     .problems = other_complex_problems},
    {"power", SGM_COMPLEX_POWER, RECORDING, .plan = plan_complex, .problems = one_complex_problem},
    {"phase", SGM_COMPLEX_PHASE, RECORDING, .plan = plan_complex, .problems = complex_problems},
    {"matmul", BATCH, .problems = matmul_problems},
    {"matmul-adjoint-a", ADJOINT_A, BATCH, .problems = adjoint_a_problems},
    {"matmul-adjoint-b", ADJOINT_B, BATCH, .problems = adjoint_b_problems},
    {"copy", RECORDING, .plan = plan_copy, .problems = copy_problems},
    {0},
};
