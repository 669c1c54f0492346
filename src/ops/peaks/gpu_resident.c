/* Peaks by height and distance that never leave a GPU. Only two counts come down. */
#include "base/error.h"
#include "ops/peaks/gpu.h"

#define WORD ((int64_t)sizeof(uint32_t))

typedef struct space_args {
    uint32_t count, distance, too_many;
} space_args;

typedef struct table_args {
    uint32_t count, fields, channel, position_high, position_low;
} table_args;

const char *sgm_resident_declines(const sgm_solver *solver)
{
    const sgm_search *search = solver->problem->parameters;
    const sgm_peak_options *options = &search->options;
    if (search->bits || sgm_search_has(search, SGM_PEAK_PLATEAU_SIZE) ||
        sgm_is_bounded(options->plateau_size) || sgm_is_bounded(options->threshold) ||
        options->exclusion >= 0)
        return "it finds only peaks by height and distance, with their first four fields";
    return NULL;
}

/* Binds the marks, and then each one's rank and sample. */
static sgm_status bind_marks(sgm_queue *queue, int64_t count, sgm_launch *launch)
{
    launch->groups = sgm_search_groups(count);
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_PLACES, 0, &launch->bindings[0]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_VALUES, 0, &launch->bindings[1]));
    return sgm_bind_scratch(queue, SGM_SLOT_FOUND, count * 2 * WORD, &launch->bindings[2]);
}

/* `kept` is more than the marks if they are too crowded. */
static sgm_status space(const sgm_finder *finder, const sgm_marks *marks, int64_t *kept)
{
    sgm_queue *queue = finder->queue;
    const space_args args = {
        (uint32_t)marks->count,
        (uint32_t)sgm_min(finder->search->options.distance, SGM_MAX_BINDING_ELEMENTS),
        SGM_MOST_MARKS + 1,
    };
    const sgm_kernel kernel =
        sgm_search_kernel("peaks_space", sgm_peaks_space_kernel, marks->precision, SGM_RANK_BYTES);
    sgm_launch launch = {.args = &args, .args_size = sizeof args};
    SGM_TRY(bind_marks(queue, marks->count, &launch));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_COUNTS, launch.groups * WORD, &launch.bindings[3]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, &launch));
    return sgm_sum_counts(queue, launch.groups, SGM_MOST_MARKS, kept);
}

static sgm_status append(const sgm_stretch *piece, const sgm_marks *marks, int64_t kept,
                         sgm_event_table *table)
{
    sgm_queue *queue = marks->queue;
    const int64_t fields = table->array.size[1];
    const table_args args = {(uint32_t)marks->count, (uint32_t)fields, (uint32_t)piece->channel,
                             (uint32_t)(piece->position >> 32), (uint32_t)piece->position};
    const sgm_kernel kernel =
        sgm_search_kernel("peaks_table", sgm_peaks_table_kernel, marks->precision, 0);
    sgm_launch launch = {.args = &args, .args_size = sizeof args};
    SGM_TRY(bind_marks(queue, marks->count, &launch));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_STARTS, 0, &launch.bindings[3]));
    SGM_TRY(sgm_bind_scratch(queue, SGM_SLOT_MORE_FOUND, kept * fields * (int64_t)sizeof(double),
                             &launch.bindings[4]));
    SGM_TRY(sgm_kernel_launch(queue, &kernel, &launch));
    const sgm_array rows =
        sgm_in_buffer(sgm_planar(NULL, SGM_F64, kept, fields), launch.bindings[4].buffer);
    return sgm_event_table_append(table, queue, &rows);
}

static sgm_status find_in_piece(sgm_finder *finder, const sgm_stretch *piece,
                                sgm_event_table *table, bool *is_crowded)
{
    sgm_marks marks;
    SGM_TRY(sgm_marks_make(finder, piece, (sgm_range){0, piece->x.samples}, &marks));
    *is_crowded = marks.count > sgm_mark_room(finder->solver->device);
    if (*is_crowded)
        return SGM_OK;
    int64_t kept = 0;
    SGM_TRY(sgm_marks_gather(&marks, 0, marks.count));
    SGM_TRY(space(finder, &marks, &kept));
    *is_crowded = kept > marks.count;
    if (*is_crowded)
        return SGM_OK;
    SGM_TRY(append(piece, &marks, kept, table));
    return sgm_finder_report(finder, piece->x.rows * piece->x.samples);
}

sgm_status sgm_find_resident(sgm_finder *finder, const sgm_stretch *stretch, sgm_event_table *table,
                             bool *is_crowded)
{
    const sgm_view *x = &stretch->x;
    const sgm_piece_size size = sgm_piece_size_for(finder, x, x->samples);
    *is_crowded = size.samples != x->samples;
    for (int64_t row = 0; row < x->rows && !*is_crowded; row += size.rows) {
        sgm_stretch piece;
        SGM_TRY(sgm_cut_piece(finder, stretch, (sgm_range){row, sgm_min(row + size.rows, x->rows)},
                              (sgm_range){0, x->samples}, &piece));
        SGM_TRY(find_in_piece(finder, &piece, table, is_crowded));
    }
    return SGM_OK;
}
