#include "ops/peaks/cpu.h"

#include "base/error.h"
#include "device/tiles.h"

/* What sgm_for_tiles() counts a typical leg as. */
#define COST_A_LEG 500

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

sgm_status sgm_walk_on_cpu(sgm_finder *finder, const sgm_view *piece, sgm_leg *legs, int64_t count)
{
    const sgm_search_kernels *kernels =
        sgm_search_kernels_for(finder->solver->device->index, piece->type);
    const int64_t size = sgm_view_sample_bytes(piece);
    const int64_t blocks = piece->samples / SGM_WALK_BLOCK;
    sgm_buffer *scratch = NULL;
    SGM_TRY(
        sgm_queue_scratch(finder->queue, SGM_SLOT_BITS, piece->rows * blocks * 2 * size, &scratch));
    sgm_walking job = {piece, scratch->handle, blocks, legs};
    const sgm_tiling summing = {
        .rows = piece->rows, .samples = blocks, .cost = (double)(SGM_WALK_BLOCK * size)};
    SGM_TRY(sgm_for_tiles(finder->queue, &summing, kernels->sum_up, &job));
    const sgm_tiling walking = {.rows = count, .samples = 1, .cost = COST_A_LEG};
    return sgm_for_tiles(finder->queue, &walking, kernels->walk, &job);
}
