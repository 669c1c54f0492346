/* The CPU's FIR by FFT: overlap-save. A *span* of a channel's outputs is two blocks, which are the
 * real and the imaginary parts of one convolution. The grid makes as many trips to memory for a
 * long transform as for a short one, so this serves any number of taps. */
#include "base/memory.h"
#include "device/tiles.h"
#include "ops/fir/cpu.h"
#include "simd/copy.h"
#include "transform/cpu/grid.h"

#include <float.h>
#include <math.h>

/* Blocks are whole cache lines of outputs. */
#define BLOCK_GRAIN 16

/* A grid's cost leaves out most waits for the caches, which the direct form hardly has. They add
 * this share for each byte of a vector. */
#define WAITS_A_BYTE 0.011

/* Cycles that a span takes beside its transforms: in all, and for each byte of interleaved
 * channels. */
#define SPAN_COST 800.0
#define COPY_COST 0.1

/* Interleaved channels are copied in groups that fill cache lines, if that takes no more than this
 * much scratch. */
#define GROUP_CHANNELS 16
#define GROUP_BYTES (32 * SGM_MIB)

typedef struct convolver {
    sgm_grid grid;
    int64_t block; /* its outputs */
    double gain;   /* a power of two that was taken out of the taps */
    double span_cost;
} convolver;

typedef struct filtering {
    const convolver *own;
    const sgm_extreme_kernels *extremes;
    const sgm_fir *fir;
    const sgm_view *x, *y;
    const void *weights;
    int isa;
    int64_t first_input;
    int64_t size; /* of a sample */
    bool interleaved, streaming;
    int64_t group;     /* channels */
    int64_t row_bytes; /* of a span's inputs or outputs in scratch */
    sgm_pool *pool;    /* if threads share each transform */
} filtering;

/* A thread's scratch. Each channel's outputs take the place of the inputs of the one before. */
typedef struct room {
    char *inputs, *outputs, *tamed;
    sgm_workspace workspace;
} room;

static int64_t block_of(int64_t length, int64_t taps)
{
    return (length - taps + 1) / BLOCK_GRAIN * BLOCK_GRAIN;
}

static double span_cost(const sgm_solver *solver, int64_t length)
{
    const sgm_view *x = &solver->problem->shape.operands[0];
    const int isa = solver->device->index;
    const int64_t lanes = sgm_column_kernels_for(isa, x->type)->lanes;
    const double size = (double)sgm_type_size(x->type);
    const double waits = WAITS_A_BYTE * size * (double)lanes;
    double cost = SPAN_COST + (1 + waits) * sgm_grid_convolution_cost(length, isa, x->type);
    if (solver->problem->layouts[0] == SGM_INTERLEAVED)
        cost += COPY_COST * 2 * (double)length * size;
    return cost;
}

/* The cycles for a channel of the planned call. */
static double channel_cost(const sgm_solver *solver, int64_t length)
{
    const sgm_fir *fir = solver->problem->parameters;
    const int64_t outputs = sgm_max(solver->problem->shape.operands[1].samples, 1);
    const int64_t spans = sgm_divide_up(outputs, 2 * block_of(length, fir->tap_count));
    return (double)spans * span_cost(solver, length);
}

/* Even the shortest that is tried has room to spare, since calls may be longer than planned. */
static int64_t best_length(const sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_type type = solver->problem->shape.operands[0].type;
    const int64_t shortest = fir->tap_count + sgm_max(fir->tap_count / 4, BLOCK_GRAIN);
    const int64_t longest = sgm_min(32 * shortest, 4 * (int64_t)SGM_MAX_TAPS);
    int64_t best = 0;
    double least = INFINITY;
    for (int64_t length = shortest; length <= longest; length += length / 8) {
        length = sgm_grid_fast_length(length, solver->device->index, type);
        const double cost = channel_cost(solver, length);
        if (cost < least) {
            least = cost;
            best = length;
        }
    }
    return best;
}

static void convolve(const filtering *job, const sgm_fir_run *span, const room *scratch)
{
    const int64_t block = job->own->block;
    const int64_t counts[2] = {sgm_min(span->outputs, block), sgm_max(span->outputs - block, 0)};
    sgm_port source = {.ahead = job->interleaved ? job->row_bytes : 2 * block * job->size};
    sgm_port sink = {.scale = job->own->gain, .ahead = source.ahead, .streaming = span->streaming};
    for (int part = 0; part < 2 && counts[part] > 0; part++) {
        const int64_t offset = part * block * job->size;
        source.parts[part] =
            (sgm_strip){(char *)span->x + offset, counts[part] + span->taps - 1, 0};
        sink.parts[part] = (sgm_strip){(char *)span->y + offset, counts[part], 0};
    }
    sgm_grid_convolve(&job->own->grid, &source, &sink, &scratch->workspace);
}

/* The first output is the sum of all bins, so whatever is not finite or overflows shows there. */
static void filter_span(const filtering *job, const sgm_fir_run *span, const room *scratch)
{
    convolve(job, span, scratch);
    if (isfinite(job->size == sizeof(float) ? *(float *)span->y : *(double *)span->y))
        return;
    const int64_t inputs = span->outputs + span->taps - 1;
    const bool shrunk = job->extremes->tame(span->x, inputs, scratch->tamed);
    sgm_fir_run tamed = *span;
    tamed.x = scratch->tamed;
    tamed.streaming = false;
    convolve(job, &tamed, scratch);
    job->extremes->restore(span, shrunk);
}

static sgm_view view_in(const filtering *job, char *scratch, int64_t rows, int64_t samples)
{
    const sgm_view view = {
        .type = job->x->type, 1, rows, samples, job->row_bytes / job->size, 1, .data = scratch};
    return view;
}

/* The inputs of some outputs as planar rows: where they lie, if they can be used there. */
static sgm_view fetch(const filtering *job, sgm_range rows, sgm_range outputs, const room *scratch)
{
    const int64_t first = job->first_input + outputs.begin;
    const int64_t count = sgm_range_size(outputs) + job->fir->tap_count - 1;
    const sgm_range inside = {sgm_clamp(-first, 0, count),
                              sgm_clamp(job->x->samples - first, 0, count)};
    const sgm_view from =
        sgm_view_part(job->x, rows, (sgm_range){first + inside.begin, first + inside.end});
    if (!job->interleaved && from.samples == count)
        return from;
    const sgm_view copy = view_in(job, scratch->inputs, from.rows, count);
    const sgm_view middle = sgm_view_part(&copy, (sgm_range){0, copy.rows}, inside);
    sgm_copy_in_vectors(job->isa, &from, &middle, false);
    const sgm_range ends[2] = {{0, inside.begin}, {inside.end, count}};
    for (int64_t i = 0; i < copy.rows && from.samples < count; i++) {
        const sgm_view signal =
            sgm_view_part(job->x, (sgm_range){rows.begin + i, rows.begin + i + 1},
                          (sgm_range){0, job->x->samples});
        for (int end = 0; end < 2; end++) {
            const sgm_view to = sgm_view_part(&copy, (sgm_range){i, i + 1}, ends[end]);
            sgm_read_with_edges(&signal, job->fir->reach.edge, first + ends[end].begin, &to);
        }
    }
    return copy;
}

static void filter_group(const filtering *job, sgm_range rows, sgm_range outputs,
                         const room *scratch)
{
    const sgm_view x = fetch(job, rows, outputs, scratch);
    const sgm_view y = sgm_view_part(job->y, rows, outputs);
    const sgm_view results =
        job->interleaved ? view_in(job, scratch->outputs, y.rows, y.samples) : y;
    for (int64_t row = 0; row < y.rows; row++) {
        const sgm_fir_run span = {
            .x = sgm_view_at(&x, row, 0),
            .weights = job->weights,
            .y = sgm_view_at(&results, row, 0),
            .outputs = y.samples,
            .taps = job->fir->tap_count,
            .streaming = job->streaming && !job->interleaved,
        };
        filter_span(job, &span, scratch);
    }
    if (job->interleaved)
        sgm_copy_in_vectors(job->isa, &results, &y, job->streaming);
}

static int64_t rows_bytes(const filtering *job)
{
    return (job->group + 2) * job->row_bytes;
}

static void filter_tile(void *context, sgm_range rows, sgm_range outputs, void *memory)
{
    const filtering *job = context;
    char *tamed = memory;
    char *outputs_row = tamed + job->row_bytes;
    const room scratch = {
        outputs_row + job->row_bytes, outputs_row, tamed, {tamed + rows_bytes(job), job->pool}};
    const int64_t span = 2 * job->own->block;
    const int64_t spans = sgm_divide_up(sgm_range_size(outputs), span);
    const int64_t groups = sgm_divide_up(sgm_range_size(rows), job->group);
    /* In the order of memory. */
    for (int64_t i = 0; i < spans * groups; i++) {
        const int64_t row = rows.begin + (job->interleaved ? i % groups : i / spans) * job->group;
        const int64_t t = outputs.begin + (job->interleaved ? i / groups : i % spans) * span;
        filter_group(job, (sgm_range){row, sgm_min(row + job->group, rows.end)},
                     (sgm_range){t, sgm_min(t + span, outputs.end)}, &scratch);
    }
    if (job->streaming)
        job->own->grid.blocks->finish();
}

/* A call that is much shorter than the planned one may not be worth a transform. */
static bool is_better_direct(const sgm_solver *solver, int64_t outputs)
{
    const convolver *own = solver->state;
    return outputs < solver->problem->shape.operands[1].samples &&
           sgm_fir_direct_cost(solver, outputs) < own->span_cost;
}

static filtering job_for(const sgm_solver *solver, const sgm_piece *piece)
{
    const sgm_fir *fir = solver->problem->parameters;
    const convolver *own = solver->state;
    const sgm_view *y = &piece->operands[1];
    filtering job = {
        .own = own,
        .extremes = sgm_extreme_kernels_for(solver->device->index, y->type),
        .fir = fir,
        .x = &piece->operands[0],
        .y = y,
        .weights = solver->tables[0].host,
        .isa = solver->device->index,
        .first_input = sgm_fir_first_input(fir, piece),
        .size = sgm_view_sample_bytes(y),
        .interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED,
        .streaming = sgm_view_bytes(y) > SGM_STREAMING_BYTES,
    };
    /* An odd number of lines keeps a group's rows in different sets of the cache. */
    const int64_t inputs = 2 * own->block + fir->tap_count;
    job.row_bytes = (sgm_divide_up(inputs * job.size, SGM_ALIGNMENT) | 1) * SGM_ALIGNMENT;
    const int64_t most = job.interleaved ? sgm_clamp(y->rows, 1, GROUP_CHANNELS) : 1;
    job.group = sgm_clamp(GROUP_BYTES / job.row_bytes, 1, most);
    return job;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const convolver *own = solver->state;
    const sgm_view *y = &piece->operands[1];
    filtering job = job_for(solver, piece);

    /* Enough for either way, so that a warm stream never allocates. */
    const int64_t own_bytes = rows_bytes(&job) + sgm_grid_workspace_bytes(&own->grid, 1);
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK,
                              sgm_max(own_bytes, sgm_fir_direct_scratch(solver)), &scratch));
    if (is_better_direct(solver, y->samples))
        return sgm_fir_run_direct(solver, queue, piece);

    const int64_t span = 2 * own->block;
    const sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .layout = solver->problem->layouts[0],
        .grain = span,
        .cost = 4 * own->span_cost / (double)sgm_min(span, y->samples),
        .scratch_bytes = rows_bytes(&job),
    };
    return sgm_grid_for_tiles(&own->grid, queue, tiling, filter_tile, &job, &job.pool);
}

static void free_convolver(void *state)
{
    convolver *own = state;
    sgm_grid_release(&own->grid);
    free(own);
}

/* With this taken out of the taps, their spectrum's magnitudes have a mean of 1/4 or less. The way
 * back then cannot overflow unless a bin has. */
static double gain_of(const sgm_fir *fir, sgm_type type)
{
    double largest = type == SGM_F32 ? FLT_MIN : DBL_MIN;
    for (int64_t k = 0; k < fir->tap_count; k++)
        largest = fmax(largest, fabs(fir->weights[k]));
    const int exponent = ilogb(largest) + sgm_log2_up(fir->tap_count) / 2 + 4;
    return ldexp(1, (int)sgm_min(exponent, (type == SGM_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 1));
}

/* Output t is the sum of weights[k] x[t + k], so weight k goes k places before 0. */
static sgm_status set_filter(convolver *own, const sgm_fir *fir, int64_t length)
{
    const sgm_type type = own->grid.precision;
    own->gain = gain_of(fir, type);
    char *taps = sgm_allocate(length, sgm_type_size(type));
    if (!taps)
        return SGM_ERROR_MEMORY;
    for (int64_t k = 0; k < fir->tap_count; k++)
        sgm_set_real(taps, type, k > 0 ? length - k : 0,
                     fir->weights[k] / own->gain / (double)length);
    const sgm_status status =
        sgm_grid_set_filter(&own->grid, &(sgm_port){.parts = {{taps, length, 0}}});
    free(taps);
    return status;
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_type type = solver->problem->shape.operands[0].type;
    convolver *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    solver->state = own;
    solver->free_state = free_convolver;
    const int64_t length = best_length(solver);
    own->block = block_of(length, fir->tap_count);
    own->span_cost = span_cost(solver, length);
    SGM_TRY(sgm_grid_init(&own->grid, length, solver->device->index, type));
    SGM_TRY(set_filter(own, fir, length));
    return sgm_solver_set_table(solver, 0, type, fir->weights, fir->tap_count, 0);
}

static double estimate(const sgm_solver *solver)
{
    return channel_cost(solver, best_length(solver));
}

const sgm_candidate sgm_fir_cpu_fft = {"fft", 0, NULL, estimate, prepare, run};
