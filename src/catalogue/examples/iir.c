/* Problems for recursive filters. */
#include "sigmill/iir.h"
#include "base/error.h"
#include "catalogue/examples/arrays.h"

/* The variant is whether it has zero phase. */
static sgm_status plan_iir(sgm_device *device, const sgm_kernel_options *problem, int variant,
                           sgm_example_call *call)
{
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
    sgm_iirfilter_options design = SGM_IIRFILTER_DEFAULTS;
    design.band = SGM_BANDPASS;
    design.order = (int)sgm_min(problem->sizes[0], SGM_MAX_ORDER + 1);
    design.cutoffs[0] = 0.02;
    design.cutoffs[1] = 0.4;
    double sections[6 * SGM_MAX_SECTIONS];
    sgm_iir_options options = SGM_IIR_DEFAULTS;
    SGM_TRY(sgm_iirfilter(&design, &options.section_count, sections));
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.sections = sections;
    options.zero_phase = variant;
    return sgm_iir_plan(device, &call->arrays[0], &options, &call->plan);
}

/* With few samples, stretches are shorter than the margin and need the scan. */
static const sgm_kernel_options causal_problems[] = {
    {.type = SGM_F32, .sizes = {3}, .channels = 4, .samples = 1 << 13}, {0}};
static const sgm_kernel_options zero_phase_problems[] = {
    {.type = SGM_F64, .sizes = {1}, .layout = SGM_INTERLEAVED}, {0}};

#define FILTER                                     \
    SGM_EXAMPLE_RECORDING,                         \
        .sizes_are = "sections", .plan = plan_iir, \
        .table_is = "constants of the filter, as the source's opening comment lists them"

const sgm_examples sgm_iir_examples[] = {
    {"sosfilt", false, FILTER, .problems = causal_problems},
    {"sosfiltfilt", true, FILTER, .problems = zero_phase_problems},
    {0},
};
