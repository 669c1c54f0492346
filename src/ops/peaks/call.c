/* A call of a search: whole channels into a table. */
#include "base/memory.h"
#include "ops/peaks/given.h"
#include "ops/peaks/gpu.h"
#include "plan/driver.h"

/* The CPU takes a channel in steps that find about this much for each thread, which stays in its
 * cache until it is in the table. A step has at least so many samples, and grows by that factor. */
#define BYTES_A_STEP ((int64_t)96 * 1024)
#define LEAST_STEP 2048
#define MOST_GROWTH 16

enum {
    DECIDES_ON_HOST,
    DECIDES_ON_DEVICE,
};

sgm_status sgm_event_table_append(sgm_event_table *table, sgm_queue *queue, const sgm_array *rows)
{
    const int64_t first = table->count;
    table->count += rows->size[0];
    if (rows->size[0] == 0 || table->count > table->array.size[0])
        return SGM_OK;
    sgm_array from = *rows;
    sgm_array to = sgm_slice(table->array, 0, first, rows->size[0]);
    /* One long row is copied much faster than many short ones. */
    if (from.stride[0] == from.size[1] && to.stride[0] == to.size[1] && to.stride[1] == 1) {
        from.size[1] = to.size[1] = from.size[0] * from.size[1];
        from.size[0] = to.size[0] = 1;
    }
    return sgm_copy(queue->device, queue, &from, &to);
}

static sgm_stretch stretch_at(const sgm_blocks *blocks, int64_t index)
{
    const sgm_piece block = sgm_block_at(blocks, index);
    return (sgm_stretch){block.operands[0], block.first_row, block.input_position};
}

/* Empties the list into the table. */
static sgm_status append_list(const sgm_finder *finder, sgm_events *list, sgm_event_table *table)
{
    sgm_array rows = sgm_planar(list->values, SGM_F64, list->count, finder->search->width);
    rows.size[1] = table->array.size[1];
    list->count = 0;
    return sgm_event_table_append(table, finder->queue, &rows);
}

/* Finds the events at some samples of a group, and passes on those that are certain. Exclusive
 * peaks stay in the list. `found` is how many its first channel added before any were dropped. */
static sgm_status decide_samples(sgm_finder *finder, const sgm_stretch *group, sgm_range samples,
                                 sgm_events *list, sgm_event_table *table, int64_t *found)
{
    const sgm_range channels = {group->channel, group->channel + group->x.rows};
    const int64_t scanned =
        samples.end < group->x.samples ? group->position + samples.end : SGM_MAX_POSITION;
    const int64_t held = finder->tracks[group->channel].list.count;
    SGM_TRY(sgm_finder_scan(finder, group, samples));
    *found = finder->tracks[group->channel].list.count - held;
    SGM_TRY(sgm_finder_space(finder, channels, scanned));
    SGM_TRY(sgm_finder_measure(finder, group));
    const bool is_final = finder->search->options.exclusion < 0;
    if (is_final && !table->array.buffer) {
        sgm_finder_take_to_table(finder, channels, table);
        return SGM_OK;
    }
    SGM_TRY(sgm_finder_take(finder, channels, SGM_MAX_POSITION, list));
    return is_final ? append_list(finder, list, table) : SGM_OK;
}

/* The table is in the order of channels, so only a single one can be taken in steps. */
static sgm_status decide_in_steps(sgm_finder *finder, const sgm_stretch *group, sgm_events *list,
                                  sgm_event_table *table)
{
    const sgm_device *device = finder->solver->device;
    const sgm_range all = {0, group->x.samples};
    int64_t found = 0;
    if (group->x.rows > 1 || !sgm_device_is_cpu(device))
        return decide_samples(finder, group, all, list, table, &found);
    sgm_stretch channel = *group;
    /* Walks go anywhere, so a channel with gaps is packed once for all steps. */
    if (sgm_search_has(finder->search, SGM_PEAK_PROMINENCE))
        SGM_TRY(sgm_cut_piece(finder, group, (sgm_range){0, 1}, all, &channel));
    const int64_t wanted = sgm_pool_threads(device->pool) * BYTES_A_STEP /
                           (finder->search->width * (int64_t)sizeof(double));
    for (int64_t t = 0, step = LEAST_STEP; t < all.end;) {
        const sgm_range some = {t, sgm_min(t + step, all.end)};
        SGM_TRY(decide_samples(finder, &channel, some, list, table, &found));
        const double growth = fmin((double)wanted / (double)(found + 1), MOST_GROWTH);
        step = sgm_max((int64_t)(growth * (double)step), LEAST_STEP);
        t = some.end;
    }
    return SGM_OK;
}

static sgm_status decide_group(sgm_finder *finder, const sgm_stretch *group, sgm_events *list,
                               sgm_event_table *table)
{
    const sgm_range channels = {group->channel, group->channel + group->x.rows};
    SGM_TRY(decide_in_steps(finder, group, list, table));
    /* The next group gets these lists, since fresh memory costs more than filling it. */
    sgm_track *tracks = finder->tracks;
    for (int64_t i = channels.begin; i < channels.end; i++) {
        const int64_t heir = i + group->x.rows;
        if (heir < finder->search->channels && !tracks[heir].list.values)
            tracks[heir].list = tracks[i].list;
        else
            free(tracks[i].list.values);
        tracks[i].list = (sgm_events){0};
    }
    return SGM_OK;
}

/* Channels go in groups, so that the host holds few events at once, and a piece that was brought to
 * the device is measured while it is there. */
static sgm_status decide_block(sgm_finder *finder, const sgm_stretch *block, sgm_events *list,
                               sgm_event_table *table)
{
    const sgm_view *x = &block->x;
    const int64_t threads = sgm_pool_threads(finder->solver->device->host->pool);
    const int64_t rows = sgm_view_layout(x) == SGM_INTERLEAVED
                             ? x->rows
                             : sgm_max(sgm_piece_size_for(finder, x, x->samples).rows, threads);
    for (int64_t row = 0; row < x->rows; row += rows) {
        const sgm_range some = {row, sgm_min(row + rows, x->rows)};
        const sgm_stretch group = {sgm_view_part(x, some, (sgm_range){0, x->samples}),
                                   block->channel + row, block->position};
        SGM_TRY(decide_group(finder, &group, list, table));
    }
    return SGM_OK;
}

static sgm_status decide_on_host(sgm_finder *finder, const sgm_blocks *blocks, sgm_events *list,
                                 sgm_events *kept, sgm_event_table *table)
{
    for (int64_t i = 0; i < blocks->count; i++) {
        const sgm_stretch block = stretch_at(blocks, i);
        SGM_TRY(decide_block(finder, &block, list, table));
    }
    sgm_sort_by_time(finder->search, list, 0);
    SGM_TRY(sgm_keep_exclusive(finder->search, list, (sgm_range){0, list->count}, kept));
    sgm_sort_by_channel(finder->search, kept);
    return append_list(finder, kept, table);
}

static sgm_status fill_table(sgm_finder *finder, const sgm_blocks *blocks, sgm_event_table *table)
{
    bool needs_host = finder->solver->candidate->variant == DECIDES_ON_HOST;
    for (int64_t i = 0; i < blocks->count && !needs_host; i++) {
        const sgm_stretch block = stretch_at(blocks, i);
        SGM_TRY(sgm_find_resident(finder, &block, table, &needs_host));
    }
    if (!needs_host)
        return SGM_OK;
    table->count = 0;
    sgm_events list = {0};
    sgm_events kept = {0};
    const sgm_status status = decide_on_host(finder, blocks, &list, &kept, table);
    free(list.values);
    free(kept.values);
    return status;
}

static sgm_status check_table(const sgm_solver *solver, const sgm_call *call, sgm_array *table)
{
    const sgm_search *search = solver->problem->parameters;
    SGM_TRY(sgm_check_shape(call->outputs, "the output"));
    *table = *call->outputs;
    if (table->type != SGM_F64 || table->axes != 2 || table->size[1] != search->options.fields)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output must be a float64 table of [room, %" PRId64 "]",
                        search->options.fields);
    SGM_TRY(sgm_check_array(solver->device, table, "the output", true));
    sgm_array input = *call->inputs;
    SGM_TRY(sgm_check_array(solver->device, &input, "the input", false));
    if (sgm_arrays_overlap(&input, table))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output overlaps the input; give it memory of its own");
    return SGM_OK;
}

/* The input is checked as any operation's is. */
static sgm_status check_input(const sgm_solver *solver, const sgm_call *call, sgm_blocks *blocks)
{
    sgm_problem problem = *solver->problem;
    problem.outputs = 0;
    const sgm_solver reader = {.problem = &problem, .device = solver->device};
    SGM_TRY(sgm_call_blocks(&reader, call, blocks));
    if (blocks->first.input_end > SGM_MAX_EVENT_POSITION)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the input ends at position %" PRId64 "; a table holds those below 2^53",
                        blocks->first.input_end);
    if (blocks->first.operands[0].samples == 0)
        blocks->count = 0;
    return SGM_OK;
}

static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_blocks blocks;
    sgm_event_table table = {0};
    SGM_TRY(check_input(solver, call, &blocks));
    SGM_TRY(check_table(solver, call, &table.array));
    sgm_finder finder;
    sgm_status status = sgm_finder_init(&finder, solver, sgm_drive_queue(drive));
    finder.call = call;
    finder.wanted_bytes = sgm_drive_wanted_bytes(drive);
    if (status == SGM_OK)
        status = (finder.search->given ? sgm_measure_given : fill_table)(&finder, &blocks, &table);
    sgm_finder_release(&finder);
    SGM_TRY(status);
    /* The last rows may still be on their way to a table on the device. */
    if (call->counts || call->progress || !blocks.first.operands[0].buffer)
        SGM_TRY(sgm_queue_wait(sgm_drive_queue(drive)));
    if (call->counts)
        *call->counts = table.count;
    if (table.count > table.array.size[0])
        return sgm_fail(SGM_ERROR_TOO_SMALL,
                        "there are %" PRId64 " events, and the output has room for %" PRId64,
                        table.count, table.array.size[0]);
    return SGM_OK;
}

/* For the tuner, whose piece has room for some events of each row. */
static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    sgm_view room = piece->operands[1];
    room.rows *= room.samples;
    room.samples = room.row_stride = room.width;
    room.width = 1;
    room.sample_stride = 1;
    sgm_event_table table = {.array = sgm_view_array(&room)};
    sgm_finder finder;
    sgm_status status = sgm_finder_init(&finder, solver, queue);
    if (status == SGM_OK)
        status = fill_table(&finder, &(sgm_blocks){.first = *piece, .count = 1}, &table);
    sgm_finder_release(&finder);
    return status;
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_search *search = solver->problem->parameters;
    return sgm_solver_set_table(solver, 0, solver->problem->shape.operands[0].type, search->watches,
                                search->channels * SGM_WATCH_FIELDS, 0);
}

/* So low that the tuner tries no other. Deciding on the host costs time for each peak, 12 to 20
 * times as much on a usual recording, and a trial's noise may have no peak high enough. */
static double prefer(const sgm_solver *solver)
{
    (void)solver;
    return 0.02;
}

static void release(void *parameters)
{
    sgm_search *search = parameters;
    free(search->watches);
    free(search->positions);
    free(search->bits);
}

const sgm_operation sgm_search_operation = {
    .name = "search",
    .cpu_candidates =
        (const sgm_candidate *const[]){
            &(const sgm_candidate){"vector", DECIDES_ON_HOST, NULL, NULL, prepare, run},
            NULL,
        },
    .gpu_candidates =
        (const sgm_candidate *const[]){
            &(const sgm_candidate){"marks", DECIDES_ON_HOST, NULL, NULL, prepare, run},
            &(const sgm_candidate){"resident", DECIDES_ON_DEVICE, sgm_resident_declines, prefer,
                                   prepare, run},
            NULL,
        },
    .kernels = (const char *const[]){sgm_peaks_mark_kernel, sgm_peaks_starts_kernel,
                                     sgm_peaks_gather_kernel, sgm_peaks_space_kernel,
                                     sgm_peaks_table_kernel, sgm_peaks_blocks_kernel,
                                     sgm_peaks_walk_kernel, NULL},
    .whole_rows = true,
    .cut = cut,
    .release = release,
};
