/* A recording that comes through a pipe: raw samples or WAV, in order and of unknown length. */
#include "base/clock.h"
#include "base/memory.h"
#include "io/audio/audio.h"
#include "io/flat.h"
#include "io/output.h"

#include <string.h>

/* Holds a few instants of the widest signal, and the most that is received at once. */
#define BUFFER_BYTES (8 * SGM_MIB)

/* A fast writer fills a block in this time, and a live one is not kept waiting for long. */
#define PATIENCE_MS 50

/* More bytes than this after a WAV's stated samples are unlikely to be tags. */
#define MOST_TRAILING (64 * SGM_KIB)

typedef struct pipe_reader {
    sgm_flat flat;  /* first, as the flat reader serves it once it is spooled */
    int64_t frame;  /* the bytes of one instant */
    int64_t stated; /* the bytes of all samples by the header, or -1 */
    int64_t total;  /* those that have come */
    bool ended;
    unsigned char *bytes;
    int64_t held;
} pipe_reader;

static int64_t clock_milliseconds(void)
{
    return (int64_t)(sgm_now() * 1000);
}

/* Drops up to `most` bytes, fewer only at the end. */
static sgm_status discard(const sgm_file *file, int64_t most, int64_t *dropped)
{
    char bytes[16 * SGM_KIB];
    *dropped = 0;
    for (int64_t got = -1; got != 0 && *dropped < most; *dropped += sgm_max(got, 0))
        SGM_TRY(sgm_file_receive(file, -1, sgm_min(most - *dropped, sizeof bytes), bytes, &got));
    return SGM_OK;
}

static sgm_status note_end(sgm_recording *recording)
{
    pipe_reader *own = recording->state;
    const int64_t length = own->total / own->frame;
    const int64_t spare = own->total % own->frame;
    own->ended = true;
    if (own->total < own->stated)
        return sgm_recording_warn(recording,
                                  "is truncated, with %" PRId64 " of its %" PRId64 " samples",
                                  length, own->stated / own->frame);
    /* Reading what follows the samples also spares their writer a broken pipe. */
    int64_t trailing = 0;
    if (own->total == own->stated)
        SGM_TRY(discard(&recording->file, MOST_TRAILING, &trailing));
    if (trailing == MOST_TRAILING)
        return sgm_recording_warn(recording,
                                  "goes on after the %" PRId64 " samples that its header states; "
                                  "if those are samples too, use --raw and --raw-offset",
                                  length);
    const bool is_raw = strcmp(recording->name, "raw") == 0;
    const bool is_padding = !is_raw && spare == 1 && own->total % 2 == 0;
    if (spare == 0 || is_padding)
        return SGM_OK;
    return sgm_recording_warn(
        recording, "ends inside an instant, whose %" PRId64 " spare byte%s left out%s", spare,
        spare == 1 ? " is" : "s are",
        is_raw ? "; if it was not cut off, check --channel-count, --raw and --raw-offset" : "");
}

/* Receives until `wanted` bytes are held, the pipe ends or the patience does. */
static sgm_status gather(sgm_recording *recording, int64_t wanted)
{
    pipe_reader *own = recording->state;
    const int64_t deadline = clock_milliseconds() + PATIENCE_MS;
    for (int64_t left = PATIENCE_MS; !own->ended && own->held < wanted && left > 0;
         left = deadline - clock_milliseconds()) {
        int64_t size = wanted - own->held;
        if (own->stated >= 0)
            size = sgm_min(size, own->stated - own->total);
        int64_t got = 0;
        if (size > 0)
            SGM_TRY(
                sgm_file_receive(&recording->file, (int)left, size, own->bytes + own->held, &got));
        own->held += sgm_max(got, 0);
        own->total += sgm_max(got, 0);
        if (got == 0)
            SGM_TRY(note_end(recording));
    }
    return SGM_OK;
}

static void drop_instants(pipe_reader *own, int64_t count)
{
    own->held -= count * own->frame;
    memmove(own->bytes, own->bytes + count * own->frame, (size_t)own->held);
}

/* Until it is spooled, a run counts from the first instant that is held, and is read once. */
static sgm_status read_pipe(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    const pipe_reader *own = recording->state;
    if (recording->whole->length != SGM_UNKNOWN_LENGTH)
        return sgm_flat_read(recording, run, samples);
    sgm_flat_decode(&own->flat, recording->whole->type, own->bytes + run.first * own->frame,
                    run.count * recording->whole->channel_count, samples);
    return SGM_OK;
}

sgm_status sgm_recording_receive(sgm_recording *recording, const sgm_array *block, int64_t *count,
                                 bool *ended)
{
    sgm_view view;
    SGM_TRY(sgm_recording_view(recording, block, &view));
    SGM_REQUIRE(count);
    SGM_REQUIRE(ended);
    if (recording->whole->length != SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: is not a pipe, or was spooled; read its samples",
                        recording->file.path);
    pipe_reader *own = recording->state;
    SGM_TRY(gather(recording, sgm_min(view.samples, BUFFER_BYTES / own->frame) * own->frame));
    *count = sgm_min(own->held / own->frame, view.samples);
    *ended = own->ended;
    const sgm_view filled = sgm_view_part(&view, (sgm_range){0, view.rows}, (sgm_range){0, *count});
    SGM_TRY(sgm_recording_fill(recording, 0, &filled));
    drop_instants(own, *count);
    return SGM_OK;
}

static sgm_status fill_spool(sgm_recording *recording, sgm_output *spool)
{
    pipe_reader *own = recording->state;
    SGM_TRY(sgm_output_open_spool(spool, "a pipe's samples"));
    while (!own->ended) {
        SGM_TRY(gather(recording, BUFFER_BYTES));
        const int64_t count = own->held / own->frame;
        SGM_TRY(sgm_output_write_at(spool, spool->size, own->bytes, count * own->frame));
        drop_instants(own, count);
    }
    sgm_output_hand_over_spool(spool, &recording->file);
    recording->whole->length = recording->selected->length = spool->size / own->frame;
    recording->streams[0].length = recording->whole->length;
    return SGM_OK;
}

sgm_status sgm_recording_spool(sgm_recording *recording)
{
    SGM_REQUIRE(recording);
    if (recording->whole->length != SGM_UNKNOWN_LENGTH)
        return SGM_OK;
    sgm_output spool = {.descriptor = -1};
    const sgm_status status = fill_spool(recording, &spool);
    sgm_output_close_spool(&spool);
    return status;
}

static sgm_status start_raw(sgm_recording *recording, const sgm_recording_options *options)
{
    const sgm_file *file = &recording->file;
    SGM_TRY(sgm_raw_describe(recording, options));
    int64_t dropped = 0;
    SGM_TRY(discard(file, options->raw_offset, &dropped));
    if (dropped != options->raw_offset)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: --raw-offset is %" PRId64 "; it must be within its %" PRId64 " bytes",
                        file->path, options->raw_offset, dropped);
    return SGM_OK;
}

static sgm_status open_pipe(sgm_recording *recording, const sgm_recording_options *options)
{
    pipe_reader *own = recording->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->stated = -1;
    recording->layout = SGM_INTERLEAVED;
    SGM_TRY(sgm_asks_for_raw(options) ? start_raw(recording, options)
                                      : sgm_wav_receive_header(recording, &own->stated));
    own->flat = sgm_flat_of(sgm_asks_for_raw(options) ? recording->datatype
                                                      : sgm_datatype_of(recording->whole->type),
                            0);
    own->frame = own->flat.size * recording->whole->channel_count;
    own->bytes = sgm_allocate_samples(BUFFER_BYTES, 1);
    return own->bytes ? SGM_OK : SGM_ERROR_MEMORY;
}

static void close_pipe(void *state)
{
    free(((pipe_reader *)state)->bytes);
    free(state);
}

const sgm_file_format sgm_pipe_format = {
    .open = open_pipe,
    .read = read_pipe,
    .close = close_pipe,
};
