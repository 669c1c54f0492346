/* Cutting an average into pieces whose operands and scratch fit: into groups of rows, and runs of
 * segments. A median that is too large to keep is also cut into bands of bins, and then the signal
 * is transformed once for each band. */
#include "base/error.h"
#include "ops/spectrum/average.h"
#include "plan/call.h"
#include "plan/driver.h"
#include "plan/split.h"

#include <math.h>

/* What lasts between runs may take this much, in staging pieces: 1 GiB on either kind of device. */
#define CPU_KEPT_PIECES 512
#define GPU_KEPT_PIECES 64

/* Interleaved rows stay together until runs are this short, where their overlap starts to count. */
#define SHORT_RUN 64

typedef struct cutter {
    const sgm_solver *solver;
    const sgm_spectrum *spectrum;
    int64_t wanted_bytes, kept_bytes;
    int64_t all;               /* segments */
    int64_t rows, bins, count; /* of a piece; `count` is a power of two */
} cutter;

static sgm_piece piece_at(const cutter *job, const sgm_piece *block, int64_t row, int64_t bin,
                          int64_t index)
{
    const sgm_segments *segments = &job->spectrum->segments;
    const int64_t last = sgm_min((index + 1) * job->count, job->all) - 1;
    const sgm_range rows = {row, sgm_min(row + job->rows, block->operands[0].rows)};
    const sgm_range inputs = {index * job->count * segments->hop,
                              last * segments->hop + segments->size};
    const sgm_range bins = {bin, sgm_min(bin + job->bins, segments->bins)};
    sgm_piece piece = sgm_piece_part(job->solver->problem, block, rows, inputs, bins);
    piece.output_position = bin;
    piece.accumulate = index > 0;
    piece.sizes[SGM_RUN_INDEX] = index;
    piece.sizes[SGM_RUN_SEGMENTS] = job->count;
    piece.sizes[SGM_ALL_SEGMENTS] = job->all;
    return piece;
}

/* How many times too large the parts of a piece are. */
typedef struct excesses {
    double by_run;   /* what a shorter run would shrink */
    double by_rows;  /* what only fewer rows would */
    double possible; /* for the device */
} excesses;

static excesses excesses_of(const cutter *job, const sgm_piece *block)
{
    const sgm_solver *solver = job->solver;
    const sgm_piece piece = piece_at(job, block, 0, 0, 0);
    const sgm_average_room room = sgm_average_room_for(solver, &piece);
    const double batch = (double)job->rows * (double)room.batch;
    const double kept = (double)job->rows * (double)room.kept;
    excesses found = {
        .by_run = batch / (double)sgm_spectrum_batch_bytes(solver->device),
        .by_rows = kept / (double)job->kept_bytes,
    };
    if (!sgm_device_is_cpu(solver->device))
        found.possible =
            fmax(batch, kept) / (double)(4 * sgm_binding_limit(solver->device, SGM_F32));
    for (int i = 0; i < sgm_operand_count(solver->problem); i++) {
        const sgm_excess own = sgm_operand_excess(solver, &piece, i, job->wanted_bytes);
        double *kind = i < solver->problem->inputs ? &found.by_run : &found.by_rows;
        *kind = fmax(*kind, own.wanted);
        found.possible = fmax(found.possible, own.possible);
    }
    return found;
}

/* Halves the rows or the run, if one of them is too large and can be halved. */
static bool shrink(cutter *job, excesses now)
{
    const bool keep_rows = job->solver->problem->layouts[0] == SGM_INTERLEAVED &&
                           job->count > SHORT_RUN && now.by_rows <= 1;
    if (job->rows > 1 && !keep_rows && fmax(now.by_run, now.by_rows) > 1) {
        job->rows = sgm_divide_up(job->rows, 2);
        return true;
    }
    if (job->count == 1 || now.by_run <= 1)
        return false;
    job->count /= 2;
    return true;
}

static sgm_status choose_sizes(cutter *job, const sgm_piece *block)
{
    const sgm_spectrum *spectrum = job->spectrum;
    const sgm_device *device = job->solver->device;
    job->all = sgm_segment_count(&spectrum->segments, block->operands[0].samples);
    job->rows = block->operands[0].rows;
    job->bins = spectrum->segments.bins;
    /* Sizes in bytes cannot overflow with runs up to this. */
    job->count = (int64_t)1 << sgm_min(sgm_log2_up(job->all), 28);
    if (spectrum->median) {
        const int64_t bytes =
            spectrum->parts * (int64_t)sgm_type_size(spectrum->work.recipes[0].precision);
        job->bins = sgm_clamp(job->kept_bytes / bytes / job->all, 1, job->bins);
    }
    excesses now = excesses_of(job, block);
    while (shrink(job, now))
        now = excesses_of(job, block);
    if (now.possible > 1)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "one channel of this %s needs more memory at once than a kernel on %s can "
                        "address; use a planar array, a shorter segment or another device",
                        job->solver->problem->operation->name, device->name);
    return SGM_OK;
}

static sgm_status run_block(const cutter *job, const sgm_piece *block, sgm_drive *drive)
{
    const int64_t runs = sgm_divide_up(job->all, job->count);
    for (int64_t row = 0; row < block->operands[0].rows; row += job->rows) {
        for (int64_t bin = 0; bin < job->spectrum->segments.bins; bin += job->bins) {
            for (int64_t index = 0; index < runs; index++) {
                const sgm_piece piece = piece_at(job, block, row, bin, index);
                SGM_TRY(sgm_drive_piece(drive, &piece, index == runs - 1, 1));
            }
        }
    }
    return SGM_OK;
}

static int64_t kept_bytes_on(const sgm_device *device)
{
    const int64_t piece = device->limits.staging_bytes;
    if (sgm_device_is_cpu(device))
        return CPU_KEPT_PIECES * piece;
    return sgm_min(GPU_KEPT_PIECES * piece, sgm_binding_limit(device, SGM_U8));
}

sgm_status sgm_average_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    if (blocks.count == 0)
        return SGM_OK;
    cutter job = {
        .solver = solver,
        .spectrum = solver->problem->parameters,
        .wanted_bytes = sgm_drive_wanted_bytes(drive),
        .kept_bytes = kept_bytes_on(solver->device),
    };
    SGM_TRY(choose_sizes(&job, &blocks.first));
    const int64_t averages = blocks.count * sgm_divide_up(blocks.first.operands[0].rows, job.rows) *
                             sgm_divide_up(job.spectrum->segments.bins, job.bins);
    SGM_TRY(sgm_drive_begin(drive, (double)averages * (double)sgm_divide_up(job.all, job.count),
                            averages > 1 && sgm_wants_lanes(solver, &blocks.first)));
    for (int64_t i = 0; i < blocks.count; i++) {
        const sgm_piece block = sgm_block_at(&blocks, i);
        SGM_TRY(run_block(&job, &block, drive));
    }
    return SGM_OK;
}
