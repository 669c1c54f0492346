#include "ops/peaks/cpu.h"

#include "base/error.h"
#include "base/memory.h"
#include "device/tiles.h"

/* What sgm_for_tiles() counts the walks of a typical peak as. */
#define COST_A_PEAK 500

sgm_status sgm_mark_on_cpu(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples)
{
    const sgm_view *x = &piece->x;
    const sgm_search_kernels *kernels =
        sgm_search_kernels_for(finder->solver->device->index, x->type);
    const int64_t words = sgm_divide_up(sgm_range_size(samples), SGM_MARK_WORD);
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(finder->queue, SGM_SLOT_BITS,
                              x->rows * words * (int64_t)sizeof(uint64_t), &scratch));
    sgm_marking job = {finder, piece, samples, scratch->handle, words};
    const sgm_tiling marking = {
        .rows = x->rows,
        .samples = words,
        .cost = (double)(SGM_MARK_WORD * sgm_view_sample_bytes(x)),
    };
    SGM_TRY(sgm_for_tiles(finder->queue, &marking, kernels->mark, &job));
    const sgm_tiling noting = {.rows = x->rows, .samples = 1, .cost = (double)x->samples};
    return sgm_for_tiles(finder->queue, &noting, kernels->note, &job);
}

static bool are_same_samples(const sgm_stretch *a, const sgm_stretch *b)
{
    return a->channel == b->channel && a->position == b->position && a->x.rows == b->x.rows &&
           a->x.samples == b->x.samples;
}

/* A channel whose peaks are measured in several steps is summed up only once. */
static sgm_status sum_up(sgm_finder *finder, const sgm_measure_kernels *kernels, sgm_measuring *job)
{
    const sgm_view *x = &job->piece->x;
    if (job->blocks_a_row == 0 || (finder->ranges && are_same_samples(job->piece, &finder->summed)))
        return SGM_OK;
    const int64_t size = sgm_view_sample_bytes(x);
    free(finder->ranges);
    finder->ranges = sgm_allocate_samples(2 * x->rows * job->blocks_a_row, (size_t)size);
    if (!finder->ranges)
        return SGM_ERROR_MEMORY;
    finder->summed = *job->piece;
    const sgm_tiling tiling = {
        .rows = x->rows, .samples = job->blocks_a_row, .cost = (double)(SGM_WALK_BLOCK * size)};
    return sgm_for_tiles(finder->queue, &tiling, kernels->sum_up, job);
}

static sgm_status measure_rows(sgm_finder *finder, const sgm_stretch *stretch, sgm_range rows)
{
    sgm_track *tracks = finder->tracks + stretch->channel;
    sgm_tiling tiling = {.rows = sgm_range_size(rows), .cost = COST_A_PEAK};
    for (int64_t i = rows.begin; i < rows.end; i++)
        tiling.samples = sgm_max(tiling.samples, tracks[i].list.count - tracks[i].measured);
    if (tiling.samples == 0)
        return SGM_OK;
    const sgm_measure_kernels *kernels =
        sgm_measure_kernels_for(finder->solver->device->index, stretch->x.type);
    sgm_stretch piece;
    SGM_TRY(sgm_cut_piece(finder, stretch, rows, (sgm_range){0, stretch->x.samples}, &piece));
    sgm_measuring job = {finder, &piece, piece.x.samples / SGM_WALK_BLOCK};
    SGM_TRY(sum_up(finder, kernels, &job));
    SGM_TRY(sgm_for_tiles(finder->queue, &tiling, kernels->measure, &job));
    for (int64_t i = rows.begin; i < rows.end; i++)
        tracks[i].measured = tracks[i].list.count;
    return SGM_OK;
}

sgm_status sgm_measure_on_cpu(sgm_finder *finder, const sgm_stretch *stretch)
{
    const sgm_view *x = &stretch->x;
    const int64_t rows = sgm_piece_size_for(finder, x, x->samples).rows;
    for (int64_t row = 0; row < x->rows; row += rows)
        SGM_TRY(measure_rows(finder, stretch, (sgm_range){row, sgm_min(row + rows, x->rows)}));
    return SGM_OK;
}
