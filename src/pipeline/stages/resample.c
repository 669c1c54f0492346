/* The stage that changes the rate, and its choice of a ratio. */
#include "ops/resample/resample.h"
#include "base/memory.h"
#include "pipeline/parser.h"

#include <math.h>

/* The most that the rate may fall and rise by. More is likelier a slip of the unit than meant. */
#define MOST_FALL 65536
#define MOST_RISE 4096

/* A ratio that is right but for rounding is kept if its terms are modest, and more so between whole
 * rates, which are no measurements. Any other takes the simplest ratio within the tolerance. */
#define MODEST_TERM 10000
#define MODEST_TERM_OF_WHOLE_RATES 65536
#define ROUNDING 1e-13
#define TOLERANCE 100e-6

/* In the order of sgm_quality. */
static const sgm_stage_option quality_option = {
    "quality", "standard|high", "standard", "standard is SciPy's; high rejects aliases by 120 dB"};

typedef struct fraction {
    double above, below; /* whole numbers */
} fraction;

/* The one with the least terms in a range of positive numbers, by their continued fractions. */
static fraction simplest_between(double low, double high)
{
    if (ceil(low) <= high)
        return (fraction){ceil(low), 1};
    const double whole = floor(low);
    const fraction rest = simplest_between(1 / (high - whole), 1 / (low - whole));
    return (fraction){whole * rest.above + rest.below, rest.above};
}

/* Far from 1, a range holds several whole numbers or their inverses, and the nearest is best. */
static fraction simplest_near(double ratio, double tolerance)
{
    const fraction whole = {round(fmax(ratio, 1)), round(fmax(1 / ratio, 1))};
    if (fabs(whole.above / whole.below - ratio) <= tolerance * ratio)
        return whole;
    return simplest_between(ratio * (1 - tolerance), ratio * (1 + tolerance));
}

static sgm_status choose_ratio(double from, double to, sgm_resample_poly_options *options)
{
    if (!(to > 0))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the new rate is %.10g Hz; it must be above 0", to);
    if (to < from / MOST_FALL || to > from * MOST_RISE)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%.10g Hz is too far from the signal's %.10g Hz; one stage goes to between "
                        "%.6g and %.10g Hz",
                        to, from, from / MOST_FALL, from * MOST_RISE);
    fraction ratio = simplest_near(to / from, ROUNDING);
    const bool are_whole = from == floor(from) && to == floor(to);
    if (fmax(ratio.above, ratio.below) > (are_whole ? MODEST_TERM_OF_WHOLE_RATES : MODEST_TERM))
        ratio = simplest_near(to / from, TOLERANCE);
    options->up = (int64_t)ratio.above;
    options->down = (int64_t)ratio.below;
    return SGM_OK;
}

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    sgm_problem problem;
    SGM_TRY(sgm_resample_problem(&setting->chunk, stage->parameters, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static const sgm_stage_methods methods = {
    .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true};

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    int quality = 0;
    int edge = 0;
    SGM_TRY(sgm_option_choice(arguments, &quality_option, &quality));
    SGM_TRY(sgm_option_choice(arguments, &sgm_zeros_edge_option, &edge));
    sgm_resample_poly_options *options = sgm_allocate(1, sizeof *options);
    if (!options)
        return SGM_ERROR_MEMORY;
    *options = (sgm_resample_poly_options)SGM_RESAMPLE_POLY_DEFAULTS;
    options->quality = (sgm_quality)quality;
    options->edge = (sgm_edge)edge;
    stage->methods = &methods;
    stage->parameters = options;

    sgm_signal *signal = stage->output;
    double rate = 0;
    SGM_TRY(sgm_stage_rate(stage, &rate));
    SGM_TRY(choose_ratio(rate, arguments->numbers[0], options));
    SGM_TRY(sgm_resample_reach(options, &stage->reach));
    if (signal->length > 0 && !sgm_resample_poly_length(signal->length, options->up, options->down))
        return sgm_fail(SGM_ERROR_LIMIT, "it would give more than 2^60 - 1 samples");
    const int64_t taps_a_phase = stage->reach.before + stage->reach.after + 1;
    SGM_TRY(sgm_stage_spend_taps(arguments, taps_a_phase * stage->reach.up));
    stage->operations = 2.0 * (double)taps_a_phase;
    /* A skew is the same time in samples of another length. */
    for (int64_t c = 0; c < signal->channel_count; c++)
        signal->channels[c].skew *= (double)options->up / (double)options->down;
    return SGM_OK;
}

static const sgm_stage_option *const options[] = {&quality_option, &sgm_zeros_edge_option, NULL};

const sgm_stage_class sgm_resample_stage = {
    {"resample", "RATE", "change the sample rate to RATE Hz", options}, 1, 1, 0, configure};
