#include "plan/split.h"

#include "base/error.h"

#include <math.h>

/* Halving is worth it if the piece shrinks to this share; it does not when a filter's reach is
 * most of what is left. */
#define WORTHWHILE_SHRINK 0.8

/* Pieces that need a little more input than the one that was looked at must fit too. */
#define BINDING_MARGIN 0.9

typedef struct splitter {
    const sgm_solver *solver;
    const sgm_piece *call;
    int64_t wanted_bytes;
} splitter;

static double binding_room(const sgm_device *device, sgm_type type)
{
    return BINDING_MARGIN * (double)sgm_binding_limit(device, type);
}

/* Rows that cannot be parted, and lie too far apart for one binding, are brought together. */
static bool is_gathered(const sgm_solver *solver, const sgm_view *view)
{
    return solver->problem->operation->all_rows && view->buffer &&
           !sgm_device_is_cpu(solver->device) &&
           (double)sgm_range_size(sgm_view_extent(view)) > binding_room(solver->device, view->type);
}

bool sgm_is_staged(const sgm_solver *solver, const sgm_piece *piece, int operand)
{
    const sgm_view *view = &piece->operands[operand];
    const sgm_problem *problem = solver->problem;
    if ((!view->buffer && !sgm_device_is_cpu(solver->device)) || is_gathered(solver, view))
        return true;
    return !problem->operation->any_strides &&
           !sgm_view_has_layout(view, problem->layouts[operand]);
}

sgm_range sgm_inputs_needed(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    if (problem->operation->whole_rows)
        return (sgm_range){0, call->operands[0].samples};
    return problem->operation->needs ? problem->operation->needs(problem, call, outputs) : outputs;
}

sgm_piece sgm_piece_part(const sgm_problem *problem, const sgm_piece *call, sgm_range rows,
                         sgm_range inputs, sgm_range outputs)
{
    sgm_piece piece = *call;
    for (int i = 0; i < sgm_operand_count(problem); i++)
        piece.operands[i] =
            sgm_view_part(&call->operands[i], rows, i < problem->inputs ? inputs : outputs);
    piece.first_row += rows.begin;
    piece.input_position += inputs.begin;
    piece.output_position += outputs.begin;
    return piece;
}

/* What `count` outputs in the middle of the call need, where no end of the signal cuts it short. */
static int64_t typical_inputs(const splitter *job, int64_t count)
{
    const sgm_problem *problem = job->solver->problem;
    const int64_t total = job->call->operands[problem->inputs].samples;
    const int64_t begin = (total - count) / 2;
    return sgm_range_size(sgm_inputs_needed(problem, job->call, (sgm_range){begin, begin + count}));
}

bool sgm_wants_lanes(const sgm_solver *solver, const sgm_piece *piece)
{
    if (sgm_device_is_cpu(solver->device))
        return false;
    bool crosses = false;
    for (int i = 0; i < sgm_operand_count(solver->problem); i++) {
        const bool on_device = piece->operands[i].buffer;
        if (on_device && i >= solver->problem->inputs && solver->device->backend->one_writer)
            return false;
        crosses |= !on_device;
    }
    return crosses;
}

sgm_excess sgm_operand_excess(const sgm_solver *solver, const sgm_piece *piece, int operand,
                              int64_t wanted_bytes)
{
    const sgm_device *device = solver->device;
    const sgm_operation *operation = solver->problem->operation;
    const sgm_view *view = &piece->operands[operand];
    const double bytes = (double)sgm_view_bytes(view);
    sgm_excess excess = {0, 0};
    /* A long filter's time goes with its outputs, and no piece has less input than its reach. */
    if (operand >= solver->problem->inputs || !operation->needs || operation->folds)
        excess.wanted = bytes / (double)wanted_bytes;
    if (sgm_is_staged(solver, piece, operand))
        excess.wanted = fmax(excess.wanted, bytes / (double)device->limits.staging_bytes);
    if (!sgm_device_is_cpu(device)) {
        const bool is_bound = view->buffer && !is_gathered(solver, view);
        const int64_t span = is_bound ? sgm_range_size(sgm_view_extent(view)) : 0;
        const double elements = (double)sgm_max(span, view->rows * view->samples * view->width);
        excess.possible = elements / binding_room(device, view->type);
    }
    excess.wanted = fmax(excess.wanted, excess.possible);
    return excess;
}

double sgm_output_share(const sgm_operation *operation, double input_bytes, double output_bytes)
{
    const bool goes_by_outputs = operation->needs && !operation->folds;
    return goes_by_outputs && output_bytes > 0 ? fmin(1, 2 * output_bytes / input_bytes) : 1;
}

static sgm_excess excess_of(const splitter *job, sgm_split split)
{
    const sgm_problem *problem = job->solver->problem;
    const sgm_piece piece =
        sgm_piece_part(problem, job->call, (sgm_range){0, split.rows}, (sgm_range){0, split.inputs},
                       (sgm_range){0, split.outputs});
    sgm_excess worst = {0, 0};
    for (int i = 0; i < sgm_operand_count(problem); i++) {
        const sgm_excess own = sgm_operand_excess(job->solver, &piece, i, job->wanted_bytes);
        worst = (sgm_excess){fmax(worst.wanted, own.wanted), fmax(worst.possible, own.possible)};
    }
    return worst;
}

static sgm_split halve_rows(const splitter *job, sgm_split split)
{
    if (!job->solver->problem->operation->all_rows)
        split.rows = sgm_divide_up(split.rows, 2);
    return split;
}

static sgm_split halve_time(const splitter *job, sgm_split split)
{
    if (job->solver->problem->operation->whole_rows)
        return split;
    const int64_t inputs = split.inputs;
    split.outputs = sgm_divide_up(split.outputs, 2);
    split.inputs = typical_inputs(job, split.outputs);
    /* Outputs may share the input unevenly, but a fold can take it in any amounts. */
    if (job->solver->problem->operation->folds)
        split.inputs = sgm_divide_up(inputs, 2);
    return split;
}

static bool has_interleaved_operand(const sgm_problem *problem)
{
    for (int i = 0; i < sgm_operand_count(problem); i++)
        if (problem->layouts[i] == SGM_INTERLEAVED)
            return true;
    return false;
}

/* Halves the axis that keeps memory contiguous if that helps, else the other. */
static bool shrink(const splitter *job, sgm_excess now, sgm_split *split)
{
    const bool time_first = has_interleaved_operand(job->solver->problem);
    const sgm_split halves[2] = {halve_rows(job, *split), halve_time(job, *split)};
    const double enough[2] = {WORTHWHILE_SHRINK * now.wanted, now.possible > 1 ? now.wanted : 0};
    for (int demand = 0; demand < 2; demand++) {
        for (int i = 0; i < 2; i++) {
            const sgm_split half = halves[i ^ time_first];
            if (excess_of(job, half).wanted < enough[demand]) {
                *split = half;
                return true;
            }
        }
    }
    return false;
}

sgm_status sgm_split_choose(const sgm_solver *solver, const sgm_piece *call, int64_t wanted_bytes,
                            sgm_split *split)
{
    const splitter job = {solver, call, wanted_bytes};
    const sgm_view *output = &call->operands[solver->problem->inputs];
    *split = (sgm_split){output->rows, output->samples, typical_inputs(&job, output->samples)};
    sgm_excess now = excess_of(&job, *split);
    while (now.wanted > 1 && shrink(&job, now, split))
        now = excess_of(&job, *split);
    if (now.possible > 1)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "one output of this %s needs more memory at once than a kernel on %s can "
                        "address; use a planar array, or another device",
                        solver->problem->operation->name, solver->device->name);
    /* Leaves a fold room for the outputs that need a few more samples than their share. */
    split->inputs = solver->problem->operation->folds ? split->inputs + split->inputs / 16 + 1
                                                      : SGM_MAX_POSITION;
    return SGM_OK;
}
