/* Audio files: the link between libsndfile and our own files. */
#include "io/audio/audio.h"

#include "io/output.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static sf_count_t file_size(void *user)
{
    const sgm_audio *audio = user;
    return audio->input ? audio->input_size : audio->output->size;
}

/* After a failed read it is at the end, or CAF's parser would ask for the same chunk for ever. */
static sf_count_t file_tell(void *user)
{
    const sgm_audio *audio = user;
    return audio->input && audio->status != SGM_OK ? audio->input_size : audio->offset;
}

static sf_count_t file_seek(sf_count_t offset, int whence, void *user)
{
    sgm_audio *audio = user;
    const int64_t base = whence == SEEK_SET   ? 0
                         : whence == SEEK_CUR ? audio->offset
                                              : file_size(user);
    if (offset < -base || offset >= SGM_MAX_POSITION - base)
        return -1;
    audio->offset = base + offset;
    return audio->offset;
}

static sf_count_t file_read(void *bytes, sf_count_t count, void *user)
{
    sgm_audio *audio = user;
    if (!audio->input || audio->status != SGM_OK)
        return 0;
    count = sgm_max(sgm_min(count, audio->input->size - audio->offset), 0);
    audio->status = sgm_file_read(audio->input, audio->offset, count, bytes);
    if (audio->status != SGM_OK)
        return 0;
    audio->offset += count;
    return count;
}

static sf_count_t file_write(const void *bytes, sf_count_t count, void *user)
{
    sgm_audio *audio = user;
    if (!audio->output || audio->status != SGM_OK)
        return 0;
    audio->status = sgm_output_write_at(audio->output, audio->offset, bytes, count);
    if (audio->status != SGM_OK)
        return 0;
    audio->offset += count;
    return count;
}

sgm_status sgm_audio_fail(const sgm_audio *audio, int code)
{
    if (audio->status != SGM_OK)
        return audio->status;
    const char *cause = code ? sf_error_number(code) : "the samples end early";
    const int length = (int)strlen(cause) - (cause[strlen(cause) - 1] == '.');
    if (audio->output)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: cannot be encoded (%.*s); write another format, such as .wav or .npy",
                        audio->output->path, length, cause);
    return sgm_fail(SGM_ERROR_FORMAT,
                    "%s: cannot be decoded as audio (%.*s); get a sound copy, or read bare samples "
                    "with --raw and --raw-offset",
                    audio->input->path, length, cause);
}

sgm_status sgm_audio_connect(sgm_audio *audio)
{
    /* libsndfile keeps the reason for a failed open in a global. */
    static sgm_lock opening;
    SF_VIRTUAL_IO calls = {file_size, file_seek, file_read, file_write, file_tell};
    if (audio->handle)
        sf_close(audio->handle);
    if (audio->input)
        audio->info = (SF_INFO){0};
    audio->offset = 0;
    sgm_lock_take(&opening);
    errno = 0;
    audio->handle =
        sf_open_virtual(&calls, audio->input ? SFM_READ : SFM_WRITE, &audio->info, audio);
    if (!audio->handle && audio->status == SGM_OK && errno == ENOMEM)
        audio->status = sgm_fail(SGM_ERROR_MEMORY, "out of memory: libsndfile could not start");
    const int code = sf_error(NULL);
    sgm_lock_release(&opening);
    const bool opened = audio->handle && audio->status == SGM_OK;
    audio->position = opened ? 0 : -1;
    return opened ? SGM_OK : sgm_audio_fail(audio, code);
}

static void free_audio(void *state)
{
    sgm_audio *audio = state;
    /* What an encoder still holds is unwanted, and failing to write it would change the message. */
    audio->status = SGM_ERROR_CANCELLED;
    if (audio->handle && !audio->is_decoding)
        sf_close(audio->handle);
    free(audio);
}

const sgm_file_format sgm_audio_format = {
    .recognises = sgm_audio_recognises,
    .open = sgm_audio_open,
    .read = sgm_audio_read,
    .close = free_audio,
    .storage = sgm_audio_storage,
    .extensions = ".wav .flac .aiff .w64 .caf .ogg",
    .start = sgm_audio_start,
    .write = sgm_audio_write,
    .finish = sgm_audio_finish,
    .discard = free_audio,
};
