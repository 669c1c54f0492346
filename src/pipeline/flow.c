#include "pipeline/flow.h"

#include "base/memory.h"
#include "pipeline/parts.h"

static sgm_status init_link(sgm_flow *flow, int index)
{
    const sgm_pipeline *pipeline = flow->pipeline;
    const sgm_signal *signal = sgm_pipeline_signal(pipeline, index);
    sgm_link *link = &flow->links[index];
    const sgm_view shape = {
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = sgm_pipeline_room(pipeline, index, flow->chunk),
    };
    SGM_TRY(sgm_buffer_take(pipeline->device, sgm_view_bytes(&shape), &link->buffer));
    link->room = sgm_buffer_view(link->buffer, &shape, SGM_PLANAR);
    if (index < flow->stage_count && pipeline->stages[index].state_bytes > 0)
        return sgm_buffer_take(pipeline->device, pipeline->stages[index].state_bytes, &link->state);
    return SGM_OK;
}

sgm_status sgm_flow_init(sgm_flow *flow, const sgm_pipeline *pipeline, int stage_count,
                         int64_t chunk)
{
    *flow = (sgm_flow){.pipeline = pipeline, .stage_count = stage_count, .chunk = pipeline->chunk};
    if (pipeline->prepared < stage_count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "a stage has yet to learn from the data; call sgm_pipeline_fit() first");
    if (chunk < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the chunk is %" PRId64 "; it must be positive, or 0",
                        chunk);
    if (chunk > 0) {
        const int64_t length = pipeline->input->length;
        flow->chunk =
            sgm_min(chunk, length >= 0 ? sgm_max(length, pipeline->chunk) : SGM_MAX_POSITION);
    }
    SGM_TRY(sgm_pipeline_check_memory(pipeline, flow->chunk));
    SGM_TRY(sgm_queue_take(pipeline->device, &flow->queue));
    SGM_TRY(sgm_converter_init(&flow->decoder, pipeline->input, false));
    flow->links = sgm_allocate(stage_count + 1, sizeof *flow->links);
    if (!flow->links)
        return SGM_ERROR_MEMORY;
    for (int i = 0; i <= stage_count; i++)
        SGM_TRY(init_link(flow, i));
    sgm_flow_reset(flow);
    return SGM_OK;
}

void sgm_flow_release(sgm_flow *flow)
{
    if (flow->queue)
        (void)sgm_queue_finish(flow->queue, SGM_ERROR_CANCELLED);
    sgm_queue_return(flow->queue);
    for (int i = 0; flow->links && i <= flow->stage_count; i++) {
        sgm_buffer_return(flow->links[i].buffer);
        sgm_buffer_return(flow->links[i].state);
    }
    sgm_converter_release(&flow->decoder);
    free(flow->links);
    free(flow->block);
}

static void restart_link(sgm_link *link, int64_t position, int64_t length)
{
    link->base = position;
    link->end = position;
    link->limit = SGM_MAX_POSITION;
    link->length = length;
    link->fresh = true;
}

void sgm_flow_reset(sgm_flow *flow)
{
    for (int i = 0; i <= flow->stage_count; i++)
        restart_link(&flow->links[i], 0, SGM_MAX_POSITION);
    flow->delivered = 0;
    flow->aimed = false;
}

/* Each stage starts where the next one's history does, and a recursive one earlier still. */
static void seek(sgm_flow *flow, int64_t position)
{
    flow->delivered = position;
    for (int i = flow->stage_count; i >= 0; i--) {
        const sgm_stage *producer = i > 0 ? &flow->pipeline->stages[i - 1] : NULL;
        if (producer)
            position = sgm_max(position - producer->warm_up, 0);
        restart_link(&flow->links[i], position, sgm_pipeline_signal(flow->pipeline, i)->length);
        if (producer)
            position = sgm_reach_oldest(&producer->reach, position);
    }
}

sgm_range sgm_flow_aim(sgm_flow *flow, sgm_range outputs)
{
    if (outputs.end <= outputs.begin)
        return (sgm_range){0, 0};
    if (!flow->aimed || outputs.begin != flow->delivered)
        seek(flow, outputs.begin);
    flow->aimed = true;
    int64_t limit = outputs.end;
    for (int i = flow->stage_count; i >= 0; i--) {
        sgm_link *link = &flow->links[i];
        link->limit = sgm_min(limit, link->length);
        if (i > 0)
            limit = sgm_reach_settling(&flow->pipeline->stages[i - 1].reach, link->limit);
    }
    return (sgm_range){flow->links[0].end, flow->links[0].limit};
}

static sgm_view held(const sgm_link *link, sgm_range rows, sgm_range positions)
{
    return sgm_view_part(&link->room, rows,
                         (sgm_range){positions.begin - link->base, positions.end - link->base});
}

static sgm_range all_rows(const sgm_link *link)
{
    return (sgm_range){0, link->room.rows};
}

static sgm_status copy(const sgm_flow *flow, sgm_view from, sgm_view to)
{
    return sgm_copy_values(flow->queue, &from, &to);
}

/* Finds room for `count` more samples, by dropping those that no later output needs. */
static sgm_status append(sgm_flow *flow, int index, int64_t count, sgm_view *room)
{
    sgm_link *link = &flow->links[index];
    const sgm_range rows = all_rows(link);
    if (index == flow->stage_count) {
        link->base = link->end;
    } else if (link->end - link->base + count > link->room.samples) {
        const int64_t oldest =
            sgm_reach_oldest(&flow->pipeline->stages[index].reach, flow->links[index + 1].end);
        const sgm_range kept = {sgm_min(oldest, link->end), link->end};
        const sgm_view from = held(link, rows, kept);
        link->base = kept.begin;
        if (from.samples > 0)
            SGM_TRY(copy(flow, from, held(link, rows, kept)));
    }
    *room = held(link, rows, (sgm_range){link->end, link->end + count});
    link->end += count;
    return SGM_OK;
}

static sgm_status restore_digital_channels(const sgm_flow *flow, int index, sgm_range positions)
{
    const sgm_signal *signal = sgm_pipeline_signal(flow->pipeline, index);
    for (sgm_range rows = {0, 0}; rows.begin < signal->channel_count; rows.begin = ++rows.end) {
        while (rows.end < signal->channel_count &&
               signal->channels[rows.end].kind == SGM_CHANNEL_DIGITAL)
            rows.end++;
        if (rows.end > rows.begin)
            SGM_TRY(copy(flow, held(&flow->links[index], rows, positions),
                         held(&flow->links[index + 1], rows, positions)));
    }
    return SGM_OK;
}

static sgm_status run_stage(sgm_flow *flow, int index, int64_t count)
{
    const sgm_stage *stage = &flow->pipeline->stages[index];
    sgm_link *link = &flow->links[index];
    const sgm_range outputs = {flow->links[index + 1].end, flow->links[index + 1].end + count};
    const sgm_range window = sgm_reach_window(&stage->reach, outputs, link->end);
    sgm_step step = {
        .input = held(link, all_rows(link), window),
        .input_position = window.begin,
        .output_position = outputs.begin,
        .queue = flow->queue,
        .state = link->state,
        .fresh = link->fresh,
    };
    SGM_TRY(append(flow, index + 1, count, &step.output));
    link->fresh = false;
    SGM_TRY(stage->methods->run(stage, &step));
    return restore_digital_channels(flow, index, outputs);
}

static sgm_status deliver(sgm_flow *flow, sgm_sink *sink)
{
    const sgm_link *link = &flow->links[flow->stage_count];
    const sgm_range positions = {flow->delivered, link->end};
    if (positions.end <= positions.begin)
        return SGM_OK;
    flow->delivered = positions.end;
    const sgm_view chunk = held(link, all_rows(link), positions);
    return sink->fold(sink, flow->queue, &chunk, positions.begin);
}

static int64_t known_outputs(const sgm_reach *reach, int64_t inputs, bool ended)
{
    return ended ? sgm_reach_length(reach, inputs) : sgm_reach_settled(reach, inputs);
}

static int64_t runnable(const sgm_flow *flow, int index)
{
    const sgm_link *link = &flow->links[index];
    const sgm_link *next = link + 1;
    const int64_t known =
        known_outputs(&flow->pipeline->stages[index].reach, link->end, link->end == link->length);
    return sgm_min(sgm_min(known, next->limit) - next->end, flow->chunk);
}

/* The latest stage that can run goes first, so no link ever holds more than its backlog and one
 * chunk. */
static sgm_status advance(sgm_flow *flow, sgm_sink *sink)
{
    for (int index = flow->stage_count; index >= 0;) {
        const int64_t count = index < flow->stage_count ? runnable(flow, index) : 0;
        if (index == flow->stage_count)
            SGM_TRY(deliver(flow, sink));
        if (count > 0)
            SGM_TRY(run_stage(flow, index, count));
        index += count > 0 ? 1 : -1;
    }
    return SGM_OK;
}

sgm_status sgm_flow_feed(sgm_flow *flow, const sgm_view *block, sgm_sink *sink)
{
    SGM_TRY(advance(flow, sink));
    for (int64_t first = 0; block && first < block->samples; first += flow->chunk) {
        const sgm_view part =
            sgm_view_part(block, (sgm_range){0, block->rows},
                          (sgm_range){first, sgm_min(first + flow->chunk, block->samples)});
        sgm_view room;
        SGM_TRY(append(flow, 0, part.samples, &room));
        SGM_TRY(sgm_converter_run(&flow->decoder, flow->queue, &part, &room));
        SGM_TRY(advance(flow, sink));
    }
    return SGM_OK;
}

sgm_status sgm_flow_end(sgm_flow *flow, sgm_sink *sink)
{
    flow->links[0].length = flow->links[0].end;
    for (int i = 0; i < flow->stage_count; i++)
        flow->links[i + 1].length =
            sgm_reach_length(&flow->pipeline->stages[i].reach, flow->links[i].length);
    return advance(flow, sink);
}

int64_t sgm_flow_yield(const sgm_flow *flow, int64_t inputs, bool ends)
{
    int64_t count = flow->links[0].end + inputs;
    for (int i = 0; i < flow->stage_count; i++)
        count = known_outputs(&flow->pipeline->stages[i].reach, count, ends);
    return count;
}
