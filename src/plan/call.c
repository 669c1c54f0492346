#include "plan/call.h"

#include "base/error.h"

static void remove_axis(sgm_array *array, int axis)
{
    array->axes--;
    for (int i = axis; i < array->axes; i++) {
        array->size[i] = array->size[i + 1];
        array->stride[i] = array->stride[i + 1];
    }
}

static sgm_status check_memory(const sgm_device *device, sgm_operand *own)
{
    sgm_array *array = &own->array;
    sgm_buffer *buffer = array->buffer;
    if (buffer && buffer->device != device && !sgm_device_is_cpu(buffer->device))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is in a buffer of %s, which was opened apart from the %s in use; make "
                        "buffers and plans on one sgm_device",
                        own->name, buffer->device->name, device->name);
    own->bytes = sgm_bytes_within(array);
    if (buffer && (own->bytes.begin < 0 || own->bytes.end > buffer->size))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s spans bytes %" PRId64 " to %" PRId64 " of a buffer that has %" PRId64,
                        own->name, own->bytes.begin, own->bytes.end, buffer->size);
    if (buffer) {
        const bool on_host = sgm_device_is_cpu(buffer->device);
        array->data = on_host ? buffer->handle : NULL;
        array->buffer = on_host ? NULL : buffer;
    }
    if (!array->buffer && !array->data && sgm_range_size(own->bytes) > 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s has neither data nor a buffer", own->name);

    const int64_t alignment =
        (int64_t)sgm_type_size(array->buffer ? array->type : sgm_real_type(array->type));
    if (sgm_start_of(array) % alignment != 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is not at a multiple of %" PRId64 " bytes, as %s must be", own->name,
                        alignment, sgm_type_name(array->type));
    own->bytes = sgm_bytes_spanned(array);
    return SGM_OK;
}

/* Each axis must step past all that the axes with smaller strides span. */
static sgm_status check_writable(const sgm_operand *output)
{
    const sgm_array *array = &output->array;
    for (int axis = 0; axis < array->axes && sgm_range_size(output->bytes) > 0; axis++) {
        const int64_t stride = sgm_abs(array->stride[axis]);
        int64_t span = 1;
        for (int other = 0; other < array->axes; other++)
            if (other != axis && sgm_abs(array->stride[other]) <= stride)
                span += (array->size[other] - 1) * sgm_abs(array->stride[other]);
        if (array->size[axis] > 1 && stride < span)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s has a stride of %" PRId64 ", with which its elements overlap; only "
                            "an input's may",
                            output->name, array->stride[axis]);
    }
    return SGM_OK;
}

/* The last axis holds the values of one sample, such as a spectrum's bins. */
static sgm_status check_width(const sgm_operand *own, int width)
{
    const sgm_array *array = &own->array;
    const int last = array->axes - 1;
    if (last == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s has one axis; it must have more, and end with an axis of size %d",
                        own->name, width);
    const bool steps = width > 1 && sgm_range_size(own->bytes) > 0;
    if (array->size[last] != width || (steps && array->stride[last] != 1))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s ends with an axis of size %" PRId64 " and stride %" PRId64
                        "; it must end with an axis of size %d and stride 1",
                        own->name, array->size[last], array->stride[last], width);
    return SGM_OK;
}

static sgm_status check_operand(const sgm_solver *solver, int index, const sgm_array *given,
                                sgm_operand *own)
{
    const sgm_view *planned = &solver->problem->shape.operands[index];
    SGM_TRY(sgm_check_shape(given, own->name));
    if (given->type != planned->type)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %s; it must be %s", own->name,
                        sgm_type_name(given->type), sgm_type_name(planned->type));
    sgm_array *array = &own->array;
    *array = *given;
    SGM_TRY(check_memory(solver->device, own));
    if (index >= solver->problem->inputs)
        SGM_TRY(check_writable(own));
    if (planned->width > 1 || solver->problem->wide[index]) {
        SGM_TRY(check_width(own, planned->width));
        remove_axis(array, array->axes - 1);
    }
    const int64_t channels = sgm_array_count(array, array->axes - 1);
    const int64_t wanted = solver->problem->broadcast[index] ? 1 : planned->rows;
    if (channels != wanted)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s has %" PRId64 " channels; it must have %" PRId64,
                        own->name, channels, wanted);
    for (int axis = array->axes - 2; axis >= 0; axis--)
        if (array->size[axis] == 1)
            remove_axis(array, axis);
    return SGM_OK;
}

/* Gives an array of one channel the channel axes of `like`. */
static void repeat_channel(const sgm_array *like, sgm_array *array)
{
    const int time = like->axes - 1;
    array->axes = like->axes;
    array->size[time] = array->size[0];
    array->stride[time] = array->stride[0];
    for (int axis = 0; axis < time; axis++) {
        array->size[axis] = like->size[axis];
        array->stride[axis] = 0;
    }
}

static bool same_channel_axes(const sgm_array *a, const sgm_array *b)
{
    bool same = a->axes == b->axes;
    for (int axis = 0; same && axis < a->axes - 1; axis++)
        same = a->size[axis] == b->size[axis];
    return same;
}

sgm_status sgm_check_array(const sgm_device *device, sgm_array *array, const char *name,
                           bool is_output)
{
    sgm_operand own = {.name = name, .array = *array};
    SGM_TRY(check_memory(device, &own));
    *array = own.array;
    return is_output ? check_writable(&own) : SGM_OK;
}

static sgm_status check_output(const sgm_problem *problem, const sgm_operand *operands, int index)
{
    const sgm_operand *output = &operands[index];

    for (int i = 0; i < index; i++) {
        const bool same = sgm_same_elements(&operands[i], output) ||
                          (problem->operation->whole_rows && sgm_same_rows(&operands[i], output));
        const bool in_place = problem->operation->in_place && i < problem->inputs && same;
        if (!in_place && sgm_operands_overlap(&operands[i], output))
            return sgm_fail(SGM_ERROR_ARGUMENT, "%s overlaps %s; give it memory of its own",
                            output->name, operands[i].name);
    }
    return SGM_OK;
}

static sgm_status check_operands(const sgm_solver *solver, const sgm_call *call,
                                 sgm_operand *operands)
{
    static const char *const names[2][SGM_MAX_OPERANDS] = {
        {"the output", "output 0", "output 1", "output 2"},
        {"the input", "input 0", "input 1", "input 2", "input 3"},
    };
    const sgm_problem *problem = solver->problem;
    for (int i = 0; i < sgm_operand_count(problem); i++) {
        const bool is_input = i < problem->inputs;
        const int index = is_input ? i : i - problem->inputs;
        sgm_operand *own = &operands[i];
        const bool alone = (is_input ? problem->inputs : problem->outputs) == 1;
        own->name = names[is_input][alone ? 0 : index + 1];
        SGM_TRY(
            check_operand(solver, i, is_input ? &call->inputs[index] : &call->outputs[index], own));
        if (problem->broadcast[i])
            repeat_channel(&operands[0].array, &own->array);
        if (!same_channel_axes(&operands[0].array, &own->array))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s and %s differ in the sizes of their channel axes", operands[0].name,
                            own->name);
        if (!is_input)
            SGM_TRY(check_output(problem, operands, i));
    }
    return SGM_OK;
}

static bool joins_next_axis(const sgm_operand *operands, int count, int axis)
{
    for (int i = 0; i < count; i++) {
        const sgm_array *array = &operands[i].array;
        if (array->stride[axis] != array->stride[axis + 1] * array->size[axis + 1])
            return false;
    }
    return true;
}

static void make_blocks(const sgm_problem *problem, const sgm_operand *operands, sgm_blocks *blocks)
{
    const int count = sgm_operand_count(problem);
    const sgm_array *shape = &operands[0].array;
    const int time = shape->axes - 1;
    int outer = time > 0 ? time - 1 : 0;
    while (outer > 0 && joins_next_axis(operands, count, outer - 1))
        outer--;
    int64_t rows = 1;
    for (int axis = outer; axis < time; axis++)
        rows *= shape->size[axis];

    blocks->outer_axes = outer;
    blocks->count = rows > 0 ? sgm_array_count(shape, outer) : 0;
    for (int i = 0; i < count; i++) {
        const sgm_array *array = &operands[i].array;
        for (int axis = 0; axis < outer; axis++) {
            blocks->size[axis] = array->size[axis];
            blocks->stride[i][axis] = array->stride[axis];
        }
        blocks->first.operands[i] = (sgm_view){
            .type = array->type,
            .width = problem->shape.operands[i].width,
            .rows = rows,
            .samples = array->size[time],
            .row_stride = time > 0 ? array->stride[time - 1] : 0,
            .sample_stride = array->stride[time],
            .offset = array->offset,
            .data = array->data,
            .buffer = array->buffer,
        };
    }
}

static sgm_status check_equal_lengths(const sgm_problem *problem, const sgm_piece *call)
{
    for (int i = 1; i < sgm_operand_count(problem); i++)
        if (call->operands[i].samples != call->operands[0].samples)
            return sgm_fail(
                SGM_ERROR_ARGUMENT,
                "the arrays have %" PRId64 " and %" PRId64 " samples; %s needs equal lengths",
                call->operands[0].samples, call->operands[i].samples, problem->operation->name);
    return SGM_OK;
}

sgm_status sgm_check_whole_input(const sgm_piece *call)
{
    if (call->input_position != 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "input_position is %" PRId64 "; it must be 0, as the signal is whole",
                        call->input_position);
    return SGM_OK;
}

sgm_status sgm_check_outputs_within(const sgm_problem *problem, const sgm_piece *call)
{
    (void)problem;
    const int64_t outputs = call->operands[1].samples;
    if (call->output_position < call->input_position ||
        call->output_position + outputs > call->input_end)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " samples from position %" PRId64
                        "; they must lie within the input's %" PRId64 " from position %" PRId64,
                        outputs, call->output_position, call->operands[0].samples,
                        call->input_position);
    return SGM_OK;
}

static bool is_position(int64_t position)
{
    return position >= 0 && position < SGM_MAX_POSITION;
}

sgm_status sgm_check_call(const sgm_problem *problem, const sgm_call *call)
{
    const char *advice = problem->operation->count_advice;
    if (call->input_count != problem->inputs || call->output_count != problem->outputs)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the call has an input_count of %d and an output_count of %d; this %s "
                        "takes %d and %d%s",
                        call->input_count, call->output_count, problem->operation->name,
                        problem->inputs, problem->outputs, advice ? advice : "");
    SGM_REQUIRE(call->inputs);
    SGM_REQUIRE(call->outputs);
    if (!is_position(call->input_position) || !is_position(call->output_position))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the call's positions are %" PRId64 " and %" PRId64
                        "; they must be 0 to 2^60 - 1",
                        call->input_position, call->output_position);
    return SGM_OK;
}

sgm_status sgm_call_blocks(const sgm_solver *solver, const sgm_call *call, sgm_blocks *blocks)
{
    const sgm_problem *problem = solver->problem;
    sgm_operand operands[SGM_MAX_OPERANDS];
    operands[0] = (sgm_operand){0};
    SGM_TRY(check_operands(solver, call, operands));
    *blocks = (sgm_blocks){0};
    make_blocks(problem, operands, blocks);
    sgm_piece *first = &blocks->first;
    first->input_position = call->input_position;
    first->output_position = call->output_position;
    first->input_end = call->input_position + first->operands[0].samples;
    return (problem->operation->check ? problem->operation->check : check_equal_lengths)(problem,
                                                                                         first);
}

sgm_piece sgm_block_at(const sgm_blocks *blocks, int64_t index)
{
    sgm_piece block = blocks->first;
    block.first_row = index * block.operands[0].rows;
    for (int axis = blocks->outer_axes - 1; axis >= 0; axis--) {
        for (int i = 0; i < SGM_MAX_OPERANDS; i++)
            block.operands[i].offset += index % blocks->size[axis] * blocks->stride[i][axis];
        index /= blocks->size[axis];
    }
    return block;
}
