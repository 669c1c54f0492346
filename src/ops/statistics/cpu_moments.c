/* The CPU's candidate for moments. */
#include "base/error.h"
#include "ops/statistics/cpu.h"

#define LEAST_PART (16 * SGM_KIB)

typedef struct moments_job {
    sgm_batches batches;
    int64_t parts;
    sgm_moments *found; /* [parts, rows] */
} moments_job;

static void add_stretch(void *context, int64_t row, const void *stretch, int64_t count)
{
    const moments_job *part = context;
    sgm_moments_join(&part->found[row], part->batches.kernels->moments(stretch, count));
}

static void run_tile(void *context, sgm_range batches, sgm_range parts, void *scratch)
{
    const moments_job *job = context;
    moments_job own = *job;
    for (int64_t part = parts.begin; part < parts.end; part++) {
        const sgm_range samples =
            sgm_part_samples(&job->batches, job->parts, (sgm_range){part, part + 1});
        own.found = job->found + part * job->batches.x.rows;
        for (int64_t batch = batches.begin; batch < batches.end; batch++) {
            const sgm_range rows = sgm_batch_rows(&job->batches, batch);
            for (int64_t row = rows.begin; row < rows.end; row++)
                own.found[row] = (sgm_moments){0};
            sgm_visit_stretches(&job->batches, rows, samples, scratch, add_stretch, &own);
        }
    }
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *y = &piece->operands[1];
    moments_job job = {.batches = sgm_batches_of(solver, piece)};
    job.parts = sgm_parts_for_threads(&job.batches, queue, LEAST_PART);
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK,
                              job.parts * y->rows * (int64_t)sizeof *job.found, &scratch));
    job.found = scratch->handle;
    const sgm_tiling tiling = sgm_batch_tiling(&job.batches, job.parts, 1);
    SGM_TRY(sgm_for_tiles(queue, &tiling, run_tile, &job));

    for (int64_t row = 0; row < y->rows; row++) {
        void *fields = sgm_view_at(y, row, 0);
        sgm_moments all = piece->accumulate ? sgm_moments_load(fields, y->type) : (sgm_moments){0};
        for (int64_t part = 0; part < job.parts; part++)
            sgm_moments_join(&all, job.found[part * y->rows + row]);
        sgm_moments_store(sgm_moments_finish(all), y->type, fields);
    }
    return SGM_OK;
}

const sgm_candidate *const sgm_moments_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .run = run},
    NULL,
};
