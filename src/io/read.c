/* Filling a block of any strides with a recording's selected channels. */
#include "base/memory.h"
#include "io/flat.h"

/* Holds one instant of the widest file, and mostly stays in cache between a read and its copy. */
#define BUFFER_BYTES SGM_MIB

/* Planar channels that are turned at once: a cache line of an interleaved block, or more. */
#define ROWS_AT_ONCE 32

/* Added to a buffer's rows, since ones a power of two apart compete for the same cache sets. */
#define ROW_GAP ((int64_t)SGM_ALIGNMENT)

static sgm_status make_buffer(sgm_recording *recording)
{
    if (!recording->buffer)
        recording->buffer = sgm_allocate_samples(BUFFER_BYTES + ROWS_AT_ONCE * ROW_GAP, 1);
    return recording->buffer ? SGM_OK : SGM_ERROR_MEMORY;
}

/* How many selected channels, from `row` on, are neighbours in the file too. */
static int64_t count_neighbours(const sgm_recording *recording, int64_t row)
{
    const int64_t *slots = recording->selected_slots;
    int64_t end = row + 1;
    while (end < recording->selected->channel_count && slots[end] == slots[end - 1] + 1)
        end++;
    return end - row;
}

static bool has_all_in_order(const sgm_recording *recording)
{
    const int64_t channels = recording->whole->channel_count;
    return recording->selected->channel_count == channels &&
           count_neighbours(recording, 0) == channels;
}

bool sgm_recording_reads_in_parallel(const sgm_recording *recording)
{
    return (recording->format->read == sgm_flat_read || recording->format->reads_in_parallel) &&
           (recording->layout == SGM_PLANAR || has_all_in_order(recording));
}

static void copy_selection(const sgm_recording *recording, const sgm_view *all, const sgm_view *to)
{
    const sgm_range samples = {0, to->samples};
    for (int64_t row = 0; row < to->rows;) {
        const int64_t count = count_neighbours(recording, row);
        const int64_t slot = recording->selected_slots[row];
        const sgm_view source = sgm_view_part(all, (sgm_range){slot, slot + count}, samples);
        const sgm_view target = sgm_view_part(to, (sgm_range){row, row + count}, samples);
        sgm_view_copy(&source, &target);
        row += count;
    }
}

static sgm_status read_interleaved(sgm_recording *recording, int64_t first, const sgm_view *block)
{
    const int64_t channels = recording->whole->channel_count;
    if (has_all_in_order(recording) && sgm_view_is_packed(block, SGM_INTERLEAVED))
        return recording->format->read(recording, (sgm_sample_run){0, first, block->samples},
                                       sgm_view_at(block, 0, 0));
    SGM_TRY(make_buffer(recording));
    const int64_t step = BUFFER_BYTES / (channels * sgm_view_sample_bytes(block));
    for (int64_t done = 0; done < block->samples; done += step) {
        const int64_t count = sgm_min(step, block->samples - done);
        const sgm_view shape = {
            .type = block->type, .width = 1, .rows = channels, .samples = count};
        const sgm_view all = sgm_view_packed(&shape, SGM_INTERLEAVED, recording->buffer);
        const sgm_view part =
            sgm_view_part(block, (sgm_range){0, block->rows}, (sgm_range){done, done + count});
        SGM_TRY(
            recording->format->read(recording, (sgm_sample_run){0, first + done, count}, all.data));
        copy_selection(recording, &all, &part);
    }
    return SGM_OK;
}

/* Fills a planar view with the selected channels from `row` on. */
static sgm_status read_rows(sgm_recording *recording, int64_t row, int64_t first,
                            const sgm_view *to)
{
    if (recording->format->read_rows)
        return recording->format->read_rows(recording, recording->selected_slots + row, first, to);
    for (int64_t i = 0; i < to->rows; i++) {
        const sgm_sample_run run = {recording->selected_slots[row + i], first, to->samples};
        SGM_TRY(recording->format->read(recording, run, sgm_view_at(to, i, 0)));
    }
    return SGM_OK;
}

static sgm_status read_planar(sgm_recording *recording, int64_t first, const sgm_view *block)
{
    if (sgm_view_has_layout(block, SGM_PLANAR))
        return read_rows(recording, 0, first, block);
    SGM_TRY(make_buffer(recording));
    const int64_t size = sgm_view_sample_bytes(block);
    const int64_t step = BUFFER_BYTES / (sgm_min(block->rows, ROWS_AT_ONCE) * size);
    for (int64_t done = 0; done < block->samples; done += step) {
        const sgm_range samples = {done, sgm_min(done + step, block->samples)};
        for (int64_t row = 0; row < block->rows; row += ROWS_AT_ONCE) {
            const sgm_range rows = {row, sgm_min(row + ROWS_AT_ONCE, block->rows)};
            const sgm_view part = sgm_view_part(block, rows, samples);
            sgm_view tile = sgm_view_packed(&part, SGM_PLANAR, recording->buffer);
            tile.row_stride += ROW_GAP / size;
            SGM_TRY(read_rows(recording, row, first + done, &tile));
            sgm_view_copy(&tile, &part);
        }
    }
    return SGM_OK;
}

sgm_status sgm_recording_view(const sgm_recording *recording, const sgm_array *block,
                              sgm_view *view)
{
    SGM_REQUIRE(recording);
    const sgm_signal *signal = recording->selected;
    SGM_TRY(sgm_block_view(block, "the block", signal->type, signal->channel_count, view));
    if (view->buffer)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the block is in a buffer; it must be in host memory");
    return SGM_OK;
}

sgm_status sgm_recording_fill(sgm_recording *recording, int64_t first, const sgm_view *block)
{
    if (block->samples == 0)
        return SGM_OK;
    return recording->layout == SGM_PLANAR ? read_planar(recording, first, block)
                                           : read_interleaved(recording, first, block);
}

sgm_status sgm_recording_read(sgm_recording *recording, int64_t first, const sgm_array *block)
{
    sgm_view view;
    SGM_TRY(sgm_recording_view(recording, block, &view));
    const sgm_signal *signal = recording->selected;
    if (signal->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: is a pipe; receive its samples, or spool it first",
                        recording->file.path);
    if (first < 0 || first > signal->length || view.samples > signal->length - first)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: %" PRId64 " samples from %" PRId64
                        " on are not all inside its %" PRId64,
                        recording->file.path, view.samples, first, signal->length);
    if (sgm_recording_reads_in_parallel(recording) && sgm_view_is_packed(&view, recording->layout))
        return sgm_recording_fill(recording, first, &view);
    sgm_lock_take(&recording->lock);
    const sgm_status status = sgm_recording_fill(recording, first, &view);
    sgm_lock_release(&recording->lock);
    return status;
}

static sgm_status read_source(void *recording, int64_t first, const sgm_array *block)
{
    return sgm_recording_read(recording, first, block);
}

void sgm_recording_source(sgm_recording *recording, sgm_source *source)
{
    source->read = read_source;
    source->user = recording;
    source->layout = recording->layout;
}
