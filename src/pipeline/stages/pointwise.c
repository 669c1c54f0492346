/* The stages that are a pointwise function. A class's variant is its sgm_pointwise_function. */
#include "ops/pointwise/pointwise.h"
#include "base/memory.h"
#include "pipeline/parser.h"

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    sgm_problem problem;
    SGM_TRY(sgm_pointwise_problem(&setting->chunk, stage->parameters, &problem));
    return sgm_stage_make_plan(stage, setting, &problem);
}

static const sgm_stage_methods on_parts = {
    .prepare = prepare, .run = sgm_stage_run_plan, .by_parts = true, .by_channel = true};
static const sgm_stage_methods on_numbers = {
    .prepare = prepare, .run = sgm_stage_run_plan, .takes_complex = true, .by_channel = true};

/* A new unit also tells a writer that the input's type and scale no longer fit. */
static sgm_status change_unit(sgm_signal *signal, int64_t index, sgm_pointwise_function function)
{
    sgm_channel channel = signal->channels[index];
    const bool is_angle = function == SGM_POINTWISE_ANGLE || function == SGM_POINTWISE_FM;
    if (channel.kind == SGM_CHANNEL_DIGITAL || !(is_angle || function == SGM_POINTWISE_TEAGER))
        return SGM_OK;
    char *unit =
        is_angle ? sgm_format("rad") : sgm_format("%s²", *channel.unit ? channel.unit : "unit");
    if (!unit)
        return SGM_ERROR_MEMORY;
    channel.unit = unit;
    const sgm_status status = sgm_signal_set_channel(signal, index, &channel);
    free(unit);
    return status;
}

static sgm_status read_options(const sgm_stage *stage, const sgm_arguments *arguments,
                               sgm_pointwise_options *options)
{
    *options = (sgm_pointwise_options)SGM_POINTWISE_DEFAULTS;
    options->function = (sgm_pointwise_function)arguments->class->variant;
    if (options->function == SGM_POINTWISE_CLIP) {
        options->low = arguments->numbers[0];
        options->high = arguments->numbers[1];
    } else if (options->function == SGM_POINTWISE_MIX) {
        SGM_TRY(sgm_stage_rate(stage, &options->rate));
        options->frequency = arguments->numbers[0];
    } else if (options->function == SGM_POINTWISE_TEAGER) {
        int edge = 0;
        SGM_TRY(sgm_option_choice(arguments, &sgm_reflect_edge_option, &edge));
        options->edge = (sgm_edge)edge;
    }
    return SGM_OK;
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    sgm_signal *signal = stage->output;
    sgm_pointwise_options *options = stage->parameters = sgm_allocate(1, sizeof *options);
    if (!options)
        return SGM_ERROR_MEMORY;
    SGM_TRY(read_options(stage, arguments, options));
    if (options->function == SGM_POINTWISE_CLIP) {
        SGM_TRY(sgm_pointwise_check(sgm_real_type(signal->type), options));
        stage->methods = &on_parts;
    } else {
        SGM_TRY(sgm_pointwise_check(signal->type, options));
        stage->methods = &on_numbers;
        signal->type = sgm_pointwise_type(signal->type, options->function);
    }
    if (options->function == SGM_POINTWISE_MIX && signal->centre != 0)
        signal->centre -= options->frequency;
    stage->reach = sgm_pointwise_reach(options);
    stage->operations = sgm_pointwise_operations(options->function);
    for (int64_t c = 0; c < signal->channel_count; c++)
        SGM_TRY(change_unit(signal, c, options->function));
    return SGM_OK;
}

static const sgm_stage_option *const none[] = {NULL};
static const sgm_stage_option *const edge[] = {&sgm_reflect_edge_option, NULL};

const sgm_stage_class sgm_clip_stage = {
    {"clip", "LO,HI", "hold values between LO and HI", none}, 2, 2, SGM_POINTWISE_CLIP, configure};
const sgm_stage_class sgm_abs_stage = {
    {"abs", "", "take the magnitude", none}, 0, 0, SGM_POINTWISE_ABS, configure};
const sgm_stage_class sgm_real_stage = {
    {"real", "", "take the real part", none}, 0, 0, SGM_POINTWISE_REAL, configure};
const sgm_stage_class sgm_imag_stage = {
    {"imag", "", "take the imaginary part", none}, 0, 0, SGM_POINTWISE_IMAG, configure};
const sgm_stage_class sgm_angle_stage = {
    {"angle", "", "take the phase, in radians", none}, 0, 0, SGM_POINTWISE_ANGLE, configure};
const sgm_stage_class sgm_mix_stage = {
    {"mix", "F", "move all frequencies up by F Hz", none}, 1, 1, SGM_POINTWISE_MIX, configure};
const sgm_stage_class sgm_fm_stage = {
    {"fm", "", "demodulate FM: the change of phase, in radians a sample", none},
    0,
    0,
    SGM_POINTWISE_FM,
    configure};
const sgm_stage_class sgm_teager_stage = {
    {"teager", "", "take the Teager-Kaiser energy", edge}, 0, 0, SGM_POINTWISE_TEAGER, configure};
