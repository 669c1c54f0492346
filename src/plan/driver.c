#include "plan/driver.h"

#include "base/progress.h"
#include "plan/call.h"
#include "plan/lane.h"
#include "plan/split.h"

#include <math.h>

/* A call that reports progress is cut into pieces that take about this long. */
#define PROGRESS_SECONDS 0.05
#define LEAST_PROGRESS_BYTES 1024

struct sgm_drive {
    const sgm_solver *solver;
    const sgm_call *call;
    sgm_lane lanes[SGM_LANES];
    int lane_count, lane; /* and the one that took the last piece */
    double work_done, work;
    atomic_int_fast64_t counts[SGM_MAX_COUNTS];
};

static double bytes_of(const sgm_array *array)
{
    return (double)sgm_array_count(array, array->axes) * (double)sgm_type_size(array->type);
}

static double output_share(const sgm_operation *operation, const sgm_call *call)
{
    double largest = 0;
    for (int i = 0; i < call->output_count; i++)
        largest = fmax(largest, bytes_of(&call->outputs[i]));
    return sgm_output_share(operation, bytes_of(call->inputs), largest);
}

int64_t sgm_drive_wanted_bytes(const sgm_drive *drive)
{
    if (!drive->call->progress)
        return SGM_MAX_POSITION;
    const sgm_cost *cost = &drive->solver->problem->cost;
    const double seconds = sgm_cost_seconds(drive->solver->device, cost);
    const double bytes =
        seconds > 0 ? cost->bytes / 2 * PROGRESS_SECONDS / seconds : (double)SGM_MIB;
    const double share = output_share(drive->solver->problem->operation, drive->call);
    return (int64_t)ceil(fmax(bytes, LEAST_PROGRESS_BYTES) * share);
}

/* Pieces that cross to a GPU take turns on several queues, so that copies and kernels overlap. */
sgm_status sgm_drive_begin(sgm_drive *drive, double work, bool overlapped)
{
    drive->work = work;
    if (!overlapped)
        return SGM_OK;
    /* The other lanes must not overtake work that produces an operand. */
    const sgm_lane *first = &drive->lanes[0];
    SGM_TRY(sgm_queue_wait(first->queue));
    for (; drive->lane_count < SGM_LANES; drive->lane_count++) {
        sgm_lane *lane = &drive->lanes[drive->lane_count];
        *lane = *first;
        SGM_TRY(sgm_queue_lane(first->queue, drive->lane_count - 1, &lane->queue));
    }
    return SGM_OK;
}

sgm_status sgm_drive_piece(sgm_drive *drive, const sgm_piece *piece, bool is_last, double work)
{
    if (!piece->accumulate && drive->work_done > 0)
        drive->lane = (drive->lane + 1) % drive->lane_count;
    sgm_lane *lane = &drive->lanes[drive->lane];
    SGM_TRY(sgm_lane_run(lane, piece, is_last));
    drive->work_done += work;

    const sgm_call *call = drive->call;
    if (!call->progress)
        return SGM_OK;
    /* With one lane, nothing else keeps the host from running ahead of the device. */
    if (drive->lane_count == 1)
        SGM_TRY(sgm_queue_wait(lane->queue));
    return sgm_report(call->progress, call->user, fmin(drive->work_done / drive->work, 1));
}

static sgm_status run_outputs(sgm_drive *drive, const sgm_piece *block, sgm_range rows,
                              sgm_range outputs, int64_t most_inputs)
{
    const sgm_problem *problem = drive->solver->problem;
    const sgm_range needed = sgm_inputs_needed(problem, block, outputs);
    const int64_t parts = sgm_max(sgm_divide_up(sgm_range_size(needed), most_inputs), 1);
    const double share = (double)(sgm_range_size(rows) * sgm_range_size(outputs)) / (double)parts;
    for (int64_t part = 0; part < parts; part++) {
        const int64_t begin = needed.begin + part * most_inputs;
        const sgm_range inputs = {begin, sgm_min(begin + most_inputs, needed.end)};
        sgm_piece piece = sgm_piece_part(problem, block, rows, inputs, outputs);
        piece.accumulate = part > 0;
        SGM_TRY(sgm_drive_piece(drive, &piece, part == parts - 1, share));
    }
    return SGM_OK;
}

static sgm_status run_block(sgm_drive *drive, const sgm_piece *block, sgm_split split)
{
    const sgm_view *output = &block->operands[drive->solver->problem->inputs];
    for (int64_t row = 0; row < output->rows; row += split.rows) {
        const sgm_range rows = {row, sgm_min(row + split.rows, output->rows)};
        for (int64_t first = 0; first < output->samples; first += split.outputs) {
            const sgm_range outputs = {first, sgm_min(first + split.outputs, output->samples)};
            SGM_TRY(run_outputs(drive, block, rows, outputs, split.inputs));
        }
    }
    return SGM_OK;
}

/* Whether all operands can be used where they lie, with so many planes, and are not too large. */
static bool planes_fit(const sgm_drive *drive, const sgm_piece *block, int64_t planes)
{
    const sgm_solver *solver = drive->solver;
    for (int i = 0; i < sgm_operand_count(solver->problem); i++) {
        const sgm_view *view = &block->operands[i];
        const int64_t span =
            sgm_range_size(sgm_view_extent(view)) + (planes - 1) * sgm_abs(block->plane_strides[i]);
        const int64_t elements = planes * view->rows * view->samples * view->width;
        if (sgm_is_staged(solver, block, i) ||
            planes * sgm_view_bytes(view) > sgm_drive_wanted_bytes(drive) ||
            (view->buffer &&
             sgm_max(span, elements) > sgm_binding_limit(solver->device, view->type)))
            return false;
    }
    return true;
}

/* Blocks along the last outer axis go together as planes, if the candidates can take them so. */
static int64_t planes_a_piece(const sgm_drive *drive, sgm_blocks *blocks)
{
    if (!drive->solver->problem->operation->any_strides || blocks->outer_axes == 0)
        return 1;
    const int axis = blocks->outer_axes - 1;
    for (int i = 0; i < SGM_MAX_OPERANDS; i++)
        blocks->first.plane_strides[i] = blocks->stride[i][axis];
    int64_t planes = blocks->size[axis];
    while (planes > 1 && !planes_fit(drive, &blocks->first, planes))
        planes = sgm_divide_up(planes, 2);
    return planes;
}

static sgm_status run_planes(sgm_drive *drive, const sgm_blocks *blocks, int64_t planes)
{
    const int64_t along = blocks->size[blocks->outer_axes - 1];
    SGM_TRY(sgm_drive_begin(drive, (double)blocks->count, false));
    for (int64_t i = 0; i < blocks->count;) {
        sgm_piece piece = sgm_block_at(blocks, i);
        piece.planes = sgm_min(planes, along - i % along);
        SGM_TRY(sgm_drive_piece(drive, &piece, true, (double)piece.planes));
        i += piece.planes;
    }
    return SGM_OK;
}

sgm_status sgm_drive_blocks(sgm_drive *drive, const sgm_blocks *blocks, sgm_split split,
                            bool may_overlap)
{
    const sgm_view *output = &blocks->first.operands[drive->solver->problem->inputs];
    const int64_t outputs = blocks->count * output->rows * output->samples;
    SGM_TRY(sgm_drive_begin(drive, (double)outputs,
                            may_overlap && split.rows * split.outputs < outputs &&
                                sgm_wants_lanes(drive->solver, &blocks->first)));
    for (int64_t i = 0; i < blocks->count; i++) {
        const sgm_piece block = sgm_block_at(blocks, i);
        SGM_TRY(run_block(drive, &block, split));
    }
    return SGM_OK;
}

/* Whether the CPU can take all of it where it lies. Choosing a split would then be much of a short
 * call's time. */
static bool is_one_piece(const sgm_drive *drive, const sgm_blocks *blocks)
{
    const sgm_solver *solver = drive->solver;
    bool is_one = blocks->count == 1 && !drive->call->progress && sgm_device_is_cpu(solver->device);
    for (int i = 0; is_one && i < sgm_operand_count(solver->problem); i++)
        is_one = !sgm_is_staged(solver, &blocks->first, i);
    return is_one;
}

static sgm_status run_one_piece(sgm_drive *drive, sgm_piece *piece)
{
    const sgm_problem *problem = drive->solver->problem;
    const sgm_range outputs = {0, piece->operands[problem->inputs].samples};
    const sgm_range needed = sgm_inputs_needed(problem, piece, outputs);
    for (int i = 0; i < problem->inputs; i++) {
        sgm_view *input = &piece->operands[i];
        input->offset += needed.begin * input->sample_stride;
        input->samples = sgm_range_size(needed);
    }
    piece->input_position += needed.begin;
    piece->counts = drive->lanes[0].counts;
    return drive->solver->candidate->run(drive->solver, drive->lanes[0].queue, piece);
}

sgm_status sgm_cut_channels(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    const sgm_view *output = &blocks.first.operands[solver->problem->inputs];
    if (blocks.count * output->rows * output->samples == 0)
        return SGM_OK;
    if (is_one_piece(drive, &blocks))
        return run_one_piece(drive, &blocks.first);
    const int64_t planes = planes_a_piece(drive, &blocks);
    if (planes > 1)
        return run_planes(drive, &blocks, planes);
    sgm_split split;
    SGM_TRY(sgm_split_choose(solver, &blocks.first, sgm_drive_wanted_bytes(drive), &split));
    return sgm_drive_blocks(drive, &blocks, split, true);
}

sgm_queue *sgm_drive_queue(const sgm_drive *drive)
{
    return drive->lanes[0].queue;
}

/* Clearing all the lanes would be a tenth of a short call's time. */
static void open_drive(sgm_drive *drive, const sgm_solver *solver, const sgm_call *call,
                       sgm_queue *queue)
{
    drive->solver = solver;
    drive->call = call;
    drive->lane_count = 1;
    drive->lane = 0;
    drive->work_done = drive->work = 0;
    for (int i = 0; i < SGM_MAX_COUNTS; i++)
        atomic_init(&drive->counts[i], 0);
    sgm_lane *first = &drive->lanes[0];
    first->solver = solver;
    first->queue = queue;
    first->counts = call->counts ? drive->counts : NULL;
    first->pending = 0;
    first->tally = NULL;
    first->uses_pinned = false;
}

static sgm_status run_call(sgm_drive *drive, sgm_cutter cut)
{
    SGM_TRY(cut(drive->solver, drive->call, drive));
    for (int i = 1; i <= drive->lane_count; i++)
        SGM_TRY(sgm_lane_drain(&drive->lanes[(drive->lane + i) % drive->lane_count]));
    return SGM_OK;
}

sgm_status sgm_drive_call_with(const sgm_solver *solver, const sgm_call *call, sgm_cutter cut)
{
    SGM_TRY(sgm_check_call(solver->problem, call));
    SGM_TRY(sgm_check_not_inherited(solver->device));
    sgm_queue *queue = call->queue;
    if (queue && queue->device != solver->device)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the queue belongs to another device (%s) than the one in use (%s)",
                        queue->device->name, solver->device->name);
    if (!queue)
        SGM_TRY(sgm_queue_take(solver->device, &queue));

    sgm_drive drive;
    open_drive(&drive, solver, call, queue);
    sgm_status status = run_call(&drive, cut);
    /* After a failure too: nothing may go on using the caller's memory. */
    if (status != SGM_OK || !call->queue || drive.lane_count > 1)
        for (int i = 0; i < drive.lane_count; i++)
            status = sgm_queue_finish(drive.lanes[i].queue, status);
    if (!call->queue)
        sgm_queue_return(queue);
    for (int i = 0; call->counts && i < solver->problem->operation->counts; i++)
        call->counts[i] = drive.counts[i];
    return status;
}

sgm_status sgm_drive_call(const sgm_solver *solver, const sgm_call *call)
{
    const sgm_cutter own = solver->problem->operation->cut;
    return sgm_drive_call_with(solver, call, own ? own : sgm_cut_channels);
}

sgm_status sgm_submit(const sgm_plan *plan, const sgm_call *call)
{
    SGM_REQUIRE(plan);
    SGM_REQUIRE(call);
    sgm_call whole = SGM_CALL_DEFAULTS;
    SGM_TRY(sgm_read_options(&whole, sizeof whole, call));
    return sgm_drive_call(&plan->solver, &whole);
}

sgm_status sgm_run_counting(const sgm_plan *plan, const sgm_array *input, const sgm_array *output,
                            int64_t *counts)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = input;
    call.outputs = output;
    call.counts = counts;
    return sgm_submit(plan, &call);
}

sgm_status sgm_run(const sgm_plan *plan, const sgm_array *input, const sgm_array *output)
{
    return sgm_run_counting(plan, input, output, NULL);
}
