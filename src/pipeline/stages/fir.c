/* The stages that are a FIR filter. */
#include "ops/fir/fir.h"
#include "base/memory.h"
#include "pipeline/stages/filters.h"

#include <string.h>

#define PHASE_NAMES "causal|zero"
#define PHASE_HELP "zero centres the filter on each sample; causal uses no later ones"

static const sgm_stage_option truncate_option = {"truncate", "SIGMAS", "4",
                                                 "how far the filter reaches to each side"};
const sgm_stage_option sgm_zero_phase_option = {"phase", PHASE_NAMES, "zero", PHASE_HELP};
const sgm_stage_option sgm_causal_phase_option = {"phase", PHASE_NAMES, "causal", PHASE_HELP};

typedef struct filter {
    sgm_fir_options options;
    double taps[];
} filter;

sgm_status sgm_stage_prepare_fir(sgm_stage *stage, const sgm_setting *setting)
{
    const filter *own = stage->parameters;
    sgm_problem problem;
    SGM_TRY(sgm_fir_problem(&setting->chunk, &own->options, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static const sgm_stage_methods methods = {.prepare = sgm_stage_prepare_fir,
                                          .run = sgm_stage_run_plan,
                                          .by_parts = true,
                                          .by_channel = true};

sgm_status sgm_stage_become_fir(sgm_stage *stage, const sgm_arguments *arguments,
                                const sgm_stage_option *phase, const sgm_stage_option *edge,
                                int64_t tap_count, double **taps)
{
    int phase_index = SGM_CENTRED;
    int edge_index = SGM_EDGE_ZEROS;
    if (phase)
        SGM_TRY(sgm_option_choice(arguments, phase, &phase_index));
    if (sgm_option_text(arguments, edge))
        SGM_TRY(sgm_option_choice(arguments, edge, &edge_index));
    SGM_TRY(sgm_stage_spend_taps(arguments, tap_count));
    filter *own = sgm_allocate(1, sizeof *own + (size_t)tap_count * sizeof(double));
    if (!own)
        return SGM_ERROR_MEMORY;
    own->options = (sgm_fir_options)SGM_FIR_DEFAULTS;
    own->options.taps = own->taps;
    own->options.tap_count = tap_count;
    own->options.phase = (sgm_phase)phase_index;
    own->options.edge = (sgm_edge)edge_index;

    stage->methods = &methods;
    stage->parameters = own;
    stage->reach = sgm_fir_reach(&own->options);
    stage->operations = sgm_fir_operations(&own->options);
    *taps = own->taps;
    return SGM_OK;
}

static sgm_status configure_given(sgm_stage *stage, const sgm_arguments *arguments)
{
    double *taps = NULL;
    SGM_TRY(sgm_stage_become_fir(stage, arguments, &sgm_causal_phase_option, &sgm_zeros_edge_option,
                                 arguments->count, &taps));
    memcpy(taps, arguments->numbers, (size_t)arguments->count * sizeof(double));
    return SGM_OK;
}

static sgm_status configure_gaussian(sgm_stage *stage, const sgm_arguments *arguments)
{
    const double sigma = arguments->numbers[0];
    double truncate = 0;
    int64_t tap_count = 0;
    double *taps = NULL;
    SGM_TRY(sgm_option_number(arguments, &truncate_option, &truncate));
    SGM_TRY(sgm_gaussian_taps(sigma, truncate, &tap_count, NULL));
    SGM_TRY(
        sgm_stage_become_fir(stage, arguments, NULL, &sgm_reflect_edge_option, tap_count, &taps));
    return sgm_gaussian_taps(sigma, truncate, &tap_count, taps);
}

static const sgm_stage_option *const given_options[] = {&sgm_causal_phase_option,
                                                        &sgm_zeros_edge_option, NULL};
static const sgm_stage_option *const gaussian_options[] = {&sgm_reflect_edge_option,
                                                           &truncate_option, NULL};

const sgm_stage_class sgm_fir_stage = {
    {"fir", "H0,H1,...", "convolve with these taps", given_options},
    1,
    SGM_MAX_TAPS,
    0,
    configure_given};
const sgm_stage_class sgm_gaussian_stage = {
    {"gaussian", "SIGMA", "smooth with a Gaussian of SIGMA samples", gaussian_options},
    1,
    1,
    0,
    configure_gaussian};
