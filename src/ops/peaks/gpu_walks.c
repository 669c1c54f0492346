/* Walks on a GPU. */
#include "base/error.h"
#include "ops/peaks/gpu.h"

#include <string.h>

#define WORD ((int64_t)sizeof(uint32_t))

/* Both kernels' arguments. */
typedef struct walk_args {
    sgm_kernel_view x;
    uint32_t blocks_a_row, count;
} walk_args;

static sgm_status send_legs(sgm_queue *queue, sgm_type precision, const sgm_leg *legs,
                            int64_t count, sgm_binding *bindings)
{
    const int64_t sizes[] = {count * 4 * WORD, count * (int64_t)sgm_type_size(precision)};
    const int slots[] = {SGM_SLOT_PLACES, SGM_SLOT_VALUES};
    void *pinned[2];
    for (int i = 0; i < 2; i++) {
        SGM_TRY(sgm_queue_pinned(queue, slots[i], sizes[i], &pinned[i]));
        SGM_TRY(sgm_bind_scratch(queue, slots[i], sizes[i], &bindings[i]));
    }
    for (int64_t i = 0; i < count; i++) {
        const uint32_t route[] = {legs[i].row, legs[i].from, legs[i].last, legs[i].flags};
        memcpy((uint32_t *)pinned[0] + 4 * i, route, sizeof route);
        if (precision == SGM_F32)
            ((float *)pinned[1])[i] = (float)legs[i].level;
        else
            ((double *)pinned[1])[i] = legs[i].level;
    }
    for (int i = 0; i < 2 && count > 0; i++)
        SGM_TRY(sgm_queue_upload(queue, pinned[i], bindings[i].buffer, sizes[i]));
    return SGM_OK;
}

/* The launch has the samples and the blocks already. */
static sgm_status walk_legs(sgm_queue *queue, sgm_type precision, sgm_launch *launch, sgm_leg *legs,
                            int64_t count)
{
    const int64_t place_bytes = count * 2 * WORD;
    const int64_t height_bytes = count * 3 * (int64_t)sgm_type_size(precision);
    const sgm_kernel kernel = sgm_search_kernel("peaks_walk", sgm_peaks_walk_kernel, precision, 0);
    launch->groups = sgm_search_groups(count);
    SGM_TRY(send_legs(queue, precision, legs, count, &launch->bindings[2]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_FOUND, place_bytes, &launch->bindings[4]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_MORE_FOUND, height_bytes, &launch->bindings[5]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, launch));
    void *places = NULL;
    void *heights = NULL;
    SGM_TRY(sgm_fetch_scratch(queue, SGM_SLOT_FOUND, place_bytes, &places));
    SGM_TRY(sgm_fetch_scratch(queue, SGM_SLOT_MORE_FOUND, height_bytes, &heights));
    SGM_TRY(sgm_queue_wait(queue));
    for (int64_t i = 0; i < count; i++) {
        legs[i].stop = ((const uint32_t *)places)[2 * i];
        legs[i].lowest_at = ((const uint32_t *)places)[2 * i + 1];
        legs[i].lowest = sgm_real_at(heights, precision, 3 * i);
        legs[i].height = sgm_real_at(heights, precision, 3 * i + 1);
        legs[i].previous = sgm_real_at(heights, precision, 3 * i + 2);
    }
    return SGM_OK;
}

sgm_status sgm_walk_on_gpu(sgm_finder *finder, const sgm_view *piece, sgm_leg *legs, int64_t count)
{
    sgm_queue *queue = finder->queue;
    const int64_t blocks = piece->rows * (piece->samples / SGM_WALK_BLOCK);
    walk_args args = {.blocks_a_row = (uint32_t)(piece->samples / SGM_WALK_BLOCK),
                      .count = (uint32_t)blocks};
    const sgm_kernel kernel =
        sgm_search_kernel("peaks_blocks", sgm_peaks_blocks_kernel, piece->type, 0);
    sgm_launch launch = {
        .groups = sgm_search_groups(blocks), .args = &args, .args_size = sizeof args};
    args.x = sgm_bind_view(piece, &launch.bindings[0]);
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_BITS, blocks * 2 * sgm_view_sample_bytes(piece),
                             &launch.bindings[1]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, &launch));
    int64_t done = 0;
    do {
        args.count = (uint32_t)sgm_min(count - done, sgm_mark_room(queue->device));
        SGM_TRY(walk_legs(queue, piece->type, &launch, legs + done, args.count));
        done += args.count;
    } while (done < count);
    return SGM_OK;
}
