/* The CPU's candidate for counting. */
#include "ops/statistics/cpu.h"

#include <string.h>

#define COST_A_BYTE 4

/* A part of a row has counts of its own, which only this many values for each repay. */
#define VALUES_A_COUNT 4

typedef struct tally_job {
    sgm_batches batches;
    const sgm_tally *tally;
    const char *thresholds;
    int64_t first_row, parts;
    sgm_view counts;
    int64_t first_counted; /* the piece's row that the counts begin with */
} tally_job;

static void count_digits(const tally_job *job, int64_t channel, const void *stretch, int64_t count,
                         int64_t *counts)
{
    const sgm_digit_pass *pass = &job->tally->pass;
    const sgm_measure measure = {pass->kind != SGM_QUANTILES,
                                 pass->kind == SGM_MAD ? pass->centres[channel] : 0};
    for (int64_t i = 0; i < sgm_searches_counted(pass->digit, pass->shares); i++)
        job->batches.kernels->count_digits(stretch, count, measure, pass->digit,
                                           &pass->searches[channel * pass->shares + i],
                                           counts + i * sgm_digit_counts(pass->digit));
}

static void count_stretch(void *context, int64_t row, const void *stretch, int64_t count)
{
    const tally_job *job = context;
    const int64_t bins = job->tally->bins;
    const int64_t channel = job->first_row + row;
    int64_t *counts = sgm_view_at(&job->counts, row - job->first_counted, 0);
    if (bins == 0) {
        count_digits(job, channel, stretch, count, counts);
        return;
    }
    const int64_t range_bytes = (bins + 1) * sgm_view_sample_bytes(&job->batches.x);
    job->batches.kernels->count_bins(
        stretch, count, job->thresholds + (job->tally->has_ranges ? channel * range_bytes : 0),
        bins, counts);
}

/* Other threads have other parts of these rows. */
static void count_apart(const tally_job *job, sgm_range rows, sgm_range samples, char *scratch)
{
    tally_job own = *job;
    own.counts.rows = sgm_range_size(rows);
    own.counts = sgm_view_packed(&own.counts, SGM_PLANAR, scratch + job->batches.scratch_bytes);
    own.first_counted = rows.begin;
    memset(own.counts.data, 0, (size_t)sgm_view_bytes(&own.counts));
    sgm_visit_stretches(&job->batches, rows, samples, scratch, count_stretch, &own);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const int64_t *found = sgm_view_at(&own.counts, row - rows.begin, 0);
        int64_t *totals = sgm_view_at(&job->counts, row, 0);
        for (int i = 0; i < job->counts.width; i++)
            if (found[i] != 0)
                __atomic_fetch_add(&totals[i], found[i], __ATOMIC_RELAXED);
    }
}

static void run_tile(void *context, sgm_range batches, sgm_range parts, void *scratch)
{
    const tally_job *job = context;
    const sgm_range samples = sgm_part_samples(&job->batches, job->parts, parts);
    for (int64_t batch = batches.begin; batch < batches.end; batch++) {
        const sgm_range rows = sgm_batch_rows(&job->batches, batch);
        if (sgm_range_size(parts) < job->parts)
            count_apart(job, rows, samples, scratch);
        else
            sgm_visit_stretches(&job->batches, rows, samples, scratch, count_stretch, context);
    }
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    tally_job job = {
        .batches = sgm_batches_of(solver, piece),
        .tally = solver->problem->parameters,
        .thresholds = solver->tables[0].host,
        .first_row = piece->first_row,
        .counts = piece->operands[1],
    };
    const int64_t row_bytes = sgm_view_sample_bytes(&job.counts);
    for (int64_t row = 0; !sgm_tally_adds(job.tally, piece) && row < job.counts.rows; row++)
        memset(sgm_view_at(&job.counts, row, 0), 0, (size_t)row_bytes);
    job.parts = sgm_parts_for_threads(&job.batches, queue,
                                      SGM_STRETCH + (int64_t)VALUES_A_COUNT * job.counts.width);
    sgm_tiling tiling = sgm_batch_tiling(&job.batches, job.parts, COST_A_BYTE);
    if (job.parts > 1)
        tiling.scratch_bytes += job.batches.rows * row_bytes;
    return sgm_for_tiles(queue, &tiling, run_tile, &job);
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_tally *tally = solver->problem->parameters;
    return tally->bins > 0 ? sgm_prepare_thresholds(solver) : SGM_OK;
}

const sgm_candidate *const sgm_tally_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .prepare = prepare, .run = run},
    NULL,
};
