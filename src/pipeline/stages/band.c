/* The stages that keep or remove a band: recursive filters, or FIRs if they are given `taps`. */
#include "base/error.h"
#include "pipeline/stages/filters.h"

static const sgm_stage_option order_option = {
    "order", "N", "4", "as SciPy counts it; zero phase applies the filter twice"};
/* In the order of sgm_filter_family. */
static const sgm_stage_option family_option = {"family", "butter|cheby1|cheby2|bessel", "butter",
                                               "the kind of recursive filter, by SciPy's name"};
static const sgm_stage_option ripple_option = {"ripple", "DB", NULL,
                                               "of the pass band, for cheby1"};
static const sgm_stage_option attenuation_option = {"attenuation", "DB", NULL,
                                                    "of the stop band, for cheby2"};
static const sgm_stage_option edge_option = {"edge", SGM_EDGE_NAMES, NULL,
                                             SGM_EDGE_HELP ": odd, or with taps zeros"};
static const sgm_stage_option taps_option = {
    "taps", "N", NULL, "makes it a FIR of this length, odd for a high-pass or a band-stop"};
static const sgm_stage_option window_option = {"window", "NAME[:PARAMETER]", "hamming",
                                               "a FIR's, by SciPy's name, as in hann or kaiser:8"};

static sgm_status configure_fir(sgm_stage *stage, const sgm_arguments *arguments)
{
    const sgm_stage_option *const recursive[] = {&order_option,     &family_option,
                                                 &ripple_option,    &attenuation_option,
                                                 &sgm_start_option, &sgm_padding_option};
    for (int i = 0; i < SGM_COUNT_OF(recursive); i++)
        SGM_TRY(sgm_option_forbid(arguments, recursive[i], "a filter without taps"));
    const sgm_band band = arguments->class->variant;
    sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
    design.cutoffs = arguments->numbers;
    design.cutoff_count = (int)arguments->count;
    design.pass_zero = band == SGM_LOWPASS || band == SGM_BANDSTOP;
    int64_t tap_count = 0;
    SGM_TRY(sgm_option_count(arguments, &taps_option, SGM_MAX_TAPS, &tap_count));
    SGM_TRY(sgm_window_parse(sgm_option_text(arguments, &window_option), &design.window,
                             &design.window_parameter));
    SGM_TRY(sgm_stage_rate(stage, &design.rate));
    double *taps = NULL;
    SGM_TRY(sgm_stage_become_fir(stage, arguments, &sgm_zero_phase_option, &edge_option, tap_count,
                                 &taps));
    return sgm_firwin(&design, tap_count, taps);
}

static sgm_status configure_iir(sgm_stage *stage, const sgm_arguments *arguments)
{
    SGM_TRY(sgm_option_forbid(arguments, &window_option, "a filter with taps=N"));
    int family = 0;
    int64_t order = 0;
    SGM_TRY(sgm_option_choice(arguments, &family_option, &family));
    SGM_TRY(sgm_option_count(arguments, &order_option, SGM_MAX_ORDER, &order));
    sgm_iirfilter_options design = SGM_IIRFILTER_DEFAULTS;
    design.family = family;
    design.band = arguments->class->variant;
    design.order = (int)order;
    for (int i = 0; i < arguments->count; i++)
        design.cutoffs[i] = arguments->numbers[i];
    SGM_TRY(family == SGM_CHEBYSHEV1
                ? sgm_option_number(arguments, &ripple_option, &design.ripple)
                : sgm_option_forbid(arguments, &ripple_option, "family=cheby1"));
    SGM_TRY(family == SGM_CHEBYSHEV2
                ? sgm_option_number(arguments, &attenuation_option, &design.attenuation)
                : sgm_option_forbid(arguments, &attenuation_option, "family=cheby2"));
    SGM_TRY(sgm_stage_rate(stage, &design.rate));
    double sections[6 * SGM_MAX_SECTIONS];
    int count = 0;
    SGM_TRY(sgm_iirfilter(&design, &count, sections));
    return sgm_stage_become_iir(stage, arguments, &sgm_zero_phase_option, &edge_option, sections,
                                count);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    return (sgm_option_is_given(arguments, &taps_option) ? configure_fir
                                                         : configure_iir)(stage, arguments);
}

static const sgm_stage_option *const options[] = {&order_option,
                                                  &sgm_zero_phase_option,
                                                  &family_option,
                                                  &ripple_option,
                                                  &attenuation_option,
                                                  &sgm_start_option,
                                                  &edge_option,
                                                  &sgm_padding_option,
                                                  &taps_option,
                                                  &window_option,
                                                  NULL};

const sgm_stage_class sgm_lowpass_stage = {
    {"lowpass", "F", "keep what lies below F Hz", options}, 1, 1, SGM_LOWPASS, configure};
const sgm_stage_class sgm_highpass_stage = {
    {"highpass", "F", "keep what lies above F Hz", options}, 1, 1, SGM_HIGHPASS, configure};
const sgm_stage_class sgm_bandpass_stage = {
    {"bandpass", "LO,HI", "keep what lies between LO and HI Hz", options},
    2,
    2,
    SGM_BANDPASS,
    configure};
const sgm_stage_class sgm_bandstop_stage = {
    {"bandstop", "LO,HI", "remove what lies between LO and HI Hz", options},
    2,
    2,
    SGM_BANDSTOP,
    configure};
