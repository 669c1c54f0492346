/* Writing a recording: blocks of any size and strides become large runs in the file's layout. */
#include "base/memory.h"
#include "base/text.h"
#include "io/format.h"
#include "io/output.h"
#include "io/rounding.h"

#include <stdarg.h>
#include <stdio.h>

/* From this size on, the system call costs less than gathering the run in the buffer would. */
#define LARGE_RUN (32 * SGM_KIB)

/* The buffer gathers runs of this size, or shorter ones if it would pass its limit. */
#define BUFFERED_RUN (256 * SGM_KIB)
#define BUFFER_LIMIT (32 * SGM_MIB)

static bool is_planar(const sgm_writer *writer)
{
    return writer->layout == SGM_PLANAR;
}

/* The bytes that one more instant adds to a run. */
static int64_t run_step(const sgm_writer *writer)
{
    const int64_t size = (int64_t)sgm_type_size(writer->signal->type);
    return is_planar(writer) ? size : size * writer->signal->channel_count;
}

static int64_t length_limit(const sgm_signal *signal)
{
    return SGM_MAX_POSITION / (signal->channel_count * (int64_t)sgm_type_size(SGM_C128));
}

/* The samples that the file may come to hold. */
static int64_t longest(const sgm_writer *writer)
{
    const sgm_signal *signal = writer->signal;
    return signal->length == SGM_UNKNOWN_LENGTH ? length_limit(signal) : signal->length;
}

static void shape_buffer(sgm_writer *writer)
{
    const sgm_signal *signal = writer->signal;
    sgm_view shape = {.type = signal->type, .width = 1, .rows = signal->channel_count};
    const int64_t size = sgm_view_sample_bytes(&shape);
    const int64_t most = sgm_min(BUFFER_LIMIT / (shape.rows * size), longest(writer));
    shape.samples = sgm_max(sgm_min(BUFFERED_RUN / run_step(writer), most), 1);
    writer->buffer = sgm_view_packed(&shape, writer->layout, NULL);
    /* Rows a power of two apart would compete for the same cache sets. */
    if (is_planar(writer))
        writer->buffer.row_stride += SGM_ALIGNMENT / size;
}

static sgm_status check_extent(const char *path, const sgm_signal *signal, int64_t first,
                               int64_t length)
{
    if (length < SGM_UNKNOWN_LENGTH || length > length_limit(signal))
        return sgm_fail(length < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%s: the length is %" PRId64 "; it must be 0 to %" PRId64 ", or unknown",
                        path, length, length_limit(signal));
    if (first < 0 || first >= SGM_MAX_POSITION)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: first is %" PRId64 "; it must be 0 to 2^60 - 1",
                        path, first);
    return SGM_OK;
}

/* Where a writer's bytes go: to a file of that name, or to a descriptor. */
typedef struct destination {
    const char *path;
    const char *pipe_format; /* NULL for a file */
    int descriptor;
} destination;

static sgm_status choose_format(sgm_writer *writer, destination to, int64_t length,
                                const sgm_writer_options *options)
{
    const char *name = to.path;
    if (to.pipe_format) {
        const int choice = sgm_choice_index("raw|wav|csv", to.pipe_format);
        if (choice < 0)
            return sgm_fail(SGM_ERROR_SYNTAX,
                            "%s: the format is '%.40s'; a pipe takes raw, wav or csv", to.path,
                            to.pipe_format);
        name = choice == 0 ? ".raw" : choice == 1 ? ".wav" : ".csv";
    }
    SGM_TRY(sgm_output_format(name, options, &writer->format));
    writer->storage = writer->format->storage(name, options);
    writer->layout = length == SGM_UNKNOWN_LENGTH ? SGM_INTERLEAVED : writer->storage->layout;
    if ((to.pipe_format || length == SGM_UNKNOWN_LENGTH) &&
        sgm_path_has_extension(name, "wav|wave"))
        writer->format = &sgm_wav_stream_format;
    return SGM_OK;
}

static sgm_status open_part(const char *path, const char *extension,
                            const sgm_writer_options *options, sgm_output **output)
{
    char *name = sgm_path_beside(path, extension);
    const sgm_status status =
        name ? sgm_output_open(name, options->source, options->overwrite, output)
             : SGM_ERROR_MEMORY;
    free(name);
    return status;
}

sgm_status sgm_writer_open_pair(sgm_writer *writer, const char *samples, const char *header,
                                const sgm_writer_options *options)
{
    SGM_TRY(open_part(writer->path, samples, options, &writer->output));
    return open_part(writer->path, header, options, &writer->companion);
}

static sgm_status start(sgm_writer *writer, destination to, const sgm_signal *signal,
                        int64_t length, const sgm_writer_options *options)
{
    writer->path = sgm_format("%s", to.path);
    if (!writer->path)
        return SGM_ERROR_MEMORY;
    writer->progress = options->progress;
    writer->user = options->user;
    SGM_TRY(check_extent(to.path, signal, options->first, length));
    SGM_TRY(choose_format(writer, to, length, options));
    SGM_TRY(sgm_writer_choose_storage(writer, signal, length, options));
    sgm_writer_start_rounding(writer, signal, options);
    shape_buffer(writer);
    if (writer->format->keeps_timeline)
        SGM_TRY(sgm_timeline_of_output(writer->signal, options, &writer->timeline));
    if (to.pipe_format)
        SGM_TRY(sgm_output_open_pipe(to.descriptor, to.path, options->source, &writer->output));
    else if (!writer->format->is_pair)
        SGM_TRY(sgm_output_open(to.path, options->source, options->overwrite, &writer->output));
    return writer->format->start(writer, options);
}

static sgm_status open_writer(destination to, const sgm_signal *signal, int64_t length,
                              const sgm_writer_options *options, sgm_writer **writer)
{
    SGM_REQUIRE(signal);
    sgm_writer_options chosen = SGM_WRITER_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_writer *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    const sgm_status status = start(made, to, signal, length, &chosen);
    if (status == SGM_OK)
        *writer = made;
    else
        sgm_writer_close(made);
    return status;
}

sgm_status sgm_writer_open(const char *path, const sgm_signal *signal, int64_t length,
                           const sgm_writer_options *options, sgm_writer **writer)
{
    SGM_REQUIRE(writer);
    *writer = NULL;
    SGM_REQUIRE(path);
    return open_writer((destination){path, NULL, -1}, signal, length, options, writer);
}

sgm_status sgm_writer_open_pipe(int descriptor, const char *name, const char *format,
                                const sgm_signal *signal, int64_t length,
                                const sgm_writer_options *options, sgm_writer **writer)
{
    SGM_REQUIRE(writer);
    *writer = NULL;
    SGM_REQUIRE(name);
    SGM_REQUIRE(format);
    return open_writer((destination){name, format, descriptor}, signal, length, options, writer);
}

const sgm_signal *sgm_writer_signal(const sgm_writer *writer)
{
    return writer->signal;
}

sgm_layout sgm_writer_layout(const sgm_writer *writer)
{
    return writer->layout;
}

sgm_status sgm_writer_warn(sgm_writer *writer, const char *format, ...)
{
    char text[SGM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const int count = writer->warning_count + 1;
    char **list = (char **)sgm_reallocate((void *)writer->warnings, count, sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    writer->warnings = list;
    list[count - 1] = sgm_format("%s: %s", writer->path, text);
    if (!list[count - 1])
        return SGM_ERROR_MEMORY;
    writer->warning_count++;
    return SGM_OK;
}

const char *sgm_writer_warning(const sgm_writer *writer, int index)
{
    return index >= 0 && index < writer->warning_count ? writer->warnings[index] : NULL;
}

static sgm_view samples_of(const sgm_view *view, int64_t first, int64_t count)
{
    return sgm_view_part(view, (sgm_range){0, view->rows}, (sgm_range){first, first + count});
}

/* Hands the format a view that has the file's layout. */
static sgm_status write_runs(sgm_writer *writer, const sgm_view *view)
{
    const int64_t runs = is_planar(writer) ? view->rows : 1;
    for (int64_t row = 0; row < runs; row++) {
        const sgm_sample_run run = {row, writer->written, view->samples};
        SGM_TRY(writer->format->write(writer, run, sgm_view_at(view, row, 0)));
    }
    writer->written += view->samples;
    return SGM_OK;
}

static sgm_status flush(sgm_writer *writer)
{
    const sgm_view filled = samples_of(&writer->buffer, 0, writer->pending);
    writer->pending = 0;
    return filled.samples > 0 ? write_runs(writer, &filled) : SGM_OK;
}

static sgm_status gather(sgm_writer *writer, const sgm_view *block)
{
    sgm_view *buffer = &writer->buffer;
    if (!buffer->data)
        buffer->data =
            sgm_allocate_samples(sgm_view_extent(buffer).end, sgm_type_size(block->type));
    if (!buffer->data)
        return SGM_ERROR_MEMORY;
    for (int64_t done = 0; done < block->samples;) {
        const int64_t count = sgm_min(block->samples - done, buffer->samples - writer->pending);
        const sgm_view from = samples_of(block, done, count);
        const sgm_view to = samples_of(buffer, writer->pending, count);
        sgm_view_copy(&from, &to);
        done += count;
        writer->pending += count;
        if (writer->pending == buffer->samples)
            SGM_TRY(flush(writer));
    }
    return SGM_OK;
}

static sgm_status append(sgm_writer *writer, const sgm_view *block)
{
    const bool has_layout = is_planar(writer) ? sgm_view_has_layout(block, SGM_PLANAR)
                                              : sgm_view_is_packed(block, SGM_INTERLEAVED);
    const bool is_large =
        block->samples * run_step(writer) >= LARGE_RUN || block->samples >= writer->buffer.samples;
    if (!has_layout || !is_large)
        return gather(writer, block);
    SGM_TRY(flush(writer));
    return write_runs(writer, block);
}

static sgm_status check_not_ended(const sgm_writer *writer)
{
    if (writer->ended)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: was finished, or a write failed; all that is left is to close it",
                        writer->output->path);
    return SGM_OK;
}

sgm_status sgm_writer_write(sgm_writer *writer, const sgm_array *block)
{
    SGM_REQUIRE(writer);
    SGM_TRY(check_not_ended(writer));
    const sgm_signal *signal = writer->signal;
    sgm_view view;
    SGM_TRY(sgm_block_view(block, "the block", signal->type, signal->channel_count, &view));
    if (view.buffer)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the block is in a buffer; it must be in host memory");
    const int64_t room = longest(writer) - writer->written - writer->pending;
    if (view.samples > room)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: the block has %" PRId64 " samples, and only %" PRId64
                        " of the stated length are left",
                        writer->output->path, view.samples, room);
    if (view.samples > 0)
        sgm_writer_watch_rounding(writer, &view);
    if (writer->watcher)
        writer->watcher->see(writer->watcher, &view, writer->written + writer->pending);
    sgm_status status = view.samples > 0 ? append(writer, &view) : SGM_OK;
    if (status == SGM_OK && writer->output->is_pipe) /* whose reader may be waiting */
        status = flush(writer);
    writer->ended = status != SGM_OK;
    return status;
}

sgm_status sgm_writer_add_output(sgm_writer *writer, sgm_output *output)
{
    SGM_REQUIRE(writer);
    SGM_REQUIRE(output);
    SGM_TRY(check_not_ended(writer));
    if (writer->added)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: has an added output already, and takes one",
                        writer->path);
    writer->added = output;
    return SGM_OK;
}

sgm_status sgm_writer_finish(sgm_writer *writer)
{
    SGM_REQUIRE(writer);
    SGM_TRY(check_not_ended(writer));
    const int64_t given = writer->written + writer->pending;
    if (given < writer->signal->length)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: has %" PRId64 " of its %" PRId64 " samples; write the rest first",
                        writer->output->path, given, writer->signal->length);
    writer->ended = true;
    SGM_TRY(flush(writer));
    writer->signal->length = given;
    sgm_timeline_end_with(&writer->timeline, writer->signal);
    SGM_TRY(sgm_writer_check_rounding(writer));
    if (writer->format->finish)
        SGM_TRY(writer->format->finish(writer));
    /* A header comes after its samples, so that it never stands without them. */
    sgm_output *const outputs[] = {writer->output, writer->companion, writer->added};
    SGM_TRY(sgm_output_finish_together(outputs, SGM_COUNT_OF(outputs)));
    if (writer->watcher)
        writer->watcher->finish(writer->watcher, writer->output->target);
    return SGM_OK;
}

void sgm_writer_close(sgm_writer *writer)
{
    if (!writer)
        return;
    if (writer->state)
        writer->format->discard(writer->state);
    if (writer->watcher)
        writer->watcher->release(writer->watcher);
    sgm_output_close(writer->output);
    sgm_output_close(writer->companion);
    sgm_signal_free(writer->signal);
    sgm_timeline_release(&writer->timeline);
    for (int i = 0; i < writer->warning_count; i++)
        free(writer->warnings[i]);
    free((void *)writer->warnings);
    free(writer->variant);
    free(writer->path);
    free(writer->buffer.data);
    free(writer);
}
