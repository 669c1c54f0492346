#include "plan/lane.h"

#include "base/error.h"
#include "device/tiles.h"
#include "plan/repack.h"
#include "plan/split.h"

#include <string.h>

#define TALLY_BYTES (SGM_MAX_COUNTS * (int64_t)sizeof(uint32_t))

static bool crosses(const sgm_view *view, const sgm_view *staged)
{
    return !view->buffer && staged->buffer;
}

static sgm_status pinned_like(sgm_lane *lane, int operand, const sgm_view *view, sgm_view *pinned)
{
    void *data = NULL;
    SGM_TRY(sgm_queue_pinned(lane->queue, operand, sgm_view_bytes(view), &data));
    *pinned = sgm_view_packed(view, lane->solver->problem->layouts[operand], data);
    lane->uses_pinned = true;
    return SGM_OK;
}

static sgm_status bring_in(sgm_lane *lane, int operand, const sgm_view *view,
                           const sgm_view *staged)
{
    if (!crosses(view, staged))
        return sgm_repack(lane->queue, view, staged);
    if (sgm_view_bytes(view) == 0)
        return SGM_OK;
    sgm_view pinned;
    SGM_TRY(pinned_like(lane, operand, view, &pinned));
    sgm_copy_on_host(lane->queue, view, &pinned);
    return sgm_queue_upload(lane->queue, pinned.data, staged->buffer, sgm_view_bytes(view));
}

static sgm_status send_out(sgm_lane *lane, int operand, const sgm_view *staged,
                           const sgm_view *view)
{
    if (!crosses(view, staged))
        return sgm_repack(lane->queue, staged, view);
    sgm_view *pinned = &lane->pinned[lane->pending];
    SGM_TRY(pinned_like(lane, operand, view, pinned));
    lane->targets[lane->pending++] = *view;
    return sgm_queue_download(lane->queue, staged->buffer, pinned->data, sgm_view_bytes(view));
}

/* A kernel always has somewhere to count, but that is only cleared and read if someone asks. */
static sgm_status open_tally(sgm_lane *lane, sgm_piece *piece)
{
    SGM_TRY(sgm_queue_scratch(lane->queue, SGM_SLOT_TALLY, TALLY_BYTES, &piece->tally));
    if (!lane->counts)
        return SGM_OK;
    void *words = NULL;
    SGM_TRY(sgm_queue_pinned(lane->queue, SGM_SLOT_TALLY, TALLY_BYTES, &words));
    memset(words, 0, TALLY_BYTES);
    lane->tally = words;
    lane->uses_pinned = true;
    return sgm_queue_upload(lane->queue, words, piece->tally, TALLY_BYTES);
}

static sgm_status stage_operand(sgm_lane *lane, int operand, sgm_view *view)
{
    const sgm_problem *problem = lane->solver->problem;
    sgm_view given = *view;
    if (problem->broadcast[operand])
        given.rows = 1;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(lane->queue, operand, sgm_view_bytes(&given), &scratch));
    const sgm_view staged = sgm_buffer_view(scratch, &given, problem->layouts[operand]);
    *view = problem->broadcast[operand] ? sgm_view_repeated(&staged, view->rows) : staged;
    return operand < problem->inputs ? bring_in(lane, operand, &given, &staged) : SGM_OK;
}

static sgm_status stage(sgm_lane *lane, const sgm_piece *piece, sgm_piece *staged)
{
    const sgm_problem *problem = lane->solver->problem;
    for (int i = 0; i < sgm_operand_count(problem); i++)
        if (sgm_is_staged(lane->solver, piece, i))
            SGM_TRY(stage_operand(lane, i, &staged->operands[i]));
    staged->counts = lane->counts;
    if (problem->operation->counts > 0 && !sgm_device_is_cpu(lane->solver->device))
        return open_tally(lane, staged);
    return SGM_OK;
}

sgm_status sgm_lane_run(sgm_lane *lane, const sgm_piece *piece, bool is_last)
{
    const sgm_solver *solver = lane->solver;
    SGM_TRY(sgm_lane_drain(lane));
    sgm_piece staged = *piece;
    SGM_TRY(stage(lane, piece, &staged));
    SGM_TRY(solver->candidate->run(solver, lane->queue, &staged));
    if (lane->tally)
        SGM_TRY(sgm_queue_download(lane->queue, staged.tally, (void *)lane->tally, TALLY_BYTES));
    for (int i = solver->problem->inputs; is_last && i < sgm_operand_count(solver->problem); i++)
        if (sgm_is_staged(solver, piece, i))
            SGM_TRY(send_out(lane, i, &staged.operands[i], &piece->operands[i]));
    return SGM_OK;
}

sgm_status sgm_lane_drain(sgm_lane *lane)
{
    if (!lane->uses_pinned)
        return SGM_OK;
    SGM_TRY(sgm_queue_wait(lane->queue));
    for (int i = 0; i < lane->pending; i++)
        sgm_copy_on_host(lane->queue, &lane->pinned[i], &lane->targets[i]);
    for (int i = 0; lane->tally && i < SGM_MAX_COUNTS; i++)
        lane->counts[i] += lane->tally[i];
    lane->pending = 0;
    lane->tally = NULL;
    lane->uses_pinned = false;
    return SGM_OK;
}
