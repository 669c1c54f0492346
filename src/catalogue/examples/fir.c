/* Problems for FIR filters. */
#include "sigmill/fir.h"
#include "base/memory.h"
#include "catalogue/examples/arrays.h"

/* A variant is an sgm_edge. */
static sgm_status plan_fir(sgm_device *device, const sgm_kernel_options *problem, int variant,
                           sgm_example_call *call)
{
    *call = sgm_example_one_to_one(problem,
                                   sgm_example_samples(problem, problem->type, problem->layout));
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

#define FILTER                                                                     \
    SGM_EXAMPLE_RECORDING, .sizes_are = "taps",                                    \
                           .table_is = "the taps, the last first, and then zeros", \
                           .plan = plan_fir

const sgm_examples sgm_fir_examples[] = {
    {"fir", SGM_EDGE_ZEROS, FILTER, .problems = fir_problems},
    {"fir-centred-odd", SGM_EDGE_ODD, FILTER, .problems = one_fir_problem},
    {0},
};
