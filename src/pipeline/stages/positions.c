/* The positions stage, which changes only the signal's description. */
#include "base/error.h"
#include "pipeline/parser.h"

static const sgm_stage_option columns_option = {
    "columns", "1|2|3", NULL,
    "the coordinates of a position; @FILE sets it, and else it follows from the channels"};

static sgm_status prepare(sgm_stage *stage, const sgm_setting *setting)
{
    (void)stage;
    (void)setting;
    return SGM_OK;
}

static sgm_status run(const sgm_stage *stage, const sgm_step *step)
{
    const sgm_array input = sgm_stage_array(stage, &step->input);
    const sgm_array output = sgm_stage_array(stage, &step->output);
    return sgm_copy(step->queue->device, step->queue, &input, &output);
}

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    static const sgm_stage_methods methods = {
        .prepare = prepare, .run = run, .takes_complex = true};
    sgm_signal *signal = stage->output;
    int64_t analog = 0;
    for (int64_t c = 0; c < signal->channel_count; c++)
        analog += signal->channels[c].kind != SGM_CHANNEL_DIGITAL;
    int64_t axes = sgm_clamp(arguments->count / sgm_max(analog, 1), 1, 3);
    if (sgm_option_is_given(arguments, &columns_option))
        SGM_TRY(sgm_option_count(arguments, &columns_option, SGM_MAX_CHANNELS, &axes));
    if (axes > 3 || arguments->count != analog * axes)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "it has %" PRId64 " numbers in rows of %" PRId64
                        "; give a row of x, of x and y, or of x, "
                        "y and z for each of the %" PRId64 " channels that are not digital",
                        arguments->count, axes, analog);
    const double *next = arguments->numbers;
    for (int64_t c = 0; c < signal->channel_count; c++) {
        sgm_channel *channel = &signal->channels[c];
        if (channel->kind == SGM_CHANNEL_DIGITAL)
            continue;
        channel->has_position = true;
        for (int axis = 0; axis < 3; axis++)
            channel->position[axis] = axis < axes ? *next++ : 0;
    }
    stage->methods = &methods;
    return SGM_OK;
}

static const sgm_stage_option *const options[] = {&columns_option, NULL};

const sgm_stage_class sgm_positions_stage = {
    {"positions", "X0,Y0,X1,Y1,...", "give the channels these positions, in micrometres", options},
    1,
    3 * (int64_t)SGM_MAX_CHANNELS,
    0,
    configure};
