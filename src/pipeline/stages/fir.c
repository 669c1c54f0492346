/* The stages that are a FIR filter, whether its taps are designed or given. */
#include "ops/fir/fir.h"
#include "base/memory.h"
#include "pipeline/parser.h"
#include "sigmill/design.h"

#include <string.h>

/* In the order of sgm_phase. */
#define PHASE_NAMES "causal|zero"
#define PHASE_HELP "zero centres the filter on each sample; causal uses no later ones"
#define EDGE_HELP "what lies past the ends of the signal"

static const sgm_stage_option taps_option = {
    "taps", "N", NULL, "the length of the filter, odd for a high-pass or a band-stop"};
static const sgm_stage_option window_option = {"window", "NAME[:PARAMETER]", "hamming",
                                               "a window by SciPy's name, as in hann or kaiser:8"};
static const sgm_stage_option truncate_option = {"truncate", "SIGMAS", "4",
                                                 "how far the filter reaches to each side"};
static const sgm_stage_option zero_phase = {"phase", PHASE_NAMES, "zero", PHASE_HELP};
static const sgm_stage_option causal_phase = {"phase", PHASE_NAMES, "causal", PHASE_HELP};
static const sgm_stage_option zeros_edge = {"edge", SGM_EDGE_NAMES, "zeros", EDGE_HELP};
static const sgm_stage_option reflect_edge = {"edge", SGM_EDGE_NAMES, "reflect", EDGE_HELP};

typedef struct filter {
    sgm_fir_options options;
    double taps[];
} filter;

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    const filter *own = stage->parameters;
    sgm_problem problem;
    SGM_TRY(sgm_fir_problem(&setting->chunk, &own->options, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static const sgm_stage_methods methods = {
    .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true};

/* Makes the stage a filter, and gives the room for its taps. With no `phase` it is centred. */
static sgm_status become_filter(sgm_stage *stage, const sgm_arguments *arguments,
                                const sgm_stage_option *phase, const sgm_stage_option *edge,
                                int64_t tap_count, double **taps)
{
    int phase_index = SGM_CENTRED;
    int edge_index = 0;
    if (phase)
        SGM_TRY(sgm_option_choice(arguments, phase, &phase_index));
    SGM_TRY(sgm_option_choice(arguments, edge, &edge_index));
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
    stage->operations = 2.0 * (double)tap_count;
    *taps = own->taps;
    return SGM_OK;
}

/* The variant is whether the filter passes 0 Hz. */
static sgm_status configure_designed(sgm_stage *stage, const sgm_arguments *arguments)
{
    sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
    design.cutoffs = arguments->numbers;
    design.cutoff_count = (int)arguments->count;
    design.rate = stage->output->rate;
    design.pass_zero = arguments->class->variant;
    int64_t tap_count = 0;
    SGM_TRY(sgm_option_count(arguments, &taps_option, SGM_MAX_TAPS, &tap_count));
    SGM_TRY(sgm_window_parse(sgm_option_text(arguments, &window_option), &design.window,
                             &design.window_parameter));
    if (design.rate == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "it needs the sample rate, which is unknown; give one (--rate)");
    double *taps = NULL;
    SGM_TRY(become_filter(stage, arguments, &zero_phase, &zeros_edge, tap_count, &taps));
    return sgm_firwin(&design, tap_count, taps);
}

static sgm_status configure_given(sgm_stage *stage, const sgm_arguments *arguments)
{
    double *taps = NULL;
    SGM_TRY(become_filter(stage, arguments, &causal_phase, &zeros_edge, arguments->count, &taps));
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
    SGM_TRY(become_filter(stage, arguments, NULL, &reflect_edge, tap_count, &taps));
    return sgm_gaussian_taps(sigma, truncate, &tap_count, taps);
}

static const sgm_stage_option *const designed_options[] = {&taps_option, &zero_phase, &zeros_edge,
                                                           &window_option, NULL};
static const sgm_stage_option *const given_options[] = {&causal_phase, &zeros_edge, NULL};
static const sgm_stage_option *const gaussian_options[] = {&reflect_edge, &truncate_option, NULL};

const sgm_stage_class sgm_lowpass_stage = {
    {"lowpass", "F", "keep what lies below F Hz", designed_options},
    1,
    1,
    true,
    configure_designed};
const sgm_stage_class sgm_highpass_stage = {
    {"highpass", "F", "keep what lies above F Hz", designed_options},
    1,
    1,
    false,
    configure_designed};
const sgm_stage_class sgm_bandpass_stage = {
    {"bandpass", "LO,HI", "keep what lies between LO and HI Hz", designed_options},
    2,
    2,
    false,
    configure_designed};
const sgm_stage_class sgm_bandstop_stage = {
    {"bandstop", "LO,HI", "remove what lies between LO and HI Hz", designed_options},
    2,
    2,
    true,
    configure_designed};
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
