/* The conversion candidate of the CPU. */
#include "ops/convert/cpu.h"

#include "device/tiles.h"

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_problem *problem = solver->problem;
    const sgm_conversion *conversion = problem->parameters;
    const int64_t size = (int64_t)sgm_type_size(conversion->precision);
    const char *gains = (const char *)solver->tables[0].host + piece->first_row * size;
    sgm_convert_job job = {
        .x = piece->operands[0],
        .y = piece->operands[1],
        .from = problem->layouts[0],
        .to = problem->layouts[1],
        .gains = gains,
        .offsets = gains + conversion->channels * size,
        .counts = piece->counts,
    };
    const sgm_tiling tiling = {
        .rows = job.y.rows,
        .samples = job.y.samples,
        .layout = job.from == SGM_PLANAR ? job.to : job.from,
        .grain = 128,
        .cost = (double)(sgm_view_sample_bytes(&job.x) + sgm_view_sample_bytes(&job.y)),
        .scratch_bytes = SGM_CONVERT_SCRATCH_BYTES,
    };
    return sgm_for_tiles(
        queue, &tiling,
        sgm_convert_kernels_for(solver->device->index, conversion->precision)->convert, &job);
}

const sgm_candidate *const sgm_convert_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .prepare = sgm_convert_prepare, .run = run},
    NULL,
};
