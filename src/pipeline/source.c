/* Random access: feeding a flow from a source, in groups of channels if need be. */
#include "base/memory.h"
#include "pipeline/flow.h"
#include "plan/call.h"

/* The samples of all channels that are read at once, at most: a GPU's chunk may be far more than
 * is worth holding on the host. */
#define MOST_BLOCK_SAMPLES (16 * SGM_MIB)

/* A report may be dear, as it is in Python, so an excerpt makes one only for so many samples. */
#define SAMPLES_A_REPORT (4 * SGM_MIB)

static sgm_status check_length(const sgm_pipeline *pipeline)
{
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "reading a source needs the signal's length, which is unknown; describe "
                        "it, or push blocks instead");
    return SGM_OK;
}

sgm_status sgm_flow_check_source(const sgm_pipeline *pipeline, const sgm_source *given,
                                 sgm_source *source)
{
    *source = (sgm_source)SGM_SOURCE_DEFAULTS;
    SGM_TRY(sgm_read_options(source, sizeof *source, given));
    SGM_REQUIRE(source->read);
    if ((unsigned)source->layout > SGM_INTERLEAVED)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the source's layout is %d, which is not an sgm_layout",
                        (int)source->layout);
    return check_length(pipeline);
}

sgm_status sgm_excerpt_source(const sgm_pipeline *pipeline, const sgm_array *input,
                              sgm_range needed, sgm_excerpt *excerpt, sgm_source *source)
{
    const sgm_signal *signal = pipeline->input;
    SGM_TRY(check_length(pipeline));
    SGM_TRY(
        sgm_block_view(input, "the input", signal->type, signal->channel_count, &excerpt->samples));
    excerpt->checked = *input;
    SGM_TRY(sgm_check_array(pipeline->device, &excerpt->checked, "the input", false));
    const int64_t first = excerpt->first;
    const int64_t count = excerpt->samples.samples;
    if (first < 0 || first > signal->length - count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input has %" PRId64 " samples from %" PRId64
                        " on; they must lie within the signal's %" PRId64,
                        count, first, signal->length);
    if (needed.end > needed.begin && (first > needed.begin || first + count < needed.end))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input has %" PRId64 " samples from %" PRId64
                        " on; it must hold the %" PRId64 " from %" PRId64 " on",
                        count, first, sgm_range_size(needed), needed.begin);
    *source = (sgm_source){sizeof *source, NULL, excerpt, SGM_PLANAR};
    return SGM_OK;
}

static sgm_status view_excerpt(const sgm_flow *flow, sgm_excerpt *own, sgm_range inputs,
                               sgm_view *block)
{
    *block = sgm_view_part(&own->samples, (sgm_range){0, own->samples.rows},
                           (sgm_range){inputs.begin - own->first, inputs.end - own->first});
    own->unreported += block->rows * block->samples;
    if (!own->progress || own->unreported < SAMPLES_A_REPORT)
        return SGM_OK;
    own->unreported = 0;
    const double done = (double)(flow->delivered - own->outputs.begin);
    if (!own->progress(own->user, done / (double)sgm_range_size(own->outputs)))
        return sgm_fail(SGM_ERROR_CANCELLED, "the call was cancelled");
    return SGM_OK;
}

sgm_status sgm_source_fill(const sgm_source *source, int64_t first, const sgm_view *block)
{
    const sgm_array array = sgm_view_array(block);
    /* A source may leave a message through the library's functions, or none at all. */
    sgm_set_error("%s", "");
    const sgm_status status = source->read(source->user, first, &array);
    if (status != SGM_OK && !sgm_last_error()[0])
        sgm_set_error("the source failed to read from sample %" PRId64, first);
    return status;
}

static int64_t block_length(const sgm_flow *flow, const sgm_source *source)
{
    if (!source->read)
        return flow->pace.chunk;
    return sgm_min(flow->pace.chunk, MOST_BLOCK_SAMPLES / flow->pipeline->input->channel_count);
}

static sgm_status read_block(sgm_flow *flow, const sgm_source *source, sgm_range inputs,
                             sgm_view *block)
{
    if (!source->read)
        return view_excerpt(flow, source->user, inputs, block);
    const sgm_signal *signal = flow->pipeline->input;
    const sgm_view shape = {
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = sgm_range_size(inputs),
    };
    if (!flow->block)
        flow->block = sgm_allocate_samples(shape.rows * block_length(flow, source),
                                           sgm_type_size(shape.type));
    if (!flow->block)
        return SGM_ERROR_MEMORY;
    *block = sgm_view_packed(&shape, source->layout, flow->block);
    return sgm_source_fill(source, inputs.begin, block);
}

/* Aims `flow`, which is `whole` or one of its groups, and feeds it those channels. */
static sgm_status read_channels(sgm_flow *whole, const sgm_source *source, sgm_range channels,
                                sgm_flow *flow, sgm_range outputs, sgm_sink *sink)
{
    sgm_range inputs;
    SGM_TRY(sgm_flow_aim(flow, outputs, sink, &inputs));
    const int64_t length = block_length(whole, source);
    for (int64_t first = inputs.begin; first < inputs.end; first += length) {
        const sgm_range some = {first, sgm_min(first + length, inputs.end)};
        sgm_view block;
        SGM_TRY(read_block(whole, source, some, &block));
        block = sgm_view_part(&block, channels, (sgm_range){0, block.samples});
        SGM_TRY(sgm_flow_feed(flow, &block, sink));
    }
    return SGM_OK;
}

/* Fills some channels of a span. A group is made for just this, since that is little work beside a
 * long reach, and memory then holds only one at a time. */
static sgm_status read_group(sgm_flow *whole, const sgm_source *source, sgm_range channels,
                             const sgm_view *span, int64_t position)
{
    sgm_pipeline *group = NULL;
    SGM_TRY(sgm_pipeline_create_group(whole->pipeline, &whole->pace, channels, &group));
    sgm_flow flow;
    sgm_status status = sgm_flow_init_group(&flow, group, whole);
    if (status == SGM_OK) {
        const sgm_range outputs = {position, position + span->samples};
        flow.target = sgm_view_part(span, channels, (sgm_range){0, span->samples});
        flow.target_position = position;
        status = sgm_queue_finish(flow.queue,
                                  read_channels(whole, source, channels, &flow, outputs, NULL));
    }
    sgm_flow_release(&flow);
    sgm_pipeline_free(group);
    return status;
}

static sgm_status read_span(sgm_flow *flow, const sgm_source *source, sgm_range positions)
{
    sgm_view span;
    SGM_TRY(sgm_flow_make_room(flow, sgm_range_size(positions), &span));
    /* The groups have queues of their own. */
    SGM_TRY(sgm_queue_wait(flow->queue));
    for (int64_t first = 0; first < span.rows; first += flow->pace.group) {
        const sgm_range channels = {first, sgm_min(first + flow->pace.group, span.rows)};
        SGM_TRY(read_group(flow, source, channels, &span, positions.begin));
    }
    return SGM_OK;
}

sgm_status sgm_flow_read(sgm_flow *flow, const sgm_source *source, sgm_range outputs,
                         sgm_sink *sink)
{
    const sgm_range channels = {0, flow->pipeline->input->channel_count};
    if (flow->pace.head == 0)
        return read_channels(flow, source, channels, flow, outputs, sink);
    sgm_range wanted;
    SGM_TRY(sgm_flow_aim(flow, outputs, sink, &wanted));
    for (int64_t first = wanted.begin; first < wanted.end; first += flow->pace.span) {
        SGM_TRY(read_span(flow, source,
                          (sgm_range){first, sgm_min(first + flow->pace.span, wanted.end)}));
        SGM_TRY(sgm_flow_advance(flow, sink));
    }
    return SGM_OK;
}

sgm_range sgm_fit_stretch(sgm_range part, int index)
{
    const int64_t length = sgm_range_size(part);
    const int64_t first =
        part.begin + (length <= (int64_t)SGM_FIT_STRETCHES * SGM_FIT_SAMPLES
                          ? sgm_min((int64_t)index * SGM_FIT_SAMPLES, length)
                          : sgm_scale_down(length - SGM_FIT_SAMPLES, index, SGM_FIT_STRETCHES - 1));
    return (sgm_range){first, sgm_min(first + SGM_FIT_SAMPLES, part.end)};
}

sgm_status sgm_flow_read_sample(sgm_flow *flow, const sgm_source *source, sgm_range part,
                                sgm_sink *sink)
{
    if (sgm_range_size(part) <= (int64_t)SGM_FIT_STRETCHES * SGM_FIT_SAMPLES)
        return sgm_flow_read(flow, source, part, sink);
    for (int i = 0; i < SGM_FIT_STRETCHES; i++)
        SGM_TRY(sgm_flow_read(flow, source, sgm_fit_stretch(part, i), sink));
    return SGM_OK;
}
