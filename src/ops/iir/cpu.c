/* The CPU's candidates: a piece as sweeps, and sharing its rows among threads. */
#include "base/memory.h"
#include "device/tiles.h"
#include "ops/iir/sweep.h"
#include "plan/reach.h"

enum {
    PLAIN,
    IN_LANES,
};

/* Interleaved rows that a thread takes at once, to read long runs of memory. */
#define INTERLEAVED_BAND 512

typedef struct job {
    const sgm_piece *piece;
    sgm_sweeper sweeper;
    sgm_iir_span span;
    int64_t band;  /* the rows that go through all sweeps together */
    int64_t extra; /* samples of scratch for each */
} job;

static sgm_view samples_of(const sgm_view *view, int64_t begin, int64_t end)
{
    return sgm_view_part(view, (sgm_range){0, view->rows}, (sgm_range){begin, end});
}

/* The forward results lie in the output, and those past it in `extra`. */
static void filter_both_ways(const sgm_sweeper *sweeper, const sgm_iir_span *span,
                             const sgm_view *x, const sgm_view *y, const sgm_view *extra)
{
    const sgm_iir *iir = sweeper->iir;
    const sgm_view lead = samples_of(extra, 0, span->lead);
    const sgm_view head = samples_of(x, 0, span->outputs.begin);
    const sgm_view middle = samples_of(x, span->outputs.begin, span->outputs.end);
    const sgm_view rest = samples_of(x, span->outputs.end, x->samples);
    const sgm_view tail = samples_of(extra, 0, rest.samples + span->trail);
    const sgm_view trail = samples_of(&tail, rest.samples, tail.samples);
    sgm_read_with_edges(x, iir->edge, -span->lead, &lead);
    sgm_sweep_start(sweeper, span->lead > 0 ? &lead : x);
    sgm_sweep(sweeper, &lead, NULL);
    sgm_sweep(sweeper, &head, NULL);
    sgm_sweep(sweeper, &middle, y);
    sgm_sweep(sweeper, &rest, &tail);
    sgm_read_with_edges(x, iir->edge, x->samples, &trail);
    sgm_sweep(sweeper, &trail, &trail);

    const sgm_view back[] = {sgm_view_backwards(tail), sgm_view_backwards(*y)};
    sgm_sweep_start(sweeper, &back[tail.samples > 0 ? 0 : 1]);
    sgm_sweep(sweeper, &back[0], NULL);
    sgm_sweep(sweeper, &back[1], &back[1]);
}

/* The scratch holds the rows' states, and then their extra samples. */
static void filter_band(const job *own, sgm_range rows, void *scratch)
{
    const sgm_piece *piece = own->piece;
    const sgm_view *operands = piece->operands;
    const sgm_view x = sgm_view_part(&operands[0], rows, (sgm_range){0, operands[0].samples});
    const sgm_view y = sgm_view_part(&operands[1], rows, (sgm_range){0, operands[1].samples});
    sgm_sweeper sweeper = own->sweeper;
    const int64_t size = 2 * (int64_t)sweeper.iir->count;
    sweeper.states = scratch;
    if (sweeper.iir->zero_phase) {
        const sgm_view shape = {.type = x.type, .width = 1, .rows = x.rows, .samples = own->extra};
        const sgm_view extra =
            sgm_view_packed(&shape, sgm_view_layout(&x), sweeper.states + x.rows * size);
        filter_both_ways(&sweeper, &own->span, &x, &y, &extra);
        return;
    }
    if (piece->state)
        sweeper.states = (double *)piece->state->handle + (piece->first_row + rows.begin) * size;
    if (!sgm_iir_continues(piece))
        sgm_sweep_start(&sweeper, &x);
    sgm_sweep(&sweeper, &x, &y);
}

static void filter_bands(void *context, sgm_range bands, sgm_range unused, void *scratch)
{
    (void)unused;
    const job *own = context;
    const int64_t rows = own->piece->operands[0].rows;
    for (int64_t band = bands.begin; band < bands.end; band++)
        filter_band(own, (sgm_range){band * own->band, sgm_min((band + 1) * own->band, rows)},
                    scratch);
}

static int64_t scratch_bytes(const job *own)
{
    return own->band * (sgm_iir_state_bytes(own->sweeper.iir->count) +
                        own->extra * sgm_view_sample_bytes(&own->piece->operands[0]));
}

/* All rows are one band, and the threads share each sweep. */
static sgm_status run_in_stretches(job *own, sgm_queue *queue, int64_t count)
{
    own->band = own->piece->operands[0].rows;
    sgm_buffer *states = NULL;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(
        queue, SGM_SLOT_MORE_WORK,
        own->band * (count + 1) * sgm_iir_state_bytes(own->sweeper.iir->count), &states));
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK, scratch_bytes(own), &scratch));
    own->sweeper.most_stretches = count;
    own->sweeper.queue = queue;
    own->sweeper.stretch_states = states->handle;
    filter_band(own, (sgm_range){0, own->band}, scratch->handle);
    return SGM_OK;
}

static sgm_status run_in_bands(job *own, sgm_queue *queue)
{
    const sgm_view *x = &own->piece->operands[0];
    const sgm_iir *iir = own->sweeper.iir;
    const int64_t lanes = own->sweeper.uses_lanes ? own->sweeper.kernels->lanes : 1;
    const int64_t share = sgm_round_up(sgm_divide_up(x->rows, queue->device->info.units), lanes);
    own->band = sgm_view_layout(x) == SGM_INTERLEAVED ? sgm_min(share, INTERLEAVED_BAND) : lanes;
    own->band = sgm_min(own->band, x->rows);
    const sgm_tiling tiling = {
        .rows = sgm_divide_up(x->rows, own->band),
        .samples = 1,
        .cost = sgm_sweep_cost(iir) * (double)(own->band * x->samples) * (iir->zero_phase ? 2 : 1),
        .scratch_bytes = scratch_bytes(own),
    };
    return sgm_for_tiles(queue, &tiling, filter_bands, own);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_iir *iir = solver->problem->parameters;
    const sgm_view *x = &piece->operands[0];
    const sgm_iir_kernels *kernels = sgm_iir_kernels_for(solver->device->index, x->type);
    job own = {piece, .sweeper = {iir, solver->state, kernels,
                                  sgm_few_line_kernels_for(solver->device->index, x->type),
                                  .uses_lanes = solver->candidate->variant == IN_LANES}};
    own.sweeper.is_large = sgm_view_bytes(&piece->operands[1]) > SGM_STREAMING_BYTES;
    if (iir->zero_phase) {
        own.span = sgm_iir_span_of(iir, piece);
        /* The most that any piece of a stream needs, so that its scratch never grows again. */
        own.extra = sgm_min(sgm_iir_reach(iir), x->samples) + sgm_min(iir->padding, x->samples);
        own.extra = sgm_max(own.extra, x->samples - own.span.outputs.end + own.span.trail);
    }
    const int64_t stretches = (int64_t)kernels->lanes * solver->device->info.units / x->rows;
    return own.sweeper.uses_lanes && stretches > 1 ? run_in_stretches(&own, queue, stretches)
                                                   : run_in_bands(&own, queue);
}

static double estimate(const sgm_solver *solver)
{
    return solver->candidate->variant == PLAIN ? 5 : 1;
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    sgm_delta *delta = sgm_allocate(1, sizeof *delta);
    if (!delta)
        return SGM_ERROR_MEMORY;
    *delta = sgm_delta_unscaled(problem->parameters, problem->shape.operands[0].type == SGM_F64);
    solver->state = delta;
    solver->free_state = free;
    return SGM_OK;
}

void sgm_iir_cpu_pack(const sgm_solver *solver, double *state)
{
    sgm_delta_from_scipy(solver->state, state);
}

void sgm_iir_cpu_unpack(const sgm_solver *solver, double *state)
{
    sgm_delta_to_scipy(solver->state, state);
}

const sgm_candidate *const sgm_iir_cpu_candidates[] = {
    &(const sgm_candidate){"plain", PLAIN, .estimate = estimate, .prepare = prepare, .run = run},
    &(const sgm_candidate){"lanes", IN_LANES, .estimate = estimate, .prepare = prepare, .run = run},
    NULL,
};
