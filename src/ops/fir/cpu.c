/* The CPU's FIR in the direct form. The middle of a signal is filtered where it lies; its ends, and
 * everything if the filter is very long, go through a padded copy. */
#include "ops/fir/cpu.h"

#include "base/memory.h"
#include "device/tiles.h"
#include "simd/copy.h"

#include <string.h>

/* A padded copy has at most this many channels, and about this many outputs in all. */
#define PADDED_CHANNELS 64
#define PADDED_OUTPUTS 16384

/* At least least_outputs() for any number of channels. */
#define PADDED_LEAST_INSTANTS 256

/* Copying a middle of fewer values is cheaper than filtering it apart from its ends. */
#define SHORT_MIDDLE 1024

/* Interleaved channels with taps of their own are turned into planar tiles of this size. The pitch
 * has room for a modest reach. */
#define TURNED_CHANNELS 32
#define TURNED_INSTANTS 1024
#define TURNED_PITCH (TURNED_INSTANTS + 272)
#define TURNED_ROOM ((int64_t)TURNED_CHANNELS * TURNED_PITCH)

/* Cycles for a tap and a vector of outputs, for each sample of a padded copy, and for a row. */
#define TAP_COST 0.6
#define PADDING_COST 1.0
#define ROW_COST 900.0

enum {
    BLOCKED,
    DIRECT,
};

typedef struct filtering {
    const sgm_fir_kernels *kernels;
    const sgm_fir *fir;
    const sgm_view *x, *y;
    const char *weights;
    int64_t taps, first_input, first_row;
    int isa;
    bool interleaved, blocked, streaming;
} filtering;

/* A thread's scratch. */
typedef struct padding {
    double *turned, *totals;
    void *outputs, *inputs;
} padding;

static int64_t turned_room(const sgm_fir *fir)
{
    return fir->records > 0 ? 2 * TURNED_ROOM : 0;
}

int64_t sgm_fir_direct_scratch(const sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const int64_t channels = solver->problem->layouts[0] == SGM_INTERLEAVED ? PADDED_CHANNELS : 1;
    const int64_t overhang = (sgm_min(fir->tap_count, SGM_FIR_BLOCK_TAPS) - 1) * channels;
    const int64_t room = turned_room(fir) + 3 * (int64_t)PADDED_OUTPUTS + overhang;
    return sgm_round_up(room * (int64_t)sizeof(double), SGM_ALIGNMENT);
}

static sgm_view interleaved_view(sgm_type type, int64_t channels, int64_t samples, void *data)
{
    const sgm_view shape = {.type = type, .width = 1, .rows = channels, .samples = samples};
    return sgm_view_packed(&shape, SGM_INTERLEAVED, data);
}

/* Leaves in `pad->outputs` what a block of the taps gives for some outputs. */
static void filter_padded(const filtering *job, const sgm_view *x, sgm_range outputs,
                          sgm_range taps, const padding *pad)
{
    sgm_fir_run run = {
        .x = pad->inputs,
        .weights = job->weights + taps.begin * (int64_t)sgm_type_size(x->type),
        .y = pad->outputs,
        .x_stride = x->rows,
        .y_stride = x->rows,
        .channels = x->rows,
        .taps = sgm_range_size(taps),
        .blocked = job->blocked,
    };
    run.outputs = sgm_max(sgm_range_size(outputs), job->kernels->least_outputs(&run));
    const sgm_view padded =
        interleaved_view(x->type, x->rows, run.outputs + run.taps - 1, pad->inputs);
    sgm_read_with_edges(x, job->fir->reach.edge, job->first_input + outputs.begin + taps.begin,
                        &padded);
    job->kernels->filter(&run);
}

static bool sees_only_zeros(const filtering *job, sgm_range outputs, sgm_range taps)
{
    return job->fir->reach.edge == SGM_EDGE_ZEROS &&
           (job->first_input + outputs.end + taps.end <= 1 ||
            job->first_input + outputs.begin + taps.begin >= job->x->samples);
}

static void sum_tap_blocks(const filtering *job, const sgm_view *x, sgm_range outputs,
                           const padding *pad)
{
    const int64_t count = x->rows * sgm_range_size(outputs);
    const bool single = x->type == SGM_F32;
    memset(pad->totals, 0, (size_t)count * sizeof(double));
    for (int64_t k = 0; k < job->taps; k += SGM_FIR_BLOCK_TAPS) {
        const sgm_range taps = {k, sgm_min(k + SGM_FIR_BLOCK_TAPS, job->taps)};
        if (sees_only_zeros(job, outputs, taps))
            continue;
        filter_padded(job, x, outputs, taps, pad);
        for (int64_t i = 0; i < count; i++)
            pad->totals[i] += single ? ((float *)pad->outputs)[i] : ((double *)pad->outputs)[i];
    }
    if (single)
        for (int64_t i = 0; i < count; i++)
            ((float *)pad->outputs)[i] = (float)pad->totals[i];
    else
        memcpy(pad->outputs, pad->totals, (size_t)count * sizeof(double));
}

static void filter_through_copies(const filtering *job, sgm_range rows, sgm_range outputs,
                                  const padding *pad)
{
    if (outputs.begin == outputs.end)
        return;
    for (int64_t row = rows.begin; row < rows.end; row += PADDED_CHANNELS) {
        const sgm_range some = {row, sgm_min(row + PADDED_CHANNELS, rows.end)};
        const sgm_view x = sgm_view_part(job->x, some, (sgm_range){0, job->x->samples});
        const int64_t instants =
            PADDED_OUTPUTS / x.rows / PADDED_LEAST_INSTANTS * PADDED_LEAST_INSTANTS;
        for (int64_t t = outputs.begin; t < outputs.end; t += instants) {
            const sgm_range part = {t, sgm_min(t + instants, outputs.end)};
            if (job->taps <= SGM_FIR_BLOCK_TAPS)
                filter_padded(job, &x, part, (sgm_range){0, job->taps}, pad);
            else
                sum_tap_blocks(job, &x, part, pad);
            const sgm_view y = sgm_view_part(job->y, some, part);
            const sgm_view results = interleaved_view(y.type, y.rows, y.samples, pad->outputs);
            sgm_view_copy(&results, &y);
        }
    }
}

/* The rows are interleaved, or there is one. */
static void filter_rows(const filtering *job, sgm_range rows, sgm_range outputs, const padding *pad)
{
    const int64_t taps = job->taps;
    sgm_fir_run run = {
        .weights = job->weights,
        .x_stride = job->interleaved ? job->x->sample_stride : 1,
        .y_stride = job->interleaved ? job->y->sample_stride : 1,
        .channels = sgm_range_size(rows),
        .taps = taps,
        .blocked = job->blocked,
        .streaming = job->streaming,
    };
    const sgm_range middle = {
        sgm_clamp(-job->first_input, outputs.begin, outputs.end),
        sgm_clamp(job->x->samples - job->first_input - taps + 1, outputs.begin, outputs.end),
    };
    run.outputs = sgm_range_size(middle);
    const int64_t least = job->kernels->least_outputs(&run);
    const bool has_ends = run.outputs < sgm_range_size(outputs);
    const bool is_short = has_ends && run.channels * run.outputs < SHORT_MIDDLE;
    if (taps > SGM_FIR_BLOCK_TAPS || least == 0 || run.outputs < least || is_short) {
        filter_through_copies(job, rows, outputs, pad);
        return;
    }
    run.x = sgm_view_at(job->x, rows.begin, job->first_input + middle.begin);
    run.y = sgm_view_at(job->y, rows.begin, middle.begin);
    filter_through_copies(job, rows, (sgm_range){outputs.begin, middle.begin}, pad);
    job->kernels->filter(&run);
    filter_through_copies(job, rows, (sgm_range){middle.end, outputs.end}, pad);
}

/* The job as it is for a channel that has a record. */
static filtering with_own_taps(const filtering *job, int64_t row)
{
    const sgm_fir *fir = job->fir;
    const int64_t record = (job->first_row + row) % fir->records * sgm_fir_record_size(fir);
    filtering own = *job;
    own.weights += (record + SGM_RECORD_WEIGHTS) * (int64_t)sgm_type_size(job->x->type);
    own.taps = (int64_t)fir->weights[record + SGM_RECORD_COUNT];
    own.first_input += (int64_t)fir->weights[record + SGM_RECORD_SKIP];
    return own;
}

static void filter_each_row(const filtering *job, sgm_range rows, sgm_range outputs,
                            const padding *pad)
{
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const filtering own = job->fir->records > 0 ? with_own_taps(job, row) : *job;
        filter_rows(&own, (sgm_range){row, row + 1}, outputs, pad);
    }
}

static sgm_view turned_view(const sgm_view *like, void *data)
{
    sgm_view view = sgm_view_packed(like, SGM_PLANAR, data);
    view.row_stride = TURNED_PITCH;
    return view;
}

/* A planar copy of the window stands for the whole signal. */
static void filter_turned(const filtering *job, sgm_range rows, sgm_range outputs,
                          const padding *pad)
{
    const int64_t shift = job->first_input + job->fir->reach.before;
    const sgm_range window = sgm_reach_window(
        &job->fir->reach, (sgm_range){outputs.begin + shift, outputs.end + shift}, job->x->samples);
    if (sgm_range_size(window) > TURNED_PITCH) {
        filter_each_row(job, rows, outputs, pad);
        return;
    }
    const sgm_view x = sgm_view_part(job->x, rows, window);
    const sgm_view y = sgm_view_part(job->y, rows, outputs);
    const sgm_view planar_x = turned_view(&x, pad->turned);
    const sgm_view planar_y = turned_view(&y, pad->turned + TURNED_ROOM);
    filtering planar = *job;
    planar.x = &planar_x;
    planar.y = &planar_y;
    planar.first_row += rows.begin;
    planar.first_input += outputs.begin - window.begin;
    planar.interleaved = planar.streaming = false;
    sgm_copy_in_vectors(job->isa, &x, &planar_x, false);
    filter_each_row(&planar, (sgm_range){0, y.rows}, (sgm_range){0, y.samples}, pad);
    sgm_copy_in_vectors(job->isa, &planar_y, &y, false);
}

static void filter_interleaved_records(const filtering *job, sgm_range rows, sgm_range outputs,
                                       const padding *pad)
{
    for (int64_t t = outputs.begin; t < outputs.end; t += TURNED_INSTANTS)
        for (int64_t row = rows.begin; row < rows.end; row += TURNED_CHANNELS)
            filter_turned(job, (sgm_range){row, sgm_min(row + TURNED_CHANNELS, rows.end)},
                          (sgm_range){t, sgm_min(t + TURNED_INSTANTS, outputs.end)}, pad);
}

static void filter_tile(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    const filtering *job = context;
    double *room = scratch;
    double *totals = room + turned_room(job->fir);
    const padding pad = {room, totals, totals + PADDED_OUTPUTS,
                         totals + 2 * (int64_t)PADDED_OUTPUTS};
    if (!job->interleaved)
        filter_each_row(job, rows, outputs, &pad);
    else if (job->fir->records > 0)
        filter_interleaved_records(job, rows, outputs, &pad);
    else
        filter_rows(job, rows, outputs, &pad);
}

sgm_status sgm_fir_run_direct(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_view *y = &piece->operands[1];
    filtering job = {
        .kernels = sgm_fir_kernels_for(solver->device->index, y->type),
        .fir = fir,
        .isa = solver->device->index,
        .x = &piece->operands[0],
        .y = y,
        .weights = solver->tables[0].host,
        .taps = fir->tap_count,
        .first_row = piece->first_row,
        .first_input = sgm_fir_first_input(fir, piece),
        .interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED,
        .blocked = solver->candidate->variant == BLOCKED,
        .streaming = sgm_view_bytes(y) > SGM_STREAMING_BYTES,
    };
    const sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .layout = solver->problem->layouts[0],
        .grain = PADDED_LEAST_INSTANTS,
        .cost = (double)sgm_view_sample_bytes(y) * (2 + (double)fir->tap_count / 16),
        .scratch_bytes = sgm_fir_direct_scratch(solver),
    };
    return sgm_for_tiles(queue, &tiling, filter_tile, &job);
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    return sgm_solver_set_table(solver, 0, solver->problem->shape.operands[0].type, fir->weights,
                                sgm_fir_table_size(fir), 0);
}

double sgm_fir_direct_cost(const sgm_solver *solver, int64_t outputs)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_view *x = &solver->problem->shape.operands[0];
    const int64_t lanes = sgm_fir_kernels_for(solver->device->index, x->type)->lanes;
    int64_t taps = fir->tap_count;
    if (fir->reach.edge == SGM_EDGE_ZEROS)
        taps = sgm_min(taps, sgm_max(x->samples, outputs) + outputs + SGM_FIR_BLOCK_TAPS);
    const int64_t vectors = sgm_divide_up(sgm_max(outputs, 1), lanes);
    return ROW_COST + (double)taps * (TAP_COST * (double)vectors + PADDING_COST);
}

static double estimate(const sgm_solver *solver)
{
    const double cost = sgm_fir_direct_cost(solver, solver->problem->shape.operands[1].samples);
    return solver->candidate->variant == BLOCKED ? cost : 2 * cost;
}

static const sgm_candidate direct = {"direct", DIRECT, NULL, estimate, prepare, sgm_fir_run_direct};
static const sgm_candidate blocked = {"blocked", BLOCKED, NULL,
                                      estimate,  prepare, sgm_fir_run_direct};

const sgm_candidate *const sgm_fir_cpu_candidates[] = {&direct, &blocked, &sgm_fir_cpu_fft, NULL};
const sgm_candidate *const sgm_delay_cpu_candidates[] = {&direct, &blocked, NULL};
