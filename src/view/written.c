/* The pyramid of a file that is being written. It has its final name in the cache from the start,
 * and matches no source until it gets the finished file's stamp. */
#include "base/memory.h"
#include "io/output.h"
#include "view/file.h"
#include "view/page_sink.h"
#include "view/scanner.h"

#include <unistd.h>

/* The values of all channels that are reduced at once. */
#define PIECE_VALUES SGM_MIB

typedef struct by_product {
    sgm_watcher watcher;
    sgm_subject subject;
    sgm_store store;
    sgm_page_sink pages;
    sgm_widener widener;
    sgm_device *device;
    sgm_queue *queue;
    bool has_failed, is_finished;
} by_product;

static void see(sgm_watcher *watcher, const sgm_view *block, int64_t position)
{
    by_product *own = (by_product *)watcher;
    const int64_t step = sgm_divide_up(PIECE_VALUES, block->rows);
    for (int64_t first = 0; first < block->samples && !own->has_failed; first += step) {
        const sgm_view piece =
            sgm_view_part(block, (sgm_range){0, block->rows},
                          (sgm_range){first, sgm_min(first + step, block->samples)});
        own->has_failed = sgm_widener_feed(&own->widener, own->queue, &piece, position + first,
                                           &own->pages.sink) != SGM_OK;
    }
}

static void finish(sgm_watcher *watcher, const char *path)
{
    by_product *own = (by_product *)watcher;
    struct stat facts;
    own->is_finished = stat(path, &facts) == 0;
    if (!own->is_finished)
        return;
    own->subject.stamp = sgm_stamp_of(&facts);
    sgm_pyramid_file_stamp(&own->subject, &own->store);
}

static void release(sgm_watcher *watcher)
{
    by_product *own = (by_product *)watcher;
    if (own->store.path && !own->is_finished)
        unlink(own->store.path);
    sgm_page_sink_release(&own->pages);
    sgm_widener_release(&own->widener);
    sgm_queue_free(own->queue);
    sgm_device_close(own->device);
    sgm_store_release(&own->store);
    free(own->subject.text);
    free(own);
}

static sgm_status check_writer(const sgm_writer *writer)
{
    if (writer->output->is_pipe || writer->signal->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: a pyramid needs a file whose length is known in advance, which rules "
                        "out pipes; build it from the finished file",
                        writer->path);
    if (writer->storage->is_lossy || sgm_is_integer_iq(writer->datatype))
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: will not hold the very samples that are written; build its pyramid "
                        "from the finished file",
                        writer->path);
    if (writer->watcher || writer->written + writer->pending > 0 || writer->ended)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: add one pyramid, and before the first write",
                        writer->path);
    return SGM_OK;
}

/* The blocks are on the host, and the writing thread has time to spare for them. */
static sgm_status start(by_product *own)
{
    sgm_device_options options = SGM_DEVICE_DEFAULTS;
    options.threads = 1;
    SGM_TRY(sgm_device_open_with("cpu", &options, &own->device));
    SGM_TRY(sgm_queue_create(own->device, &own->queue));
    return sgm_page_sink_init(&own->pages, &own->store);
}

sgm_status sgm_writer_add_pyramid(sgm_writer *writer, const sgm_pyramid_options *options)
{
    SGM_REQUIRE(writer);
    sgm_pyramid_options chosen;
    SGM_TRY(sgm_pyramid_read_options(options, &chosen));
    SGM_TRY(check_writer(writer));
    chosen.place = SGM_PYRAMID_IN_CACHE;
    by_product *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->watcher = (sgm_watcher){see, finish, release};
    sgm_status status = sgm_subject_of_writing(writer, &own->subject);
    if (status == SGM_OK)
        sgm_pyramid_file_remove(&own->subject);
    const bool has_file =
        status == SGM_OK && sgm_pyramid_file_open(&own->subject, &chosen, &own->store);
    if (has_file)
        status = start(own);
    if (has_file && status == SGM_OK)
        writer->watcher = &own->watcher;
    else
        release(&own->watcher);
    return status;
}
