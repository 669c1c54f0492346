/* The channel matrices of the CPU. Each lane of a vector takes one instant. */
#include "ops/spatial/cpu.h"

#include "base/memory.h"
#include "device/tiles.h"
#include "ops/reference/cpu.h"
#include "simd/copy.h"

/* A block that is copied is to stay in the second cache. Longer rows are fetched faster. */
#define BLOCK_BYTES (384 * SGM_KIB)
#define LEAST_ROW_BYTES 512
#define MOST_ROW_BYTES (2 * SGM_KIB)

/* With more uses of each channel than this, copying it first pays, unless all fit one block. */
#define MOST_DIRECT_USES 10

/* A dense weight's time against a sparse one's, and the rows that a product takes at once. */
#define DENSE_SHARE 0.3
#define DENSE_ROWS 8

enum {
    SPARSE,
    /* Copies a block of instants to scratch, where its rows do not compete for the same places in
     * the cache. Interleaved channels always go that way. */
    SPARSE_BLOCKS,
    DENSE,
};

typedef struct mixing {
    const sgm_solver *solver;
    const sgm_view *x, *y;
    bool copies;
    int64_t instants, pitch; /* of a block, and the bytes between its rows in scratch */
} mixing;

static sgm_view in_scratch(const mixing *job, const sgm_view *like, void *data)
{
    sgm_view view = sgm_view_packed(like, SGM_PLANAR, data);
    view.row_stride = job->pitch / sgm_view_sample_bytes(like);
    return view;
}

static void mix_block(const mixing *job, sgm_range rows, sgm_range instants, char *scratch)
{
    const sgm_solver *solver = job->solver;
    const int isa = solver->device->index;
    const uint32_t *table = solver->tables[SGM_TABLE_OF_PLACES].host;
    const sgm_view x = sgm_view_part(job->x, (sgm_range){0, job->x->rows}, instants);
    const sgm_view y = sgm_view_part(job->y, (sgm_range){0, job->y->rows}, instants);
    const bool planar = solver->problem->layouts[1] == SGM_PLANAR;
    const sgm_sparse_run run = {
        .starts = table,
        .channels = table + y.rows + 1,
        .values = solver->tables[SGM_TABLE_OF_VALUES].host,
        .x = job->copies ? in_scratch(job, &x, scratch) : x,
        .y = planar ? y : in_scratch(job, &y, scratch + x.rows * job->pitch),
        .streaming = planar && sgm_view_bytes(job->y) > SGM_STREAMING_BYTES,
    };
    if (job->copies && planar)
        sgm_reference_kernels_for(isa, x.type)->gather(&x, &run.x);
    else if (job->copies)
        sgm_copy_in_vectors(isa, &x, &run.x, false);
    sgm_sparse_kernels_for(isa, x.type)->multiply(&run, rows);
    if (!planar) {
        const sgm_view from = sgm_view_part(&run.y, rows, (sgm_range){0, y.samples});
        const sgm_view to = sgm_view_part(job->y, rows, instants);
        sgm_copy_in_vectors(isa, &from, &to, false);
    }
}

/* A NaN or an infinity in any channel of the core shows in each of the product's rows. */
static bool is_spoilt(const mixing *job, sgm_range instants)
{
    const sgm_weights *weights = job->solver->problem->parameters;
    const int64_t row = weights->core_rows.begin;
    const sgm_view first = sgm_view_part(job->y, (sgm_range){row, row + 1}, instants);
    return sgm_core_has_zeros(weights) &&
           !sgm_sparse_kernels_for(job->solver->device->index, first.type)->is_finite(&first);
}

static void mix_tile(void *context, sgm_range unused, sgm_range instants, void *scratch)
{
    (void)unused;
    const mixing *job = context;
    const sgm_range core = ((const sgm_weights *)job->solver->problem->parameters)->core_rows;
    for (int64_t t = instants.begin; t < instants.end; t += job->instants) {
        const sgm_range block = {t, sgm_min(t + job->instants, instants.end)};
        if (job->solver->candidate->variant != DENSE || is_spoilt(job, block)) {
            mix_block(job, (sgm_range){0, job->y->rows}, block, scratch);
            continue;
        }
        if (core.begin > 0)
            mix_block(job, (sgm_range){0, core.begin}, block, scratch);
        if (core.end < job->y->rows)
            mix_block(job, (sgm_range){core.end, job->y->rows}, block, scratch);
    }
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_weights *weights = solver->problem->parameters;
    const int variant = solver->candidate->variant;
    if (variant == DENSE)
        SGM_TRY(sgm_dense_multiply(solver, queue, piece));
    const bool planar = solver->problem->layouts[0] == SGM_PLANAR;
    const int64_t held = weights->channels + (planar ? 0 : weights->rows);
    const int64_t bytes = sgm_view_sample_bytes(&piece->operands[0]);
    const int64_t row_bytes = sgm_clamp(BLOCK_BYTES / held, LEAST_ROW_BYTES, MOST_ROW_BYTES) /
                              LEAST_ROW_BYTES * LEAST_ROW_BYTES;
    mixing job = {
        .solver = solver,
        .x = &piece->operands[0],
        .y = &piece->operands[1],
        .copies = variant == SPARSE_BLOCKS || !planar,
        .pitch = row_bytes + SGM_ALIGNMENT,
    };
    /* Rows that are used where they lie need only stay cached until their neighbours are done. */
    job.instants = (job.copies ? row_bytes : SGM_MOST_SPARSE_ROW_BYTES) / bytes;
    const sgm_tiling tiling = {
        .rows = 1,
        .samples = job.x->samples,
        .grain = row_bytes / bytes,
        .cost = (double)(bytes * (weights->rows + weights->channels)) + (double)weights->count / 4,
        .scratch_bytes = job.copies ? held * job.pitch : 0,
    };
    return sgm_for_tiles(queue, &tiling, mix_tile, &job);
}

static const char *declines_blocks(const sgm_solver *solver)
{
    return solver->problem->layouts[0] == SGM_PLANAR ? NULL
                                                     : "`sparse` copies interleaved channels";
}

static double estimate(const sgm_solver *solver)
{
    const sgm_weights *weights = solver->problem->parameters;
    const int variant = solver->candidate->variant;
    if (variant == DENSE)
        return sgm_dense_estimate(solver, DENSE_SHARE, DENSE_ROWS);
    const bool is_direct = weights->count <= MOST_DIRECT_USES * weights->channels ||
                           sgm_view_bytes(&solver->problem->shape.operands[0]) <= BLOCK_BYTES;
    const bool suits = (variant == SPARSE) == is_direct;
    return (double)(weights->count + 1) * (suits || declines_blocks(solver) ? 1 : 1.5);
}

const sgm_candidate *const sgm_channel_matrix_cpu_candidates[] = {
    &(const sgm_candidate){"sparse", SPARSE, NULL, estimate, sgm_sparse_prepare, run},
    &(const sgm_candidate){"sparse-blocks", SPARSE_BLOCKS, declines_blocks, estimate,
                           sgm_sparse_prepare, run},
    &(const sgm_candidate){"dense", DENSE, sgm_dense_declines, estimate, sgm_dense_prepare, run},
    NULL,
};
