/* Random access: feeding a flow from a source, in groups of channels if need be, and fitting
 * stages on a sample of one. */
#include "base/memory.h"
#include "pipeline/flow.h"

/* The samples of all channels that are read at once, at most: a GPU's chunk may be far more than
 * is worth holding on the host. */
#define MOST_BLOCK_SAMPLES (16 * SGM_MIB)

sgm_status sgm_flow_check_source(const sgm_pipeline *pipeline, const sgm_source *given,
                                 sgm_source *source)
{
    *source = (sgm_source)SGM_SOURCE_DEFAULTS;
    SGM_TRY(sgm_read_options(source, sizeof *source, given));
    SGM_REQUIRE(source->read);
    if ((unsigned)source->layout > SGM_INTERLEAVED)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the source's layout is %d, which is not an sgm_layout",
                        (int)source->layout);
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "reading a source needs the signal's length, which is unknown; describe "
                        "it, or push blocks instead");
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

static int64_t block_length(const sgm_flow *flow)
{
    return sgm_min(flow->pace.chunk, MOST_BLOCK_SAMPLES / flow->pipeline->input->channel_count);
}

static sgm_status read_block(sgm_flow *flow, const sgm_source *source, sgm_range inputs,
                             sgm_view *block)
{
    const sgm_signal *signal = flow->pipeline->input;
    const sgm_view shape = {
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = sgm_range_size(inputs),
    };
    if (!flow->block)
        flow->block =
            sgm_allocate_samples(shape.rows * block_length(flow), sgm_type_size(shape.type));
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
    for (int64_t first = inputs.begin; first < inputs.end; first += block_length(whole)) {
        const sgm_range some = {first, sgm_min(first + block_length(whole), inputs.end)};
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

typedef struct lesson {
    sgm_sink sink;
    sgm_stage *stage;
} lesson;

static sgm_status teach(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    (void)position;
    sgm_stage *stage = ((lesson *)sink)->stage;
    return stage->methods->learn(stage, queue, chunk);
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

static sgm_status show_sample(sgm_flow *flow, const sgm_source *source, sgm_stage *stage)
{
    lesson own = {{teach}, stage};
    const int64_t length = sgm_pipeline_signal(flow->pipeline, flow->stage_count)->length;
    return sgm_flow_read_sample(flow, source, (sgm_range){0, length}, &own.sink);
}

sgm_status sgm_pipeline_fit(sgm_pipeline *pipeline, const sgm_source *source)
{
    SGM_REQUIRE(pipeline);
    if (pipeline->half_fitted)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "an earlier fit failed halfway; create the pipeline again");
    while (pipeline->prepared < pipeline->stage_count) {
        sgm_source whole;
        SGM_TRY(sgm_flow_check_source(pipeline, source, &whole));
        pipeline->half_fitted = true;
        sgm_flow flow;
        sgm_status status = sgm_flow_init(&flow, pipeline, pipeline->prepared, &pipeline->read);
        if (status == SGM_OK)
            status = show_sample(&flow, &whole, &pipeline->stages[pipeline->prepared]);
        sgm_flow_release(&flow);
        SGM_TRY(status);
        SGM_TRY(sgm_pipeline_prepare_fitted(pipeline));
        pipeline->half_fitted = false;
    }
    return SGM_OK;
}
