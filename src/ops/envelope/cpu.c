/* The envelope candidate of the CPU. */
#include "ops/envelope/cpu.h"

#include "device/tiles.h"

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    sgm_envelope_job job = {
        .x = piece->operands[0],
        .y = piece->operands[1],
        .columns = sgm_envelope_columns(solver->problem, piece),
        .accumulate = piece->accumulate,
    };
    const sgm_envelope_kernels *kernels =
        sgm_envelope_kernels_for(solver->device->index, job.y.type);
    const bool planar = solver->problem->layouts[0] == SGM_PLANAR;
    const sgm_tiling tiling = {
        .rows = job.y.rows,
        .samples = job.y.samples,
        .layout = solver->problem->layouts[0],
        .cost = (double)(sgm_view_bytes(&job.x) + sgm_view_bytes(&job.y)) /
                (double)(job.y.rows * job.y.samples),
        .scratch_bytes = planar ? 0 : SGM_ENVELOPE_SCRATCH_BYTES,
    };
    return sgm_for_tiles(queue, &tiling, planar ? kernels->planar : kernels->interleaved, &job);
}

const sgm_candidate *const sgm_envelope_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .run = run},
    NULL,
};
