/* A GPU's candidates, which differ in their arithmetic, and a piece as sweeps. */
#include "ops/iir/gpu.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    DOUBLE,
    SINGLE,
    COMPENSATED,
};

/* The most that sgm_delta may expect of float32 arithmetic. Its figures are for the worst signal.
 * Where nothing better is to be had, the bound is that of Chebyshev filters. */
#define USUAL_ERROR 1e-5
#define MOST_ERROR 1e-4

/* The way back reads the way forwards from scratch, as many rows at a time as fit in this. */
#define MOST_SCRATCH SGM_GIB

static sgm_type sample_type(const sgm_solver *solver)
{
    return solver->problem->shape.operands[0].type;
}

static bool is_within(const sgm_delta *delta, double error, double bound)
{
    return error <= bound && delta->peak_gain < FLT_MAX;
}

bool sgm_iir_wants_float64(const sgm_iir *iir)
{
    const sgm_delta delta = sgm_delta_of(iir);
    return !is_within(&delta, delta.compensated_error, USUAL_ERROR);
}

static const char *declines(const sgm_solver *solver)
{
    const bool has_float64 = solver->device->info.has_float64;
    if (solver->candidate->variant == DOUBLE)
        return has_float64 ? NULL : "it has no float64, which this filter's accuracy needs";
    if (sample_type(solver) == SGM_F64)
        return "the signal is float64";
    const sgm_delta delta = sgm_delta_of(solver->problem->parameters);
    const bool is_accurate =
        solver->candidate->variant == SINGLE
            ? is_within(&delta, delta.plain_error, USUAL_ERROR)
            : is_within(&delta, delta.compensated_error, has_float64 ? USUAL_ERROR : MOST_ERROR);
    return is_accurate ? NULL : "its arithmetic is not accurate enough for this filter";
}

static double estimate(const sgm_solver *solver)
{
    static const double costs[] = {[SINGLE] = 1, [COMPENSATED] = 1.5, [DOUBLE] = 3};
    return costs[solver->candidate->variant];
}

static sgm_status set_constants(sgm_solver *solver, const sgm_sweep_kernels *own)
{
    return sgm_solver_set_table(solver, SGM_IIR_CONSTANTS, own->precision, &own->delta.sections->b0,
                                6 * (int64_t)own->delta.count, 0);
}

/* The steady state, and then the matrix to each power of two that is less than the margin. */
static sgm_status set_tables(sgm_solver *solver, const sgm_sweep_kernels *own)
{
    const sgm_iir *iir = solver->problem->parameters;
    const sgm_delta *delta = &own->delta;
    const int64_t size = (int64_t)delta->states * delta->states;
    const int64_t powers = sgm_clamp(sgm_log2_up(iir->margin), 1, 32);
    double *values = sgm_allocate(delta->states + powers * size, sizeof *values);
    if (!values)
        return SGM_ERROR_MEMORY;
    memcpy(values, delta->steady, (size_t)delta->states * sizeof *values);
    double *power = values + delta->states;
    sgm_delta_matrix(delta, power);
    for (int64_t i = 1; i < powers; i++, power += size)
        sgm_delta_multiply(delta, power, power, power + size);
    const sgm_status status = sgm_solver_set_table(solver, SGM_IIR_TABLES, own->precision, values,
                                                   delta->states + powers * size, 0);
    free(values);
    return status;
}

static sgm_status prepare(sgm_solver *solver)
{
    sgm_sweep_kernels *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    solver->state = own;
    solver->free_state = free;
    own->delta = sgm_delta_of(solver->problem->parameters);
    own->precision = solver->candidate->variant == DOUBLE ? SGM_F64 : SGM_F32;
    own->compensated = solver->candidate->variant == COMPENSATED;
    SGM_TRY(set_constants(solver, own));
    return set_tables(solver, own);
}

/* In float32 a state is the rounded values, and then what that dropped from each. */
void sgm_iir_gpu_pack(const sgm_solver *solver, double *state)
{
    const sgm_sweep_kernels *own = solver->state;
    const int count = own->delta.states;
    sgm_delta_from_scipy(&own->delta, state);
    float parts[4 * SGM_MAX_SECTIONS];
    for (int k = 0; k < count; k++) {
        parts[k] = (float)state[k];
        parts[count + k] = (float)(state[k] - parts[k]);
    }
    if (own->precision == SGM_F32)
        memcpy(state, parts, (size_t)count * sizeof *state);
}

void sgm_iir_gpu_unpack(const sgm_solver *solver, double *state)
{
    const sgm_sweep_kernels *own = solver->state;
    const int count = own->delta.states;
    float parts[4 * SGM_MAX_SECTIONS];
    memcpy(parts, state, (size_t)count * sizeof *state);
    for (int k = 0; own->precision == SGM_F32 && k < count; k++)
        state[k] = (double)parts[k] + parts[count + k];
    sgm_delta_to_scipy(&own->delta, state);
}

static sgm_status run_causal(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_iir *iir = solver->problem->parameters;
    const sgm_iir_start fresh = iir->starts_steady ? SGM_START_STEADY : SGM_START_ZEROS;
    const sgm_gpu_sweep sweep = {
        .x = piece->operands[0],
        .y = piece->operands[1],
        .start = sgm_iir_continues(piece) ? SGM_START_GIVEN : fresh,
        .states = piece->state,
        .first_row = piece->first_row,
        .finishes = true,
    };
    return sgm_gpu_sweep_run(solver, queue, &sweep);
}

static sgm_status run_both_ways(const sgm_solver *solver, sgm_queue *queue,
                                const sgm_iir_span *span, const sgm_view views[3])
{
    const sgm_gpu_sweep forwards = {
        .x = views[0],
        .y = views[1],
        .lead = span->lead,
        .trail = span->trail,
        .start = SGM_START_STEADY,
    };
    const sgm_gpu_sweep back = {
        .x = sgm_view_backwards(views[1]),
        .y = sgm_view_backwards(views[2]),
        .start = SGM_START_STEADY,
        .finishes = true,
    };
    SGM_TRY(sgm_gpu_sweep_run(solver, queue, &forwards));
    return sgm_gpu_sweep_run(solver, queue, &back);
}

static sgm_status run_zero_phase(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *x = &piece->operands[0];
    const sgm_view *y = &piece->operands[1];
    const sgm_iir_span span = sgm_iir_span_of(solver->problem->parameters, piece);
    const int64_t samples = x->samples + span.trail - span.outputs.begin;
    const int64_t limit = sgm_binding_limit(solver->device, x->type);
    sgm_view shape = *x;
    shape.samples = sgm_round_up(samples, SGM_IIR_COLUMNS);
    if (shape.samples + span.lead + span.outputs.begin > limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the margins and the padding need %" PRId64
                        " samples at once, and a kernel "
                        "on %s can address %" PRId64 "; pad less, or use another device",
                        shape.samples, solver->device->name, limit);
    const int64_t values = sgm_min(limit, MOST_SCRATCH / sgm_view_sample_bytes(x));
    const int64_t bands = sgm_divide_up(x->rows, sgm_max(values / shape.samples, 1));
    shape.rows = sgm_divide_up(x->rows, bands);
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK, sgm_view_bytes(&shape), &scratch));
    const sgm_view room = sgm_buffer_view(scratch, &shape, solver->problem->layouts[0]);
    for (int64_t row = 0; row < x->rows; row += shape.rows) {
        const sgm_range rows = {row, sgm_min(row + shape.rows, x->rows)};
        const sgm_view views[] = {
            sgm_view_part(x, rows, (sgm_range){0, x->samples}),
            sgm_view_part(&room, (sgm_range){0, sgm_range_size(rows)}, (sgm_range){0, samples}),
            sgm_view_part(y, rows, (sgm_range){0, y->samples}),
        };
        SGM_TRY(run_both_ways(solver, queue, &span, views));
    }
    return SGM_OK;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_iir *iir = solver->problem->parameters;
    return (iir->zero_phase ? run_zero_phase : run_causal)(solver, queue, piece);
}

const sgm_candidate *const sgm_iir_gpu_candidates[] = {
    &(const sgm_candidate){"double", DOUBLE, declines, estimate, prepare, run},
    &(const sgm_candidate){"single", SINGLE, declines, estimate, prepare, run},
    &(const sgm_candidate){"compensated", COMPENSATED, declines, estimate, prepare, run},
    NULL,
};
