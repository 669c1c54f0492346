/* The public face of a flow, whose sink is the caller's array. */
#include "sigmill/stream.h"

#include "base/memory.h"
#include "pipeline/flow.h"
#include "plan/call.h"

typedef enum use {
    UNUSED,
    PUSHING,
    FLUSHED,
    READING,
    FAILED,
} use;

struct sgm_stream {
    sgm_sink sink;
    const sgm_pipeline *pipeline;
    sgm_pace pushed, read;
    sgm_flow flow; /* at one of those */
    sgm_converter encoder;
    sgm_view output; /* of the call at hand */
    sgm_array checked_output;
    use use;
};

static sgm_status write_output(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk,
                               int64_t position)
{
    sgm_stream *stream = (sgm_stream *)sink;
    const int64_t first = position - stream->flow.target_position;
    const sgm_view part = sgm_view_part(&stream->output, (sgm_range){0, chunk->rows},
                                        (sgm_range){first, first + chunk->samples});
    return sgm_converter_run(&stream->encoder, queue, chunk, &part);
}

sgm_status sgm_stream_create(const sgm_pipeline *pipeline, const sgm_stream_options *options,
                             sgm_stream **stream)
{
    SGM_REQUIRE(stream);
    *stream = NULL;
    SGM_REQUIRE(pipeline);
    sgm_stream_options chosen = SGM_STREAM_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    const int64_t channels = sgm_pipeline_output(pipeline)->channel_count;
    if (chosen.encoding && chosen.encoding->channel_count != channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the encoding has %" PRId64 " channels; it must have the output's %" PRId64,
                        chosen.encoding->channel_count, channels);
    if (chosen.encoding)
        SGM_TRY(sgm_pipeline_check_type(pipeline, chosen.encoding->type, "the encoding"));

    sgm_pace pushed = pipeline->pushed;
    sgm_pace read = pipeline->read;
    SGM_TRY(sgm_pace_with_chunk(pipeline, chosen.chunk, &pushed));
    SGM_TRY(sgm_pace_with_chunk(pipeline, chosen.chunk, &read));

    sgm_stream *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    *made =
        (sgm_stream){.sink = {write_output}, .pipeline = pipeline, .pushed = pushed, .read = read};
    sgm_status status = sgm_flow_init(&made->flow, pipeline, pipeline->stage_count, &read);
    if (status == SGM_OK)
        status = sgm_converter_init(&made->encoder, chosen.encoding, true);
    if (status == SGM_OK)
        *stream = made;
    else
        sgm_stream_free(made);
    return status;
}

void sgm_stream_free(sgm_stream *stream)
{
    if (!stream)
        return;
    sgm_flow_release(&stream->flow);
    sgm_converter_release(&stream->encoder);
    free(stream);
}

void sgm_stream_reset(sgm_stream *stream)
{
    sgm_flow_reset(&stream->flow);
    stream->use = UNUSED;
    stream->encoder.counts[SGM_CONVERT_CLIPPED] = 0;
    stream->encoder.counts[SGM_CONVERT_NANS] = 0;
}

void sgm_stream_losses(const sgm_stream *stream, int64_t *clipped, int64_t *nans)
{
    if (clipped)
        *clipped = stream->encoder.counts[SGM_CONVERT_CLIPPED];
    if (nans)
        *nans = stream->encoder.counts[SGM_CONVERT_NANS];
}

int64_t sgm_stream_latency(const sgm_stream *stream)
{
    return sgm_pace_latency(stream->pipeline, &stream->pushed);
}

/* Pushed blocks cannot go in groups of channels, so they may need another flow than a source. */
static sgm_status suit_flow(sgm_stream *stream, const sgm_pace *pace)
{
    const sgm_pipeline *pipeline = stream->pipeline;
    if (stream->flow.links && stream->flow.pace.head == pace->head)
        return SGM_OK;
    sgm_flow_release(&stream->flow);
    const sgm_status status = sgm_flow_init(&stream->flow, pipeline, pipeline->stage_count, pace);
    if (status != SGM_OK)
        sgm_flow_release(&stream->flow);
    return status;
}

/* Has the last stage compute into the output itself, if that is like the flow's own buffers. */
static void place_output(sgm_stream *stream, int64_t position)
{
    sgm_view view = stream->output;
    view.data = stream->checked_output.data;
    view.buffer = stream->checked_output.buffer;
    const bool is_alike = !stream->encoder.scales && view.sample_stride == 1 &&
                          view.type == sgm_pipeline_output(stream->pipeline)->type &&
                          (view.rows == 1 || view.row_stride >= view.samples) &&
                          (view.buffer || sgm_device_is_cpu(stream->pipeline->device));
    stream->flow.target = is_alike ? view : (sgm_view){0};
    stream->flow.target_position = position;
}

static sgm_status begin(sgm_stream *stream, use wanted, const sgm_array *output)
{
    static const char *const states[] = {
        [PUSHING] = "is being pushed",
        [FLUSHED] = "has been flushed",
        [READING] = "has been read from a source",
        [FAILED] = "has failed",
    };
    SGM_REQUIRE(stream);
    if (stream->use != UNUSED && stream->use != wanted)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the stream %s; reset it first", states[stream->use]);
    const sgm_pipeline *pipeline = stream->pipeline;
    SGM_TRY(sgm_block_view(output, "the output", SGM_NO_TYPE,
                           sgm_pipeline_output(pipeline)->channel_count, &stream->output));
    SGM_TRY(sgm_pipeline_check_type(pipeline, output->type, "the output"));
    stream->checked_output = *output;
    SGM_TRY(sgm_check_array(pipeline->device, &stream->checked_output, "the output", true));
    return suit_flow(stream, wanted == READING ? &stream->read : &stream->pushed);
}

static sgm_status finish(sgm_stream *stream, use now, sgm_status status)
{
    status = sgm_queue_finish(stream->flow.queue, status);
    stream->use = status == SGM_OK ? now : FAILED;
    return status;
}

static sgm_status check_room(sgm_stream *stream, int64_t inputs, bool ends, int64_t *produced)
{
    SGM_REQUIRE(produced);
    place_output(stream, stream->flow.delivered);
    *produced = sgm_flow_yield(&stream->flow, inputs, ends) - stream->flow.delivered;
    if (*produced > stream->output.samples)
        return sgm_fail(SGM_ERROR_TOO_SMALL,
                        "the output has room for %" PRId64 " samples, and needs it for %" PRId64,
                        stream->output.samples, *produced);
    return SGM_OK;
}

sgm_status sgm_stream_push(sgm_stream *stream, const sgm_array *block, const sgm_array *output,
                           int64_t *produced)
{
    SGM_TRY(begin(stream, PUSHING, output));
    const sgm_pipeline *pipeline = stream->pipeline;
    sgm_view input;
    SGM_TRY(sgm_block_view(block, "the block", pipeline->input->type,
                           pipeline->input->channel_count, &input));
    sgm_array checked = *block;
    SGM_TRY(sgm_check_array(pipeline->device, &checked, "the block", false));
    if (sgm_arrays_overlap(&checked, &stream->checked_output))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output overlaps the block; give it memory of its own");
    const int64_t length = pipeline->input->length;
    if (length != SGM_UNKNOWN_LENGTH && input.samples > length - stream->flow.links[0].end)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the block has %" PRId64 " samples, and only %" PRId64 " of the signal's "
                        "length are left; describe it with SGM_UNKNOWN_LENGTH, or reset the stream",
                        input.samples, length - stream->flow.links[0].end);
    SGM_TRY(check_room(stream, input.samples, false, produced));
    sgm_status status = sgm_flow_feed(&stream->flow, &input, &stream->sink);
    if (status == SGM_OK)
        status = sgm_flow_drain(&stream->flow, &stream->sink);
    return finish(stream, PUSHING, status);
}

sgm_status sgm_stream_flush(sgm_stream *stream, const sgm_array *output, int64_t *produced)
{
    SGM_TRY(begin(stream, PUSHING, output));
    SGM_TRY(check_room(stream, 0, true, produced));
    return finish(stream, FLUSHED, sgm_flow_end(&stream->flow, &stream->sink));
}

static sgm_status read_outputs(sgm_stream *stream, const sgm_source *source, int64_t first)
{
    const sgm_range outputs = {first, first + stream->output.samples};
    place_output(stream, first);
    return finish(stream, READING, sgm_flow_read(&stream->flow, source, outputs, &stream->sink));
}

sgm_status sgm_stream_read(sgm_stream *stream, const sgm_source *source, int64_t first,
                           const sgm_array *output)
{
    SGM_TRY(begin(stream, READING, output));
    sgm_source whole;
    SGM_TRY(sgm_flow_check_source(stream->pipeline, source, &whole));
    SGM_TRY(sgm_pipeline_check_range(stream->pipeline, first, stream->output.samples));
    return read_outputs(stream, &whole, first);
}

sgm_status sgm_stream_run(sgm_stream *stream, const sgm_call *call)
{
    SGM_REQUIRE(stream);
    SGM_REQUIRE(call);
    sgm_call own = SGM_CALL_DEFAULTS;
    SGM_TRY(sgm_read_options(&own, sizeof own, call));
    if (own.input_count != 1 || own.output_count != 1)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the call has %d inputs and %d outputs; a stream takes one of each",
                        own.input_count, own.output_count);
    sgm_stream_reset(stream);
    SGM_TRY(begin(stream, READING, own.outputs));
    const int64_t first = own.output_position;
    const int64_t count = stream->output.samples;
    int64_t start = 0;
    int64_t reach = 0;
    SGM_TRY(sgm_pipeline_reach(stream->pipeline, first, count, &start, &reach));
    sgm_excerpt excerpt = {.first = own.input_position,
                           .progress = own.progress,
                           .user = own.user,
                           .outputs = {first, first + count}};
    sgm_source source;
    SGM_TRY(sgm_excerpt_source(stream->pipeline, own.inputs, (sgm_range){start, start + reach},
                               &excerpt, &source));
    if (sgm_arrays_overlap(&excerpt.checked, &stream->checked_output))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output overlaps the input; give it memory of its own");
    if (own.queue)
        SGM_TRY(sgm_queue_wait(own.queue));
    return read_outputs(stream, &source, first);
}
