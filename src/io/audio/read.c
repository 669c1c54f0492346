/* Reading audio files. Integer samples keep their type, with the gain that makes them full scale.
 */
#include "base/memory.h"
#include "io/audio/audio.h"
#include "io/flat.h"

#include <string.h>

/* Real files have a handful of chunks before their samples. */
#define MAX_CAF_CHUNKS 64

/* Of one read. libsndfile takes a 64-bit count, but keeps it in an int on the way. */
#define MOST_VALUES (1 << 24)

/* A file's first bytes, and where it states its own size, less `uncounted` bytes. */
typedef struct signature {
    const char *magic;
    const char *name;
    int size_at, size_bytes; /* 0 bytes if it states none */
    bool big_endian;
    int uncounted;
} signature;

/* libsndfile knows more formats, by marks so short that bare samples would often be taken for one.
 */
static const signature signatures[] = {
    {"RIFF", "wav", 4, 4, false, 8},  {"RIFX", "wav", 4, 4, true, 8},
    {"RF64", "wav", 20, 8, false, 8}, {"riff", "w64", 16, 8, false, 0},
    {"FORM", "aiff", 4, 4, true, 8},  {".snd", "au", 8, 4, true, 24},
    {"caff", "caf", 0, 0, false, 0},  {"fLaC", "flac", 0, 0, false, 0},
    {"OggS", "ogg", 0, 0, false, 0},  {"NIST", "sph", 0, 0, false, 0},
};

static const signature *find_signature(const unsigned char *head)
{
    for (int i = 0; i < SGM_COUNT_OF(signatures); i++)
        if (memcmp(head, signatures[i].magic, 4) == 0)
            return &signatures[i];
    return NULL;
}

bool sgm_audio_recognises(const char *path, const unsigned char *head)
{
    const bool mpeg_frame = head[0] == 0xff && head[1] >= 0xe0;
    return find_signature(head) || (memcmp(head, "ID3", 3) == 0 && head[3] <= 4) ||
           (mpeg_frame && sgm_path_has_extension(path, "mp3"));
}

static sgm_type stored_type(const sgm_audio *audio)
{
    switch (audio->info.format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8:
        return SGM_U8;
    case SF_FORMAT_PCM_S8:
        return SGM_I8;
    case SF_FORMAT_PCM_16:
    case SF_FORMAT_ALAC_16:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
    case SF_FORMAT_IMA_ADPCM:
    case SF_FORMAT_MS_ADPCM:
    case SF_FORMAT_GSM610:
        return SGM_I16;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_ALAC_20:
    case SF_FORMAT_ALAC_24:
        return SGM_I24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_ALAC_32:
        return SGM_I32;
    case SF_FORMAT_DOUBLE:
        return SGM_F64;
    default:
        return SGM_F32;
    }
}

/* Instants that fit the scratch space. */
static int64_t piece_length(const sgm_audio *audio)
{
    return SGM_AUDIO_PIECE / audio->info.channels;
}

/* libsndfile puts a sample's top bit at the top of the type asked for, and has no 8-bit type. */
static int64_t decode_bytes(sgm_audio *audio, int zero, int64_t count, unsigned char *bytes)
{
    const int64_t got = sf_readf_short(audio->handle, audio->scratch.shorts, count);
    for (int64_t i = 0; i < got * audio->info.channels; i++)
        bytes[i] = (unsigned char)((audio->scratch.shorts[i] >> 8) + zero);
    return got;
}

static int64_t decode_int24(sgm_audio *audio, int64_t count, int *values)
{
    const int64_t got = sf_readf_int(audio->handle, values, count);
    const int64_t total = got * audio->info.channels;
    for (int64_t i = 0; i < total; i++)
        values[i] >>= 8;
    return got;
}

/* Decodes up to `count` instants, and returns how many. */
static int64_t decode(sgm_audio *audio, sgm_type type, int64_t count, void *samples)
{
    switch (type) {
    case SGM_U8:
    case SGM_I8:
        return decode_bytes(audio, type == SGM_U8 ? 128 : 0, sgm_min(count, piece_length(audio)),
                            samples);
    case SGM_I16:
        return sf_readf_short(audio->handle, samples, count);
    case SGM_I24:
        return decode_int24(audio, sgm_min(count, piece_length(audio)), samples);
    case SGM_I32:
        return sf_readf_int(audio->handle, samples, count);
    case SGM_F32:
        return sf_readf_float(audio->handle, samples, count);
    default:
        return sf_readf_double(audio->handle, samples, count);
    }
}

/* Decodes and drops samples until the position is `end`, or no more can be had. */
static void skip_to(sgm_audio *audio, int64_t end)
{
    while (audio->position < end) {
        const int64_t count = sgm_min(end - audio->position, piece_length(audio));
        const int64_t got = sf_readf_short(audio->handle, audio->scratch.shorts, count);
        audio->position += sgm_max(got, 0);
        if (got < count || sf_error(audio->handle) != SF_ERR_NO_ERROR)
            return;
    }
}

static bool is_in(const sgm_audio *audio, int container)
{
    return (audio->info.format & SF_FORMAT_TYPEMASK) == container;
}

/* A seek in Vorbis can land on the wrong sample, and one in MP3 starts with silence. */
static bool seeks_exactly(const sgm_audio *audio)
{
    return audio->info.seekable && !is_in(audio, SF_FORMAT_MPEG) &&
           (audio->info.format & SF_FORMAT_SUBMASK) != SF_FORMAT_VORBIS;
}

static bool try_seek(sgm_audio *audio, int64_t position)
{
    if (audio->position < 0 || !seeks_exactly(audio))
        return false;
    audio->position = sf_seek(audio->handle, position, SEEK_SET) == position ? position : -1;
    return audio->position >= 0;
}

static sgm_status move_to(sgm_audio *audio, int64_t position)
{
    if (audio->position == position || try_seek(audio, position))
        return SGM_OK;
    /* Some codecs cannot seek, and a decoder that has failed must be replaced. */
    if (audio->position < 0 || audio->position > position)
        SGM_TRY(sgm_audio_connect(audio));
    skip_to(audio, position);
    return audio->position == position ? SGM_OK : sgm_audio_fail(audio, sf_error(audio->handle));
}

static sgm_status read_run(sgm_audio *audio, const sgm_signal *signal, sgm_sample_run run,
                           char *samples)
{
    const int64_t frame = signal->channel_count * (int64_t)sgm_type_size(signal->type);
    SGM_TRY(move_to(audio, run.first));
    /* Moving may have read the header again. */
    if (audio->info.channels != signal->channel_count)
        return sgm_fail(SGM_ERROR_FILE, "%s: changed while it was being read; open it again",
                        audio->input->path);
    for (int64_t done = 0; done < run.count;) {
        const int64_t count = sgm_min(run.count - done, MOST_VALUES / signal->channel_count);
        const int64_t got = decode(audio, signal->type, count, samples + done * frame);
        const int code = sf_error(audio->handle);
        if (got <= 0 || code != SF_ERR_NO_ERROR || audio->status != SGM_OK)
            return sgm_audio_fail(audio, code);
        done += got;
    }
    audio->position += run.count;
    return SGM_OK;
}

sgm_status sgm_audio_read(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    sgm_audio *audio = recording->state;
    if (audio->is_decoding) { /* in a thread of the parent process, so not even closing is safe */
        audio->handle = NULL;
        audio->position = -1;
    }
    audio->is_decoding = true;
    audio->status = SGM_OK;
    const sgm_status status = read_run(audio, recording->whole, run, samples);
    if (status != SGM_OK)
        audio->position = -1;
    audio->is_decoding = false;
    return status;
}

static bool reaches_stated_end(sgm_audio *audio)
{
    const int64_t length = audio->info.frames;
    if (length <= 0 || length >= SGM_MAX_POSITION)
        return false;
    if (is_in(audio, SF_FORMAT_OGG))
        return true; /* the length was read from the last page */
    if (!try_seek(audio, length - 1))
        return false;
    skip_to(audio, length);
    return audio->position == length;
}

/* libsndfile 1.2.2 takes the last whole page for the end, and says nothing of a part after it. */
static sgm_status check_last_ogg_page(const sgm_file *file, bool *whole)
{
    enum {
        HEADER = 27,
        LONGEST_PAGE = HEADER + 255 + 255 * 255
    };
    const int64_t size = sgm_min(file->size, LONGEST_PAGE);
    /* Zeros after the tail stand for what is missing of a header. */
    unsigned char *tail = sgm_allocate(size + HEADER + 255, 1);
    if (!tail)
        return SGM_ERROR_MEMORY;
    const sgm_status status = sgm_file_read(file, file->size - size, size, tail);
    int64_t page = size;
    while (page >= 0 && memcmp(tail + page, "OggS", 4) != 0)
        page--;
    if (page >= 0) {
        const int segments = tail[page + HEADER - 1];
        int64_t end = page + HEADER + segments;
        for (int i = 0; i < segments; i++)
            end += tail[page + HEADER + i];
        *whole = end <= size;
    }
    free(tail);
    return status;
}

/* A compressed file's size says nothing of its length, so one that does not reach its stated end,
 * or states none, is decoded once to count its samples. */
static sgm_status measure_compressed(sgm_recording *recording, int64_t *length)
{
    sgm_audio *audio = recording->state;
    const int64_t stated = *length;
    if (!reaches_stated_end(audio)) {
        SGM_TRY(sgm_audio_connect(audio));
        skip_to(audio, sgm_min(stated, SGM_MAX_POSITION));
        *length = audio->position;
    }
    /* A FLAC encoder on a pipe leaves the length out; Ogg lacks it only when the end is gone. */
    const bool is_flac = is_in(audio, SF_FORMAT_FLAC);
    bool whole = stated == SF_COUNT_MAX ? is_flac && sf_error(audio->handle) == SF_ERR_NO_ERROR
                                        : *length == stated;
    SGM_TRY(audio->status);
    SGM_TRY(sgm_audio_connect(audio));
    if (whole && is_in(audio, SF_FORMAT_OGG))
        SGM_TRY(check_last_ogg_page(&recording->file, &whole));
    if (whole)
        return SGM_OK;
    return sgm_recording_warn(
        recording, "is truncated; reading the %" PRId64 " samples that are there", *length);
}

/* libsndfile fits the length of these formats to the file without saying so. */
static sgm_status check_stated_size(sgm_recording *recording, const signature *kind,
                                    const unsigned char *head, int64_t length)
{
    const uint64_t field =
        sgm_unpack_integer(head + kind->size_at, kind->size_bytes, kind->big_endian);
    if (field == UINT32_MAX || field >= (uint64_t)SGM_MAX_POSITION)
        return SGM_OK; /* what a program writes on a pipe, where it cannot know */
    const int64_t stated = (int64_t)field + kind->uncounted;
    const int64_t size = recording->file.size;
    if (stated > size + 1) /* many writers count a last pad byte and leave it out */
        return sgm_recording_warn(recording,
                                  "is truncated, with %" PRId64 " of its %" PRId64
                                  " bytes; reading the %" PRId64 " samples that are there",
                                  size, stated, length);
    if (size - stated > sgm_max(stated, SGM_KIB)) /* more than the tags that some append */
        return sgm_recording_warn(recording,
                                  "its header covers only %" PRId64 " of its %" PRId64
                                  " bytes; if samples are missing, use --raw and --raw-offset",
                                  stated, size);
    return SGM_OK;
}

/* libsndfile refuses a CAF file whose data chunk is cut short, so it is told the size that the
 * chunks claim, and finds the true end by reading. */
static sgm_status use_claimed_size(sgm_audio *audio)
{
    unsigned char chunk[12];
    for (int64_t at = 8, count = 0; at + 12 <= audio->input->size && count < MAX_CAF_CHUNKS;
         count++) {
        SGM_TRY(sgm_file_read(audio->input, at, sizeof chunk, chunk));
        const uint64_t size = sgm_unpack_integer(chunk + 4, 8, true);
        if (size >= (uint64_t)SGM_MAX_POSITION / 2)
            break;
        at += 12 + (int64_t)size;
        if (memcmp(chunk, "data", 4) == 0) {
            audio->input_size = sgm_max(audio->input_size, at);
            break;
        }
    }
    return SGM_OK;
}

static sgm_status connect_and_measure(sgm_recording *recording, int64_t *length)
{
    sgm_audio *audio = recording->state;
    unsigned char head[SGM_HEAD_SIZE] = {0};
    SGM_TRY(sgm_file_read(audio->input, 0, sgm_min(audio->input->size, sizeof head), head));
    const signature *kind = find_signature(head);
    audio->input_size = audio->input->size;
    if (memcmp(head, "caff", 4) == 0)
        SGM_TRY(use_claimed_size(audio));
    SGM_TRY(sgm_audio_connect(audio));
    recording->name = kind ? kind->name : is_in(audio, SF_FORMAT_FLAC) ? "flac" : "mp3";
    *length = audio->info.frames;
    if (kind && kind->size_bytes > 0)
        return check_stated_size(recording, kind, head, *length);
    return measure_compressed(recording, length);
}

static sgm_status add_detail(sgm_recording *recording, const char *key, int format)
{
    SF_FORMAT_INFO info = {.format = format};
    if (sf_command(NULL, SFC_GET_FORMAT_INFO, &info, sizeof info) != 0)
        return SGM_OK;
    return sgm_recording_add_detail(recording, key, info.name);
}

sgm_status sgm_audio_describe(sgm_recording *recording, sgm_type type, int64_t channels,
                              int64_t length, double rate)
{
    SGM_TRY(sgm_recording_describe(recording, type, channels, length, rate));
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.unit = SGM_FULL_SCALE;
    sgm_use_full_scale(type, &channel);
    for (int64_t i = 0; i < channels; i++)
        SGM_TRY(sgm_signal_set_channel(recording->whole, i, &channel));
    return SGM_OK;
}

sgm_status sgm_audio_open(sgm_recording *recording, const sgm_recording_options *options)
{
    (void)options;
    sgm_audio *audio = recording->state = sgm_allocate(1, sizeof *audio);
    if (!audio)
        return SGM_ERROR_MEMORY;
    audio->input = &recording->file;
    recording->layout = SGM_INTERLEAVED;
    int64_t length = 0;
    SGM_TRY(connect_and_measure(recording, &length));
    const SF_INFO *info = &audio->info;
    SGM_TRY(sgm_audio_describe(recording, stored_type(audio), info->channels, length,
                               info->samplerate));
    SGM_TRY(add_detail(recording, "container", info->format & SF_FORMAT_TYPEMASK));
    return add_detail(recording, "encoding", info->format & SF_FORMAT_SUBMASK);
}
