/* The CPU's reference. A block of instants is copied to planar scratch, where its rows do not
 * compete for the same places in the cache, and each lane of a vector then takes one instant. */
#include "ops/reference/cpu.h"

#include "base/memory.h"
#include "device/tiles.h"
#include "simd/copy.h"

/* A block is to stay in the second cache. Longer rows are fetched faster. */
#define BLOCK_BYTES (384 * SGM_KIB)
#define MOST_ROW_BYTES (4 * SGM_KIB)

typedef struct referencing {
    const sgm_reference *reference;
    const sgm_view *x, *y;
    int isa;
    int64_t instants, pitch; /* of a block, and the bytes between its rows */
} referencing;

static sgm_view block_view(const referencing *job, int64_t samples, void *data)
{
    return (sgm_view){
        .type = job->x->type,
        .width = 1,
        .rows = job->x->rows,
        .samples = samples,
        .row_stride = job->pitch / sgm_view_sample_bytes(job->x),
        .sample_stride = 1,
        .data = data,
    };
}

/* Scratch holds the references, the block, its results if they are to be interleaved, and work. */
static int64_t work_offset(const referencing *job)
{
    return (1 + job->x->rows * (sgm_view_has_layout(job->y, SGM_PLANAR) ? 1 : 2)) * job->pitch;
}

static void reference_block(const referencing *job, sgm_range instants, char *scratch)
{
    const sgm_reference_kernels *kernels = sgm_reference_kernels_for(job->isa, job->x->type);
    const sgm_range rows = {0, job->x->rows};
    const sgm_view x = sgm_view_part(job->x, rows, instants);
    const sgm_view y = sgm_view_part(job->y, rows, instants);
    const bool planar = sgm_view_has_layout(job->y, SGM_PLANAR);
    const bool large = sgm_view_bytes(job->y) > SGM_STREAMING_BYTES;
    const bool has_next = instants.end < job->x->samples;
    const sgm_reference_run run = {
        .reference = job->reference,
        .x = block_view(job, x.samples, scratch + job->pitch),
        .y = planar ? y : block_view(job, x.samples, scratch + (1 + x.rows) * job->pitch),
        .references = scratch,
        .work = scratch + work_offset(job),
        .streaming = planar && large,
        .soon = sgm_view_at(job->x, 0, has_next ? instants.end : instants.begin),
        .soon_stride = sgm_view_has_layout(&x, SGM_PLANAR) ? x.row_stride : x.samples,
    };
    if (sgm_view_has_layout(&x, SGM_PLANAR))
        kernels->gather(&x, &run.x);
    else
        sgm_copy_in_vectors(job->isa, &x, &run.x, false);
    kernels->subtract(&run);
    if (!planar)
        sgm_copy_in_vectors(job->isa, &run.y, &y, false);
}

static void reference_tile(void *context, sgm_range rows, sgm_range instants, void *scratch)
{
    (void)rows;
    const referencing *job = context;
    for (int64_t t = instants.begin; t < instants.end; t += job->instants)
        reference_block(job, (sgm_range){t, sgm_min(t + job->instants, instants.end)}, scratch);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_reference *reference = solver->problem->parameters;
    const sgm_view *x = &piece->operands[0];
    const int64_t lines =
        sgm_clamp(BLOCK_BYTES / x->rows, SGM_ALIGNMENT, MOST_ROW_BYTES) / SGM_ALIGNMENT;
    referencing job = {
        .reference = reference,
        .x = x,
        .y = &piece->operands[1],
        .isa = solver->device->index,
        .instants = lines * SGM_ALIGNMENT / sgm_view_sample_bytes(x),
        .pitch = (lines | 1) * SGM_ALIGNMENT,
    };
    const sgm_tiling tiling = {
        .rows = 1,
        .samples = x->samples,
        .grain = job.instants,
        .cost = (double)x->rows * (2.0 * (double)sgm_view_sample_bytes(x) +
                                   sgm_reference_operations(reference, x->rows) / 4),
        .scratch_bytes = work_offset(&job) +
                         sgm_round_up(reference->most_members, SGM_REFERENCE_GRAIN) * SGM_ALIGNMENT,
    };
    return sgm_for_tiles(queue, &tiling, reference_tile, &job);
}

const sgm_candidate *const sgm_reference_cpu_candidates[] = {
    &(const sgm_candidate){.name = "lanes", .run = run},
    NULL,
};
