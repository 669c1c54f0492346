/* Problems of each channel's statistics. */
#include "sigmill/statistics.h"

#include "catalogue/examples/arrays.h"

static sgm_example_call call_with_results(const sgm_kernel_options *problem, sgm_type type,
                                          int64_t count)
{
    return sgm_example_one_to_one(problem, sgm_planar(NULL, type, problem->channels, count));
}

static sgm_status plan_moments(sgm_device *device, const sgm_kernel_options *problem, int variant,
                               sgm_example_call *call)
{
    (void)variant;
    const sgm_moments_options options = {sizeof options, problem->candidate, SGM_TUNE_OFF};
    *call = call_with_results(problem, problem->type, SGM_MOMENT_FIELDS);
    return sgm_moments_plan(device, &call->arrays[0], &options, &call->plan);
}

static sgm_status plan_level(sgm_device *device, const sgm_kernel_options *problem, int variant,
                             sgm_example_call *call)
{
    (void)variant;
    const sgm_quantile_options options = {
        sizeof options, problem->candidate, SGM_TUNE_OFF,
        .kind = (sgm_quantile_kind)sgm_min(problem->sizes[0], INT32_MAX)};
    *call = call_with_results(problem, problem->type, 1);
    return sgm_quantile_plan(device, &call->arrays[0], &options, &call->plan);
}

static sgm_status plan_histogram(sgm_device *device, const sgm_kernel_options *problem, int variant,
                                 sgm_example_call *call)
{
    (void)variant;
    const sgm_histogram_options options = {sizeof options,    problem->candidate, SGM_TUNE_OFF,
                                           problem->sizes[0], .low = -1,          .high = 1};
    *call = call_with_results(problem, SGM_I64, options.bins);
    return sgm_histogram_plan(device, &call->arrays[0], &options, &call->plan);
}

static const sgm_kernel_options moments_problems[] = {
    {.type = SGM_F32}, {.type = SGM_F64, .layout = SGM_INTERLEAVED}, {0}};

static const sgm_kernel_options level_problems[] = {
    {.type = SGM_F32},
    {.type = SGM_F32, .layout = SGM_INTERLEAVED},
    {.type = SGM_F32, .sizes = {SGM_MAD}},
    {.type = SGM_F64},
    {0},
};

static const sgm_kernel_options histogram_problems[] = {
    {.type = SGM_F32, .sizes = {100}},
    {.type = SGM_F64, .sizes = {100}, .layout = SGM_INTERLEAVED},
    {0},
};

const sgm_examples sgm_statistics_examples[] = {
    {"moments", SGM_EXAMPLE_RECORDING, .plan = plan_moments, .problems = moments_problems},
    {"quantile", .sizes_are = "none for the median, 1 for the MAD, 2 for the noise level",
     .table_is = "the shares, for float32 as fractions of 64 bits; or the results' factors",
     SGM_EXAMPLE_RECORDING, .plan = plan_level, .problems = level_problems},
    {"histogram", .sizes_are = "bins",
     .table_is = "the least value of each bin, and the least past the last", SGM_EXAMPLE_RECORDING,
     .plan = plan_histogram, .problems = histogram_problems},
    {0},
};
