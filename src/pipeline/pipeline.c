#include "pipeline/pipeline.h"

#include "base/memory.h"
#include "pipeline/digital.h"
#include "pipeline/parser.h"

#include <math.h>
#include <string.h>

#define DEFAULT_MEMORY_LIMIT (2 * SGM_GIB)

#define WHITE_SPACE " \t\n\v\f\r"

/* How much of a stage's text an error quotes. */
#define QUOTED 60

/* How much of it a signal's history keeps, since a list of taps can take megabytes. */
#define REMEMBERED 200

const sgm_signal *sgm_pipeline_signal(const sgm_pipeline *pipeline, int index)
{
    return index > 0 ? pipeline->stages[index - 1].output : pipeline->physical;
}

sgm_status sgm_pipeline_check_input(const sgm_pipeline *pipeline, const sgm_signal *stored)
{
    const sgm_signal *expected = pipeline->input;
    if (stored->type != expected->type || stored->length != expected->length ||
        stored->channel_count != expected->channel_count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the pipeline was made for another signal; make it from the recording's");
    return SGM_OK;
}

sgm_status sgm_pipeline_check_type(const sgm_pipeline *pipeline, sgm_type type, const char *name)
{
    const bool is_complex = sgm_type_is_complex(sgm_pipeline_output(pipeline)->type);
    if (sgm_type_is_complex(type) != is_complex)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %s; it must be of a %s type, as the signal is",
                        name, sgm_type_name(type), is_complex ? "complex" : "real");
    return SGM_OK;
}

/* Of a signal whose length is unknown: what keeps the positions in every stage within bounds. */
static int64_t longest_output(const sgm_pipeline *pipeline)
{
    const double most = (double)SGM_MAX_POSITION / 2;
    double length = most;
    for (int i = 0; i < pipeline->stage_count; i++) {
        const sgm_reach *reach = &pipeline->stages[i].reach;
        length = fmin(length * (double)reach->up / (double)reach->down, most);
    }
    return (int64_t)length;
}

sgm_status sgm_pipeline_check_range(const sgm_pipeline *pipeline, int64_t first, int64_t count)
{
    const int64_t stated = sgm_pipeline_output(pipeline)->length;
    const int64_t length = stated == SGM_UNKNOWN_LENGTH ? longest_output(pipeline) : stated;
    if (first < 0 || count < 0 || first > length - count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%" PRId64 " samples from %" PRId64
                        " on were asked for; they must lie within the output's %" PRId64,
                        count, first, length);
    return SGM_OK;
}

static sgm_status configure(sgm_stage *stage, const sgm_signal *input,
                            const sgm_arguments *arguments)
{
    stage->reach = SGM_NO_REACH;
    SGM_TRY(sgm_signal_select(input, NULL, 0, &stage->output));
    SGM_TRY(arguments->class->configure(stage, arguments));
    if (sgm_type_is_complex(input->type) && !stage->methods->by_parts &&
        !stage->methods->takes_complex)
        return sgm_fail(
            SGM_ERROR_UNSUPPORTED,
            "it takes real signals, and this one is %s; put real, imag or abs before it",
            sgm_type_name(input->type));
    const sgm_reach *reach = &stage->reach;
    sgm_signal *output = stage->output;
    SGM_TRY(sgm_digital_configure(stage, input));
    if (sgm_type_is_complex(input->type) && !sgm_type_is_complex(output->type))
        output->centre = 0;
    output->rate = input->rate * (double)reach->up / (double)reach->down;
    if (input->length != SGM_UNKNOWN_LENGTH)
        output->length = sgm_reach_length(reach, input->length);
    return SGM_OK;
}

static sgm_status extend_history(const sgm_signal *input, const char *text, size_t length,
                                 sgm_signal *output)
{
    const char *before = sgm_signal_history(input);
    const bool is_cut = length > REMEMBERED;
    free(output->history);
    output->history = sgm_format("%s%s%.*s%s", before, *before ? " " : "",
                                 is_cut ? REMEMBERED : (int)length, text, is_cut ? "..." : "");
    return output->history ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status add_stage(sgm_pipeline *pipeline, const char *text, size_t length)
{
    char *copy = strndup(text, length);
    if (!copy)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not copy a stage's text");
    const sgm_signal *input = sgm_pipeline_signal(pipeline, pipeline->stage_count);
    sgm_arguments arguments;
    sgm_status status = sgm_parse_stage(pipeline->classes, copy, &arguments);
    arguments.for_group = pipeline->is_group;
    arguments.taps = &pipeline->taps;
    if (status == SGM_OK)
        status = configure(&pipeline->stages[pipeline->stage_count++], input, &arguments);
    if (status == SGM_OK)
        status =
            extend_history(input, text, length, pipeline->stages[pipeline->stage_count - 1].output);
    free(arguments.numbers);
    free(copy);
    if (status != SGM_OK)
        sgm_set_error("stage '%.*s%s': %s", length > QUOTED ? QUOTED : (int)length, text,
                      length > QUOTED ? "..." : "", sgm_last_error());
    return status;
}

size_t sgm_next_stage(const char **text)
{
    *text += strspn(*text, WHITE_SPACE);
    return strcspn(*text, WHITE_SPACE);
}

static sgm_status describe_input(sgm_pipeline *pipeline, const sgm_signal *input)
{
    SGM_TRY(sgm_signal_select(input, NULL, 0, &pipeline->input));
    SGM_TRY(sgm_signal_select(input, NULL, 0, &pipeline->physical));
    pipeline->physical->type = sgm_compute_type(input->type);
    for (int64_t c = 0; c < input->channel_count; c++) {
        pipeline->physical->channels[c].gain = 1;
        pipeline->physical->channels[c].offset = 0;
    }
    return SGM_OK;
}

static sgm_cost cost_of(const sgm_pipeline *pipeline)
{
    const double size = (double)sgm_type_size(pipeline->physical->type);
    double length = fmax((double)pipeline->expected_length, 0);
    double samples = length * (double)pipeline->input->channel_count;
    sgm_cost cost = {.float64 = sgm_real_type(pipeline->physical->type) == SGM_F64};
    cost.transfer_bytes = samples * (double)sgm_type_size(pipeline->input->type);
    for (int i = 0; i < pipeline->stage_count; i++) {
        const sgm_stage *stage = &pipeline->stages[i];
        length *= (double)stage->reach.up / (double)stage->reach.down;
        samples = length * (double)stage->output->channel_count;
        cost.operations +=
            samples * stage->operations * (double)sgm_part_count(stage->output->type);
        cost.bytes += 2 * samples * size;
        cost.wants_float64 |= stage->wants_float64;
    }
    cost.transfer_bytes += samples * size;
    cost.bytes += cost.transfer_bytes;
    return cost;
}

static sgm_status prepare_next(sgm_pipeline *pipeline)
{
    sgm_stage *stage = &pipeline->stages[pipeline->prepared];
    const sgm_signal *input = sgm_pipeline_signal(pipeline, pipeline->prepared);
    const sgm_pace *pace = &pipeline->pushed;
    const int64_t least = sgm_pace_least(pipeline, pace, pipeline->prepared);
    const sgm_view shape = {
        .type = input->type,
        .width = 1,
        .rows = input->channel_count,
        .samples = sgm_max(pace->chunk, sgm_scale_down(least, stage->reach.down, stage->reach.up)),
    };
    const sgm_view chunk = sgm_view_packed(&shape, SGM_PLANAR, NULL);
    const sgm_setting setting = {
        .device = pipeline->device,
        .chunk = sgm_stage_array(stage, &chunk),
        .repeats = (double)pipeline->expected_length / (double)shape.samples,
    };
    SGM_TRY(stage->methods->prepare(stage, &setting));
    SGM_TRY(sgm_digital_prepare(stage, input, pipeline->device));
    pipeline->prepared++;
    return SGM_OK;
}

static sgm_status prepare_until_fitted(sgm_pipeline *pipeline)
{
    while (pipeline->prepared < pipeline->stage_count &&
           !pipeline->stages[pipeline->prepared].methods->learn)
        SGM_TRY(prepare_next(pipeline));
    return SGM_OK;
}

sgm_status sgm_pipeline_prepare_fitted(sgm_pipeline *pipeline)
{
    SGM_TRY(prepare_next(pipeline));
    return prepare_until_fitted(pipeline);
}

static sgm_status add_stages(sgm_pipeline *pipeline, const char *text, int count)
{
    while (pipeline->stage_count < count) {
        const size_t length = sgm_next_stage(&text);
        SGM_TRY(add_stage(pipeline, text, length));
        SGM_TRY(sgm_pace_check_slowest(pipeline));
        text += length;
    }
    return SGM_OK;
}

static sgm_status build(sgm_pipeline *pipeline, sgm_device *device, const sgm_signal *input,
                        const char *text, int count)
{
    pipeline->text = sgm_format("%s", text);
    if (!pipeline->text)
        return SGM_ERROR_MEMORY;
    SGM_TRY(describe_input(pipeline, input));
    SGM_TRY(add_stages(pipeline, text, count));
    const sgm_cost cost = cost_of(pipeline);
    SGM_TRY(sgm_device_resolve(device, &cost, &device));
    pipeline->device = sgm_device_retain(device);
    sgm_pace_pick(pipeline);
    return prepare_until_fitted(pipeline);
}

static sgm_pipeline *allocate(const sgm_stage_class *const *classes, int count)
{
    sgm_pipeline *made = sgm_allocate(1, sizeof *made + (size_t)count * sizeof(sgm_stage));
    if (made)
        made->classes = classes;
    return made;
}

static sgm_status hand_over(sgm_pipeline *made, sgm_status status, sgm_pipeline **pipeline)
{
    if (status == SGM_OK)
        *pipeline = made;
    else
        sgm_pipeline_free(made);
    return status;
}

static sgm_status describe_channels(sgm_pipeline *pipeline, const sgm_signal *input,
                                    sgm_range channels)
{
    int64_t *list = sgm_allocate(sgm_range_size(channels), sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    for (int64_t c = channels.begin; c < channels.end; c++)
        list[c - channels.begin] = c;
    sgm_signal *some = NULL;
    sgm_status status = sgm_signal_select(input, list, sgm_range_size(channels), &some);
    if (status == SGM_OK)
        status = describe_input(pipeline, some);
    sgm_signal_free(some);
    free(list);
    return status;
}

sgm_status sgm_pipeline_create_group(const sgm_pipeline *whole, const sgm_pace *pace,
                                     sgm_range channels, sgm_pipeline **group)
{
    sgm_pipeline *made = allocate(whole->classes, pace->head);
    if (!made)
        return SGM_ERROR_MEMORY;
    made->device = sgm_device_retain(whole->device);
    made->is_group = true;
    made->expected_length = pace->span;
    made->memory_limit = whole->memory_limit;
    made->pushed = made->read = (sgm_pace){.chunk = pace->chunk, .longest = pace->span};
    sgm_status status = describe_channels(made, whole->input, channels);
    if (status == SGM_OK)
        status = add_stages(made, whole->text, pace->head);
    if (status == SGM_OK)
        status = prepare_until_fitted(made);
    return hand_over(made, status, group);
}

static sgm_status count_stages(const char *text, int *count)
{
    for (size_t length = sgm_next_stage(&text); length > 0; length = sgm_next_stage(&text)) {
        if (++*count > SGM_MAX_STAGES)
            return sgm_fail(SGM_ERROR_LIMIT, "there are more than the %d stages that are allowed",
                            SGM_MAX_STAGES);
        text += length;
    }
    return SGM_OK;
}

sgm_status sgm_pipeline_create_from(const sgm_stage_class *const *classes, sgm_device *device,
                                    const sgm_signal *input, const char *stages,
                                    const sgm_pipeline_options *options, sgm_pipeline **pipeline)
{
    SGM_REQUIRE(pipeline);
    *pipeline = NULL;
    SGM_REQUIRE(input);
    SGM_REQUIRE(stages);
    sgm_pipeline_options chosen = SGM_PIPELINE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    if (chosen.expected_length < 0 || chosen.memory_limit < 0 || chosen.tap_limit < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "expected_length is %" PRId64 ", memory_limit %" PRId64
                        " and tap_limit %" PRId64 "; none may be negative",
                        chosen.expected_length, chosen.memory_limit, chosen.tap_limit);
    int count = 0;
    SGM_TRY(count_stages(stages, &count));

    sgm_pipeline *made = allocate(classes, count);
    if (!made)
        return SGM_ERROR_MEMORY;
    made->expected_length =
        chosen.expected_length ? sgm_min(chosen.expected_length, SGM_MAX_POSITION) : input->length;
    made->memory_limit = chosen.memory_limit ? chosen.memory_limit : DEFAULT_MEMORY_LIMIT;
    made->taps.limit = chosen.tap_limit;
    return hand_over(made, build(made, device, input, stages, count), pipeline);
}

sgm_status sgm_pipeline_create(sgm_device *device, const sgm_signal *input, const char *stages,
                               const sgm_pipeline_options *options, sgm_pipeline **pipeline)
{
    return sgm_pipeline_create_from(sgm_stage_classes, device, input, stages, options, pipeline);
}

static void release_stage(const sgm_stage *stage)
{
    sgm_plan_free(stage->plan);
    sgm_plan_free(stage->digital);
    sgm_signal_free(stage->output);
    if (stage->parameters && stage->methods && stage->methods->release)
        stage->methods->release(stage->parameters);
    free(stage->parameters);
    free(stage->mixing);
    free(stage->fit);
}

void sgm_pipeline_free(sgm_pipeline *pipeline)
{
    if (!pipeline)
        return;
    for (int i = 0; i < pipeline->stage_count; i++)
        release_stage(&pipeline->stages[i]);
    sgm_signal_free(pipeline->input);
    sgm_signal_free(pipeline->physical);
    sgm_device_close(pipeline->device);
    free(pipeline->text);
    free(pipeline);
}

const sgm_signal *sgm_pipeline_output(const sgm_pipeline *pipeline)
{
    return sgm_pipeline_signal(pipeline, pipeline->stage_count);
}

int64_t sgm_pipeline_memory_limit(const sgm_pipeline *pipeline)
{
    return pipeline->memory_limit;
}

sgm_device *sgm_pipeline_device(const sgm_pipeline *pipeline)
{
    return pipeline->device;
}
