#include "pipeline/flow.h"

#include "base/memory.h"
#include "pipeline/digital.h"

static void swap_with_whole(const sgm_flow *flow, int index)
{
    if (!flow->whole || index == flow->stage_count)
        return;
    sgm_buffer *own = flow->links[index].buffer;
    flow->links[index].buffer = flow->whole->links[index].buffer;
    flow->whole->links[index].buffer = own;
}

static sgm_status init_link(sgm_flow *flow, int index)
{
    const sgm_pipeline *pipeline = flow->pipeline;
    const sgm_signal *signal = sgm_pipeline_signal(pipeline, index);
    sgm_link *link = &flow->links[index];
    const sgm_view shape = {
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = sgm_pace_room(pipeline, &flow->pace, index),
    };
    swap_with_whole(flow, index);
    if (!link->buffer || link->buffer->size < sgm_view_bytes(&shape)) {
        sgm_buffer_return(link->buffer);
        link->buffer = NULL;
        SGM_TRY(sgm_buffer_take(pipeline->device, sgm_view_bytes(&shape), &link->buffer));
    }
    link->room = sgm_buffer_view(link->buffer, &shape, SGM_PLANAR);
    if (index < flow->stage_count && pipeline->stages[index].state_bytes > 0)
        return sgm_buffer_take(pipeline->device, pipeline->stages[index].state_bytes, &link->state);
    return SGM_OK;
}

/* The parts of a complex signal, and arrays of odd strides, are repacked in pieces. With room for
 * the largest, a later block never has to allocate that. */
static sgm_status reserve_staging(sgm_queue *queue)
{
    sgm_buffer *scratch = NULL;
    for (int operand = 0; operand < 2 && sgm_device_is_cpu(queue->device); operand++)
        SGM_TRY(sgm_queue_scratch(queue, operand, queue->device->limits.staging_bytes, &scratch));
    return SGM_OK;
}

static sgm_status start(sgm_flow *flow)
{
    const sgm_pipeline *pipeline = flow->pipeline;
    const sgm_pace *pace = &flow->pace;
    const int stage_count = flow->stage_count;
    if (pipeline->prepared < stage_count)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "a stage has yet to learn from the data; call sgm_pipeline_fit() first");
    SGM_TRY(sgm_pace_check(pipeline, pace));
    SGM_TRY(sgm_queue_take(pipeline->device, &flow->queue));
    SGM_TRY(reserve_staging(flow->queue));
    SGM_TRY(sgm_converter_init(&flow->decoder, pipeline->input, false));
    flow->links = sgm_allocate(stage_count + 1, sizeof *flow->links);
    if (!flow->links)
        return SGM_ERROR_MEMORY;
    for (int i = pace->head; i <= stage_count; i++)
        SGM_TRY(init_link(flow, i));
    sgm_flow_reset(flow);
    return SGM_OK;
}

sgm_status sgm_flow_init(sgm_flow *flow, const sgm_pipeline *pipeline, int stage_count,
                         const sgm_pace *pace)
{
    *flow = (sgm_flow){.pipeline = pipeline, .stage_count = stage_count, .pace = *pace};
    return start(flow);
}

sgm_status sgm_flow_init_group(sgm_flow *flow, const sgm_pipeline *group, sgm_flow *whole)
{
    *flow = (sgm_flow){group, group->stage_count, group->pushed, .whole = whole};
    return start(flow);
}

void sgm_flow_release(sgm_flow *flow)
{
    if (flow->queue)
        (void)sgm_queue_finish(flow->queue, SGM_ERROR_CANCELLED);
    sgm_queue_return(flow->queue);
    for (int i = 0; flow->links && i <= flow->stage_count; i++) {
        swap_with_whole(flow, i);
        sgm_buffer_return(flow->links[i].buffer);
        sgm_buffer_return(flow->links[i].state);
    }
    sgm_converter_release(&flow->decoder);
    free(flow->links);
    free(flow->block);
    *flow = (sgm_flow){0};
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
    for (int i = 0; flow->links && i <= flow->stage_count; i++)
        restart_link(&flow->links[i], 0, SGM_MAX_POSITION);
    flow->delivered = 0;
    flow->aimed = false;
}

static sgm_view held(const sgm_link *link, sgm_range positions)
{
    return sgm_view_part(&link->room, (sgm_range){0, link->room.rows},
                         (sgm_range){positions.begin - link->base, positions.end - link->base});
}

/* Drops the samples that no later output needs, and moves the rest to the front. That goes in
 * pieces, none of which overlaps its new place. */
static sgm_status compact(sgm_flow *flow, int index)
{
    sgm_link *link = &flow->links[index];
    const sgm_link old = *link;
    const int64_t oldest =
        sgm_min(sgm_reach_oldest(&flow->pipeline->stages[index].needs, flow->links[index + 1].end),
                old.end);
    link->base = old.end - sgm_round_up(old.end - oldest, SGM_LINK_GRAIN);
    const int64_t shift = link->base - old.base;
    for (int64_t first = oldest; first < old.end; first += shift) {
        const sgm_range piece = {first, sgm_min(first + shift, old.end)};
        const sgm_view from = held(&old, piece);
        const sgm_view to = held(link, piece);
        const sgm_array arrays[] = {sgm_view_array(&from), sgm_view_array(&to)};
        SGM_TRY(sgm_copy(flow->pipeline->device, flow->queue, &arrays[0], &arrays[1]));
    }
    return SGM_OK;
}

/* Finds room for `count` more samples. */
static sgm_status append(sgm_flow *flow, int index, int64_t count, sgm_view *room)
{
    sgm_link *link = &flow->links[index];
    const bool is_last = index == flow->stage_count;
    if (is_last)
        link->base = link->end;
    else if (link->end - link->base + count > link->room.samples)
        SGM_TRY(compact(flow, index));
    *room = held(link, (sgm_range){link->end, link->end + count});
    if (is_last && flow->target.rows > 0 && link->end == flow->delivered) {
        const int64_t first = link->end - flow->target_position;
        *room = sgm_view_part(&flow->target, (sgm_range){0, room->rows},
                              (sgm_range){first, first + count});
        flow->delivered += count;
    }
    link->end += count;
    return SGM_OK;
}

static sgm_status run_stage(sgm_flow *flow, int index, int64_t count)
{
    const sgm_stage *stage = &flow->pipeline->stages[index];
    sgm_link *link = &flow->links[index];
    const sgm_range outputs = {flow->links[index + 1].end, flow->links[index + 1].end + count};
    sgm_range window = sgm_reach_window(&stage->reach, outputs, link->end);
    sgm_step step = {
        .input = held(link, window),
        .input_position = window.begin,
        .output_position = outputs.begin,
        .queue = flow->queue,
        .state = link->state,
        .fresh = link->fresh,
    };
    SGM_TRY(append(flow, index + 1, count, &step.output));
    link->fresh = false;
    SGM_TRY(stage->methods->run(stage, &step));

    window = sgm_reach_window(&stage->needs, outputs, link->end);
    step.input = held(link, window);
    step.input_position = window.begin;
    return sgm_digital_run(stage, &step);
}

static sgm_status deliver(sgm_flow *flow, sgm_sink *sink)
{
    const sgm_link *link = &flow->links[flow->stage_count];
    const sgm_range positions = {flow->delivered, link->end};
    if (positions.end <= positions.begin)
        return SGM_OK;
    flow->delivered = positions.end;
    const sgm_view chunk = held(link, positions);
    return sink->fold(sink, flow->queue, &chunk, positions.begin);
}

static int64_t in_batches(const sgm_flow *flow, int index, int64_t outputs)
{
    return outputs - outputs % sgm_pace_batch(flow->pipeline, &flow->pace, index);
}

/* The size of a stage's next step; 0 or less if it has none. */
static int64_t runnable(const sgm_flow *flow, int index, bool drains)
{
    const sgm_reach *needs = &flow->pipeline->stages[index].needs;
    const sgm_link *link = &flow->links[index];
    const sgm_link *next = link + 1;
    int64_t end = link->end == link->length ? next->length : sgm_reach_settled(needs, link->end);
    const int64_t least = sgm_pace_least(flow->pipeline, &flow->pace, index);
    if (end >= next->limit)
        end = next->limit;
    else if (!drains && end - next->end < least)
        return 0;
    else if (!flow->aimed && (drains || flow->pipeline->stages[index].methods->repeats_reach))
        end = in_batches(flow, index, end);
    else if (least >= SGM_LINK_GRAIN)
        end -= end % SGM_LINK_GRAIN;
    /* No step gives both outputs that warm up and outputs for the target. */
    if (index + 1 == flow->stage_count && next->end < flow->delivered)
        end = sgm_min(end, sgm_min(flow->delivered, next->end + next->room.samples));
    return sgm_min(end - next->end, sgm_pace_most(flow->pipeline, &flow->pace, index));
}

/* Runs the stages from `first` on, of which none after `index` can run yet. The latest that can
 * goes first, so a link only gets more once its stage has taken all it would. */
static sgm_status advance(sgm_flow *flow, int first, int index, bool drains_first, sgm_sink *sink)
{
    while (index >= first) {
        int64_t count = 0;
        if (index == flow->stage_count)
            SGM_TRY(deliver(flow, sink));
        else
            count = runnable(flow, index, drains_first && index == first);
        if (count > 0)
            SGM_TRY(run_stage(flow, index, count));
        index += count > 0 ? 1 : -1;
    }
    return SGM_OK;
}

/* Where a stage starts, and then where its input does, if its outputs are wanted from `position`
 * on. A recursive one starts early, to warm up. */
static int64_t first_output(const sgm_stage *stage, int64_t position)
{
    return sgm_max(position - stage->warm_up, 0);
}

static int64_t first_input(const sgm_stage *stage, int64_t position)
{
    return sgm_reach_oldest(&stage->needs, first_output(stage, position));
}

static int64_t input_limit(const sgm_pipeline *pipeline, int index, int64_t outputs)
{
    const int64_t length = sgm_pipeline_signal(pipeline, index)->length;
    return sgm_min(sgm_reach_settling(&pipeline->stages[index].needs, outputs),
                   length == SGM_UNKNOWN_LENGTH ? SGM_MAX_POSITION : length);
}

static void seek(sgm_flow *flow, int64_t position)
{
    const sgm_pipeline *pipeline = flow->pipeline;
    const int head = flow->pace.head;
    flow->delivered = position;
    for (int i = flow->stage_count; i > head; i--) {
        const sgm_stage *producer = &pipeline->stages[i - 1];
        restart_link(&flow->links[i], first_output(producer, position), producer->output->length);
        position = first_input(producer, position);
    }
    restart_link(&flow->links[head], position, sgm_pipeline_signal(pipeline, head)->length);
}

sgm_status sgm_flow_aim(sgm_flow *flow, sgm_range outputs, sgm_sink *sink, sgm_range *inputs)
{
    const int head = flow->pace.head;
    *inputs = (sgm_range){0, 0};
    if (outputs.end <= outputs.begin)
        return SGM_OK;
    if (!flow->aimed || outputs.begin != flow->delivered)
        seek(flow, outputs.begin);
    flow->aimed = true;
    flow->links[flow->stage_count].limit = outputs.end;
    for (int i = flow->stage_count - 1; i >= head; i--)
        flow->links[i].limit = input_limit(flow->pipeline, i, flow->links[i + 1].limit);
    *inputs = (sgm_range){flow->links[head].end, flow->links[head].limit};
    return advance(flow, head, flow->stage_count, false, sink);
}

sgm_status sgm_pipeline_reach(const sgm_pipeline *pipeline, int64_t first, int64_t count,
                              int64_t *input_first, int64_t *input_count)
{
    SGM_REQUIRE(pipeline);
    SGM_REQUIRE(input_first);
    SGM_REQUIRE(input_count);
    SGM_TRY(sgm_pipeline_check_range(pipeline, first, count));
    sgm_range range = {first, first + count};
    for (int i = pipeline->stage_count - 1; i >= 0; i--)
        range = (sgm_range){first_input(&pipeline->stages[i], range.begin),
                            input_limit(pipeline, i, sgm_max(range.end, 1))};
    *input_first = sgm_min(range.begin, range.end);
    *input_count = count > 0 ? sgm_range_size(range) : 0;
    return SGM_OK;
}

sgm_status sgm_flow_make_room(sgm_flow *flow, int64_t count, sgm_view *room)
{
    return append(flow, flow->pace.head, count, room);
}

sgm_status sgm_flow_advance(sgm_flow *flow, sgm_sink *sink)
{
    return advance(flow, flow->pace.head, flow->pace.head, false, sink);
}

sgm_status sgm_flow_feed(sgm_flow *flow, const sgm_view *block, sgm_sink *sink)
{
    for (int64_t first = 0; first < block->samples; first += flow->pace.chunk) {
        const sgm_view part =
            sgm_view_part(block, (sgm_range){0, block->rows},
                          (sgm_range){first, sgm_min(first + flow->pace.chunk, block->samples)});
        sgm_view room;
        SGM_TRY(sgm_flow_make_room(flow, part.samples, &room));
        SGM_TRY(sgm_converter_run(&flow->decoder, flow->queue, &part, &room));
        SGM_TRY(sgm_flow_advance(flow, sink));
    }
    return SGM_OK;
}

sgm_status sgm_flow_drain(sgm_flow *flow, sgm_sink *sink)
{
    for (int i = 0; i < flow->stage_count; i++)
        SGM_TRY(advance(flow, i, i, true, sink));
    return SGM_OK;
}

sgm_status sgm_flow_end(sgm_flow *flow, sgm_sink *sink)
{
    flow->links[0].length = flow->links[0].end;
    for (int i = 0; i < flow->stage_count; i++) {
        sgm_link *next = &flow->links[i + 1];
        next->length = sgm_reach_length(&flow->pipeline->stages[i].needs, flow->links[i].length);
        next->limit = next->length;
    }
    return advance(flow, 0, flow->stage_count, false, sink);
}

int64_t sgm_flow_yield(const sgm_flow *flow, int64_t inputs, bool ends)
{
    int64_t count = flow->links[0].end + inputs;
    for (int i = 0; i < flow->stage_count; i++) {
        const sgm_reach *needs = &flow->pipeline->stages[i].needs;
        count = ends ? sgm_reach_length(needs, count)
                     : in_batches(flow, i, sgm_reach_settled(needs, count));
    }
    return count;
}
