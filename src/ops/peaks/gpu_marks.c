/* Marks on a GPU, and their way to the finder. */
#include "base/error.h"
#include "device/tiles.h"
#include "ops/peaks/gpu.h"

#define WORD ((int64_t)sizeof(uint32_t))

/* What sgm_for_tiles() counts a mark as. */
#define COST_A_MARK 100

sgm_status sgm_bind_scratch(sgm_queue *queue, int slot, int64_t size, sgm_binding *binding)
{
    sgm_buffer *buffer = NULL;
    SGM_TRY(sgm_queue_scratch(queue, slot, size, &buffer));
    *binding = sgm_bind_buffer(buffer);
    return SGM_OK;
}

sgm_status sgm_fetch_scratch(sgm_queue *queue, int slot, int64_t size, void **data)
{
    SGM_TRY(sgm_queue_pinned(queue, slot, size, data));
    return size > 0 ? sgm_queue_download(queue, queue->scratch[slot], *data, size) : SGM_OK;
}

sgm_status sgm_sum_counts(sgm_queue *queue, int64_t groups, int64_t most, int64_t *total)
{
    const sgm_kernel kernel =
        sgm_search_kernel("peaks_starts", sgm_peaks_starts_kernel, SGM_F32, SGM_RANK_BYTES);
    const uint32_t args[] = {(uint32_t)groups, (uint32_t)most + 1};
    sgm_launch launch = {.groups = 1, .args = args, .args_size = sizeof args};
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_COUNTS, 0, &launch.bindings[0]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_STARTS, groups * WORD, &launch.bindings[1]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_TALLY, WORD, &launch.bindings[2]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, &launch));
    void *word = NULL;
    SGM_TRY(sgm_fetch_scratch(queue, SGM_SLOT_TALLY, WORD, &word));
    SGM_TRY(sgm_queue_wait(queue));
    *total = *(const uint32_t *)word;
    return SGM_OK;
}

sgm_status sgm_marks_make(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples,
                          sgm_marks *marks)
{
    sgm_queue *queue = finder->queue;
    *marks = (sgm_marks){.queue = queue, .precision = piece->x.type};
    sgm_tile_args *args = &marks->args;
    args->x = sgm_bind_view(&piece->x, &marks->x);
    args->begin = (uint32_t)samples.begin;
    args->end = (uint32_t)samples.end;
    args->channel = (uint32_t)piece->channel;
    const int64_t pack = SGM_BUFFER_GRAIN / sgm_view_sample_bytes(&piece->x);
    const bool aligned = ((args->x.offset + args->begin) | args->x.row_stride) % pack == 0;
    args->tiles_a_row =
        (uint32_t)sgm_divide_up(sgm_range_size(samples) + (aligned ? 0 : pack - 1), SGM_MARK_TILE);
    marks->tiles = piece->x.rows * args->tiles_a_row;

    const sgm_kernel kernel =
        sgm_search_kernel("peaks_mark", sgm_peaks_mark_kernel, marks->precision, SGM_RANK_BYTES);
    sgm_launch launch = {
        .groups = marks->tiles,
        .bindings = {marks->x, marks->x, sgm_bind_buffer(finder->solver->tables[0].buffer)},
        .args = args,
        .args_size = sizeof *args,
    };
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_BITS, marks->tiles * SGM_MARK_TILE / 8,
                             &launch.bindings[3]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_COUNTS, marks->tiles * WORD, &launch.bindings[4]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, &launch));
    return sgm_sum_counts(queue, marks->tiles, INT32_MAX, &marks->count);
}

sgm_status sgm_marks_gather(sgm_marks *marks, int64_t first, int64_t count)
{
    sgm_queue *queue = marks->queue;
    marks->args.first_mark = (uint32_t)first;
    marks->args.mark_count = (uint32_t)count;
    const sgm_kernel kernel = sgm_search_kernel("peaks_gather", sgm_peaks_gather_kernel,
                                                marks->precision, SGM_RANK_BYTES);
    sgm_launch launch = {marks->tiles, {marks->x}, &marks->args, sizeof marks->args};
    const int64_t size = (int64_t)sgm_type_size(marks->precision);
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_BITS, 0, &launch.bindings[1]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_STARTS, 0, &launch.bindings[2]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_PLACES, count * 2 * WORD, &launch.bindings[3]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_VALUES, count * 3 * size, &launch.bindings[4]));
    return sgm_kernel_launch(queue, &kernel, &launch);
}

typedef struct delivery {
    sgm_finder *finder;
    const sgm_stretch *piece;
    void *places, *values;
    int64_t count;
} delivery;

static int64_t marks_before_row(const delivery *job, int64_t row)
{
    const uint32_t *places = job->places;
    int64_t low = 0;
    for (int64_t high = job->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (places[2 * middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_rows(void *context, sgm_range rows, sgm_range unused, void *scratch)
{
    (void)unused, (void)scratch;
    const delivery *job = context;
    const sgm_stretch *piece = job->piece;
    const uint32_t *places = job->places;
    const int64_t end = marks_before_row(job, rows.end);
    for (int64_t i = marks_before_row(job, rows.begin); i < end; i++)
        sgm_finder_note(job->finder, piece->channel + places[2 * i],
                        piece->position + places[2 * i + 1],
                        sgm_real_at(job->values, piece->x.type, 3 * i),
                        sgm_real_at(job->values, piece->x.type, 3 * i + 1),
                        sgm_real_at(job->values, piece->x.type, 3 * i + 2));
}

sgm_status sgm_mark_on_gpu(sgm_finder *finder, const sgm_stretch *piece, sgm_range samples)
{
    sgm_queue *queue = finder->queue;
    sgm_marks marks;
    SGM_TRY(sgm_marks_make(finder, piece, samples, &marks));
    const int64_t room = sgm_mark_room(queue->device);
    for (int64_t first = 0; first < marks.count; first += room) {
        delivery job = {finder, piece, .count = sgm_min(room, marks.count - first)};
        SGM_TRY(sgm_marks_gather(&marks, first, job.count));
        SGM_TRY(sgm_fetch_scratch(queue, SGM_SLOT_PLACES, job.count * 2 * WORD, &job.places));
        SGM_TRY(sgm_fetch_scratch(queue, SGM_SLOT_VALUES,
                                  job.count * 3 * sgm_view_sample_bytes(&piece->x), &job.values));
        SGM_TRY(sgm_queue_wait(queue));
        const sgm_tiling tiling = {
            .rows = piece->x.rows,
            .samples = 1,
            .cost = COST_A_MARK * (double)job.count / (double)piece->x.rows,
        };
        SGM_TRY(sgm_for_tiles(queue, &tiling, note_rows, &job));
    }
    return SGM_OK;
}
