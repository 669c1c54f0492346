/* Problems that sum up stretches of a signal. */
#include "catalogue/examples/arrays.h"
#include "sigmill/density.h"
#include "sigmill/envelope.h"

static sgm_status plan_envelope(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                sgm_example_call *call)
{
    (void)variant;
    sgm_envelope_options options = SGM_ENVELOPE_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.bucket = problem->sizes[0];
    const int64_t shape[] = {problem->channels, sgm_divide_up(problem->samples, options.bucket), 2};
    *call =
        sgm_example_one_to_one(problem, sgm_dense(NULL, sgm_compute_type(problem->type), 3, shape));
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
    *call = sgm_example_one_to_one(problem, sgm_dense(NULL, problem->type, 3, shape));
    shape[2] = options.points;
    call->arrays[++call->outputs] = sgm_dense(NULL, problem->type, 3, shape);
    shape[2] = options.peak_room;
    call->arrays[++call->outputs] = sgm_dense(NULL, problem->type, 4, shape);
    return sgm_density_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options density_problems[] = {
    {.type = SGM_F32, .sizes = {5000}}, {.type = SGM_F64, .sizes = {5000}}, {0}};

const sgm_examples sgm_summary_examples[] = {
    {"envelope", .sizes_are = "samples a column", SGM_EXAMPLE_RECORDING, .plan = plan_envelope,
     .problems = envelope_problems},
    {"density", .sizes_are = "samples a set",
     .table_is = "the options and constants, in the order of the source's #defines", .channels = 15,
     .samples = 1 << 20, .plan = plan_density, .problems = density_problems},
    {0},
};
