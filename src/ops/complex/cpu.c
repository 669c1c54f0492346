/* The complex arithmetic of the CPU. */
#include "ops/complex/cpu.h"

#include "device/tiles.h"

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    sgm_complex_work work = sgm_complex_work_of(solver->problem, piece);
    const sgm_view *y = &work.views[SGM_Y][0];
    const sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .grain = 64,
        .cost = 5.0 * (double)sgm_type_size(sgm_real_type(y->type)),
    };
    return sgm_for_tiles(queue, &tiling,
                         sgm_complex_kernels_for(solver->device->index, y->type)->apply, &work);
}

const sgm_candidate *const sgm_complex_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .run = run},
    NULL,
};
