/* The stages that delay channels: all alike, or each by its skew. */
#include "ops/fir/delay.h"
#include "base/memory.h"
#include "pipeline/parser.h"

typedef struct delays {
    sgm_delay_options options;
    double values[];
} delays;

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    const delays *own = stage->parameters;
    sgm_problem problem;
    SGM_TRY(sgm_delay_problem(&setting->chunk, &own->options, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static const sgm_stage_methods methods = {
    .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true};

/* Makes the stage a delay, with room for `count` values. */
static sgm_status become_delay(sgm_stage *stage, const sgm_arguments *arguments,
                               const sgm_stage_option *edge, int64_t count, delays **made)
{
    int edge_index = 0;
    SGM_TRY(sgm_option_choice(arguments, edge, &edge_index));
    delays *own = sgm_allocate(1, sizeof *own + (size_t)count * sizeof(double));
    if (!own)
        return SGM_ERROR_MEMORY;
    own->options = (sgm_delay_options)SGM_DELAY_DEFAULTS;
    own->options.delays = own->values;
    own->options.delay_count = count;
    own->options.edge = (sgm_edge)edge_index;
    stage->methods = &methods;
    stage->parameters = *made = own;
    stage->operations = 2 * SGM_DELAY_TAPS;
    return SGM_OK;
}

static sgm_status configure_delay(sgm_stage *stage, const sgm_arguments *arguments)
{
    delays *own = NULL;
    SGM_TRY(become_delay(stage, arguments, &sgm_zeros_edge_option, 1, &own));
    own->values[0] = arguments->numbers[0];
    return sgm_delay_reach(&own->options, &stage->reach);
}

/* A channel that is sampled late shows each event early, so its skew is its delay. The parts of a
 * complex signal are two sets of channels. */
static sgm_status configure_deskew(sgm_stage *stage, const sgm_arguments *arguments)
{
    sgm_signal *signal = stage->output;
    const int64_t count = signal->channel_count * sgm_part_count(signal->type);
    delays *own = NULL;
    SGM_TRY(become_delay(stage, arguments, &sgm_reflect_edge_option, count, &own));
    bool is_skewed = false;
    for (int64_t c = 0; c < signal->channel_count; c++) {
        sgm_channel *channel = &signal->channels[c];
        if (channel->kind == SGM_CHANNEL_DIGITAL)
            continue;
        is_skewed |= channel->skew != 0;
        for (int64_t i = c; i < count; i += signal->channel_count)
            own->values[i] = channel->skew;
        channel->skew = 0;
    }
    if (!is_skewed && !arguments->for_group)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "no channel has a skew: the signal was deskewed already, or its file gives "
                        "none for these channels; leave the stage out");
    return sgm_delay_reach(&own->options, &stage->reach);
}

static const sgm_stage_option *const delay_options[] = {&sgm_zeros_edge_option, NULL};
static const sgm_stage_option *const deskew_options[] = {&sgm_reflect_edge_option, NULL};

const sgm_stage_class sgm_delay_stage = {
    {"delay", "SAMPLES", "delay by SAMPLES, which may be fractional or negative", delay_options},
    1,
    1,
    0,
    configure_delay};
const sgm_stage_class sgm_deskew_stage = {
    {"deskew", "", "align channels that a probe samples in turn", deskew_options},
    0,
    0,
    0,
    configure_deskew};
