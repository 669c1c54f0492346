#include "plan/driver.h"

#include "base/error.h"
#include "plan/call.h"
#include "plan/lane.h"
#include "plan/split.h"

#include <math.h>

/* A call that reports progress is cut into pieces that take about this long. */
#define PROGRESS_SECONDS 0.05

typedef struct drive {
    const sgm_solver *solver;
    const sgm_call *call;
    sgm_lane lanes[SGM_LANES];
    int lane_count;
    int64_t pieces;
    double outputs_done, outputs_in_all;
    atomic_int_fast64_t counts[SGM_MAX_COUNTS];
} drive;

static bool crosses_to_gpu(const sgm_solver *solver, const sgm_piece *block)
{
    for (int i = 0; i < sgm_operand_count(solver->problem); i++)
        if (!block->operands[i].buffer && !sgm_device_is_cpu(solver->device))
            return true;
    return false;
}

static int64_t wanted_bytes(const drive *job)
{
    if (!job->call->progress)
        return SGM_MAX_POSITION;
    const sgm_cost *cost = &job->solver->problem->cost;
    const double seconds = sgm_cost_seconds(job->solver->device, cost);
    const double bytes = seconds > 0 ? cost->bytes / 2 * PROGRESS_SECONDS / seconds : 0;
    return (int64_t)fmax(bytes, (double)SGM_MIB);
}

static sgm_status report(drive *job, sgm_lane *lane, double outputs)
{
    job->outputs_done += outputs;
    if (!job->call->progress)
        return SGM_OK;
    /* With one lane, nothing else keeps the host from running ahead of the device. */
    if (job->lane_count == 1)
        SGM_TRY(sgm_queue_wait(lane->queue));
    if (!job->call->progress(job->call->user, fmin(job->outputs_done / job->outputs_in_all, 1)))
        return sgm_fail(SGM_ERROR_CANCELLED, "cancelled");
    return SGM_OK;
}

static sgm_status run_outputs(drive *job, const sgm_piece *block, sgm_range rows, sgm_range outputs,
                              int64_t most_inputs)
{
    const sgm_problem *problem = job->solver->problem;
    sgm_lane *lane = &job->lanes[job->pieces++ % job->lane_count];
    const sgm_range needed = sgm_inputs_needed(problem, block, outputs);
    const int64_t parts = sgm_max(sgm_divide_up(sgm_range_size(needed), most_inputs), 1);
    const double share = (double)(sgm_range_size(rows) * sgm_range_size(outputs)) / (double)parts;
    for (int64_t part = 0; part < parts; part++) {
        const int64_t begin = needed.begin + part * most_inputs;
        const sgm_range inputs = {begin, sgm_min(begin + most_inputs, needed.end)};
        sgm_piece piece = sgm_piece_part(problem, block, rows, inputs, outputs);
        piece.accumulate = part > 0;
        SGM_TRY(sgm_lane_run(lane, &piece, part == parts - 1));
        SGM_TRY(report(job, lane, share));
    }
    return SGM_OK;
}

static sgm_status run_block(drive *job, const sgm_piece *block, sgm_split split)
{
    const sgm_view *output = &block->operands[job->solver->problem->inputs];
    for (int64_t row = 0; row < output->rows; row += split.rows) {
        const sgm_range rows = {row, sgm_min(row + split.rows, output->rows)};
        for (int64_t first = 0; first < output->samples; first += split.outputs) {
            const sgm_range outputs = {first, sgm_min(first + split.outputs, output->samples)};
            SGM_TRY(run_outputs(job, block, rows, outputs, split.inputs));
        }
    }
    return SGM_OK;
}

/* Pieces that cross to a GPU take turns on several queues, so that copies and kernels overlap. */
static sgm_status open_lanes(drive *job, sgm_queue *queue, bool overlapped)
{
    const sgm_lane first = {
        .solver = job->solver,
        .queue = queue,
        .counts = job->call->counts ? job->counts : NULL,
    };
    job->lanes[job->lane_count++] = first;
    if (!overlapped)
        return SGM_OK;
    /* The other lanes must not overtake work that produces an operand. */
    SGM_TRY(sgm_queue_wait(queue));
    for (; job->lane_count < SGM_LANES; job->lane_count++) {
        sgm_lane *lane = &job->lanes[job->lane_count];
        *lane = first;
        SGM_TRY(sgm_queue_lane(queue, job->lane_count - 1, &lane->queue));
    }
    return SGM_OK;
}

static sgm_status run_blocks(drive *job, sgm_queue *queue, const sgm_blocks *blocks)
{
    const sgm_view *output = &blocks->first.operands[job->solver->problem->inputs];
    job->outputs_in_all = (double)(blocks->count * output->rows * output->samples);
    if (job->outputs_in_all == 0)
        return SGM_OK;
    sgm_split split;
    SGM_TRY(sgm_split_choose(job->solver, &blocks->first, wanted_bytes(job), &split));
    const bool several = (double)(split.rows * split.outputs) < job->outputs_in_all;
    SGM_TRY(open_lanes(job, queue, several && crosses_to_gpu(job->solver, &blocks->first)));
    for (int64_t i = 0; i < blocks->count; i++) {
        const sgm_piece block = sgm_block_at(blocks, i);
        SGM_TRY(run_block(job, &block, split));
    }
    for (int i = 0; i < job->lane_count; i++)
        SGM_TRY(sgm_lane_drain(&job->lanes[(job->pieces + i) % job->lane_count]));
    return SGM_OK;
}

sgm_status sgm_drive(const sgm_solver *solver, const sgm_call *call)
{
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    sgm_queue *queue = call->queue;
    if (queue && queue->device != solver->device)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the queue belongs to another device (%s) than the one in use (%s)",
                        queue->device->name, solver->device->name);
    if (!queue)
        SGM_TRY(sgm_queue_take(solver->device, &queue));

    drive job = {.solver = solver, .call = call};
    sgm_status status = run_blocks(&job, queue, &blocks);
    /* After a failure too: nothing may go on using the caller's memory. */
    if (status != SGM_OK || !call->queue)
        for (int i = 0; i < job.lane_count; i++)
            status = sgm_queue_finish(job.lanes[i].queue, status);
    if (!call->queue)
        sgm_queue_return(queue);
    for (int i = 0; call->counts && i < solver->problem->operation->counts; i++)
        call->counts[i] = job.counts[i];
    return status;
}

sgm_status sgm_submit(const sgm_plan *plan, const sgm_call *call)
{
    SGM_REQUIRE(plan);
    SGM_REQUIRE(call);
    sgm_call whole = SGM_CALL_DEFAULTS;
    SGM_TRY(sgm_read_options(&whole, sizeof whole, call));
    return sgm_drive(&plan->solver, &whole);
}

sgm_status sgm_run(const sgm_plan *plan, const sgm_array *input, const sgm_array *output)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = input;
    call.outputs = output;
    return sgm_submit(plan, &call);
}
