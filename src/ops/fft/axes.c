/* Running an FFT's calls: each axis in turn is made the last, and cut as channels are. */
#include "base/error.h"
#include "ops/fft/fft.h"
#include "plan/call.h"
#include "plan/driver.h"

/* The arrays of a complex or real operand. */
typedef struct operand {
    sgm_array parts[2];
    int count;
} operand;

sgm_array sgm_fft_turned(const sgm_array *array, int axis, const sgm_array *like)
{
    int order[SGM_MAX_AXES] = {0};
    int count = 0;
    for (int next = 0; next < array->axes; next++) {
        if (next == axis)
            continue;
        int place = count++;
        while (place > 0 && sgm_abs(like->stride[order[place - 1]]) < sgm_abs(like->stride[next])) {
            order[place] = order[place - 1];
            place--;
        }
        order[place] = next;
    }
    order[count] = axis;
    sgm_array turned = *array;
    for (int i = 0; i <= count; i++) {
        turned.size[i] = array->size[order[i]];
        turned.stride[i] = array->stride[order[i]];
    }
    return turned;
}

static sgm_status read_operand(const sgm_device *device, const sgm_array *given, int count,
                               const sgm_array *planned, bool is_output, operand *own)
{
    const char *name = is_output ? "the output" : "the input";
    own->count = count;
    for (int i = 0; i <= (count == 2); i++) {
        SGM_TRY(sgm_check_shape(&given[i], name));
        if (given[i].type != planned->type || given[i].axes != planned->axes)
            return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %s with %d axes; the plan is for %s with %d",
                            name, sgm_type_name(given[i].type), given[i].axes,
                            sgm_type_name(planned->type), planned->axes);
        for (int axis = 0; axis < planned->axes; axis++)
            if (given[i].size[axis] != planned->size[axis])
                return sgm_fail(SGM_ERROR_ARGUMENT,
                                "axis %d of %s has a size of %" PRId64 "; the plan is for %" PRId64,
                                axis, name, given[i].size[axis], planned->size[axis]);
        own->parts[i] = given[i];
        SGM_TRY(sgm_check_array(device, &own->parts[i], name, is_output));
    }
    return SGM_OK;
}

static sgm_call call_between(const sgm_call *call, const operand *from, const operand *to)
{
    sgm_call own = *call;
    own.inputs = from->parts;
    own.input_count = from->count;
    own.outputs = to->parts;
    own.output_count = to->count;
    return own;
}

/* Without a drive, it makes a call of its own. */
static sgm_status run_axis(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive,
                           operand from, operand to)
{
    const int axis = ((const sgm_fft *)solver->problem->parameters)->axis;
    const sgm_array like = to.parts[0];
    for (int i = 0; i < from.count; i++)
        from.parts[i] = sgm_fft_turned(&from.parts[i], axis, &like);
    for (int i = 0; i < to.count; i++)
        to.parts[i] = sgm_fft_turned(&to.parts[i], axis, &like);
    const sgm_call turned = call_between(call, &from, &to);
    return drive ? sgm_cut_channels(solver, &turned, drive)
                 : sgm_drive_call_with(solver, &turned, sgm_cut_channels);
}

/* Reports the progress of one axis as its share of all. */
typedef struct share {
    const sgm_call *call;
    int done, count;
} share;

static bool report(void *user, double done)
{
    const share *own = user;
    return own->call->progress(own->call->user, (own->done + done) / own->count);
}

static int64_t bytes_of(const operand *values)
{
    const sgm_array *first = &values->parts[0];
    return values->count * sgm_array_count(first, first->axes) *
           (int64_t)sgm_type_size(first->type);
}

/* Room for complex values between axes. It is on the host if they are too many for the device. */
static sgm_status make_room(sgm_device *device, const operand *like, operand *room,
                            sgm_buffer **buffer)
{
    const int64_t bytes = bytes_of(like);
    const bool fits = bytes <= device->limits.buffer_bytes;
    SGM_TRY(sgm_buffer_take(fits ? device : device->host, bytes, buffer));
    *room = *like;
    for (int i = 0; i < like->count; i++) {
        const sgm_array *part = &like->parts[i];
        room->parts[i] =
            sgm_in_buffer(sgm_dense(NULL, part->type, part->axes, part->size), *buffer);
        room->parts[i].offset = i * sgm_array_count(part, part->axes);
    }
    return SGM_OK;
}

static sgm_status run_axes(const sgm_solver *solver, const sgm_call *call, sgm_queue *queue,
                           const operand *const path[3])
{
    const sgm_fft *fft = solver->problem->parameters;
    share progress = {call, 0, fft->other_count + 1};
    sgm_call each = *call;
    each.queue = queue;
    each.progress = call->progress ? report : NULL;
    each.user = &progress;
    const int own_turn = fft->kind == SGM_FFT_TO_REAL ? fft->other_count : 0;
    for (int other = 0; progress.done < progress.count; progress.done++) {
        const sgm_solver *next = progress.done == own_turn ? solver : &fft->others[other++]->solver;
        const operand *from = path[progress.done == 0 ? 0 : 1];
        const operand *to = path[progress.done == fft->other_count ? 2 : 1];
        SGM_TRY(run_axis(next, &each, NULL, *from, *to));
    }
    return SGM_OK;
}

/* The output holds the values between axes, unless it is real, or they would cross to a GPU and
 * back for each axis. */
static sgm_status run_several_axes(const sgm_solver *solver, const sgm_call *call, sgm_queue *queue,
                                   const operand *input, const operand *output)
{
    const sgm_fft *fft = solver->problem->parameters;
    sgm_device *device = solver->device;
    const bool to_real = fft->kind == SGM_FFT_TO_REAL;
    const bool crosses = !sgm_device_is_cpu(device) && !output->parts[0].buffer &&
                         bytes_of(output) <= device->limits.buffer_bytes;
    if (!to_real && !crosses)
        return run_axes(solver, call, queue, (const operand *[]){input, output, output});

    operand room;
    sgm_buffer *buffer = NULL;
    SGM_TRY(make_room(device, to_real ? input : output, &room, &buffer));
    const sgm_status status = sgm_queue_finish(
        queue, run_axes(solver, call, queue, (const operand *[]){input, &room, output}));
    sgm_buffer_return(buffer);
    return status;
}

/* Whether the call is one transform that the CPU can make where its arrays lie. */
static bool is_one_frame(const sgm_solver *solver, const sgm_call *call, const operand *input,
                         const operand *output)
{
    const sgm_fft *fft = solver->problem->parameters;
    return sgm_device_is_cpu(solver->device) && !call->progress && fft->other_count == 0 &&
           fft->work.recipes[0].rows == 1 && input->count == 1 && output->count == 1 &&
           !sgm_arrays_overlap(&input->parts[0], &output->parts[0]);
}

static void set_frame(sgm_view *view, const sgm_array *array, int axis)
{
    *view = (sgm_view){
        .type = array->type,
        .width = 1,
        .rows = 1,
        .samples = array->size[axis],
        .sample_stride = array->stride[axis],
        .offset = array->offset,
        .data = array->data,
    };
}

/* Cutting a call into pieces takes longer than a transform of several hundred points. */
static sgm_status run_one_frame(const sgm_solver *solver, sgm_queue *queue, const operand *input,
                                const operand *output)
{
    const int axis = ((const sgm_fft *)solver->problem->parameters)->axis;
    sgm_batch batch = {.frames = 1};
    set_frame(batch.source.views, input->parts, axis);
    set_frame(batch.sink.views, output->parts, axis);
    return sgm_transform_run(sgm_solver_transform(solver, 0), queue, &batch);
}

sgm_status sgm_fft_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const sgm_fft *fft = solver->problem->parameters;
    operand input;
    operand output;
    SGM_TRY(
        read_operand(solver->device, call->inputs, call->input_count, &fft->input, false, &input));
    SGM_TRY(read_operand(solver->device, call->outputs, call->output_count, &fft->output, true,
                         &output));
    if (is_one_frame(solver, call, &input, &output))
        return run_one_frame(solver, sgm_drive_queue(drive), &input, &output);
    if (fft->other_count == 0)
        return run_axis(solver, call, drive, input, output);
    return run_several_axes(solver, call, sgm_drive_queue(drive), &input, &output);
}
