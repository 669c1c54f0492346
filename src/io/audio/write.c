/* Writing audio files. */
#include "base/memory.h"
#include "io/audio/audio.h"
#include "io/flat.h"
#include "io/output.h"

#include <limits.h>
#include <math.h>

/* libsndfile's limit. */
#define MAX_CHANNELS 1024

#define SHORT_INTEGERS (SGM_TYPE_BIT(SGM_I16) | SGM_TYPE_BIT(SGM_I24))
#define PCM_TYPES \
    (SHORT_INTEGERS | SGM_TYPE_BIT(SGM_I32) | SGM_TYPE_BIT(SGM_F32) | SGM_TYPE_BIT(SGM_F64))
#define STORAGE(name_, types_)                                                       \
    {                                                                                \
        .name = (name_), .types = (types_), .layout = SGM_INTERLEAVED, .audio = true \
    }

typedef struct container {
    const char *extensions;
    int format;
    int max_channels;
    int max_rate;
    sgm_storage storage;
} container;

/* AIFF lacks int8, since libsndfile counts the pad byte after an odd number of them as a sample. */
static const container containers[] = {
    {"wav|wave", SF_FORMAT_WAV, MAX_CHANNELS, INT_MAX,
     STORAGE("WAV", PCM_TYPES | SGM_TYPE_BIT(SGM_U8))},
    {"w64", SF_FORMAT_W64, MAX_CHANNELS, INT_MAX, STORAGE("W64", PCM_TYPES | SGM_TYPE_BIT(SGM_U8))},
    {"aiff|aif", SF_FORMAT_AIFF, MAX_CHANNELS, 1000000000, STORAGE("AIFF", PCM_TYPES)},
    {"caf", SF_FORMAT_CAF, MAX_CHANNELS, INT_MAX, STORAGE("CAF", PCM_TYPES | SGM_TYPE_BIT(SGM_I8))},
    {"flac", SF_FORMAT_FLAC, 8, 655350, STORAGE("FLAC", SHORT_INTEGERS | SGM_TYPE_BIT(SGM_I8))},
    {"ogg|oga",
     SF_FORMAT_OGG,
     255,
     200000,
     {"Ogg Vorbis", SGM_TYPE_BIT(SGM_F32), SGM_INTERLEAVED, .audio = true, .bounded = true,
      .is_lossy = true}},
};

static const int encodings[] = {
    [SGM_I8] = SF_FORMAT_PCM_S8,  [SGM_U8] = SF_FORMAT_PCM_U8,  [SGM_I16] = SF_FORMAT_PCM_16,
    [SGM_I24] = SF_FORMAT_PCM_24, [SGM_I32] = SF_FORMAT_PCM_32, [SGM_F32] = SF_FORMAT_FLOAT,
    [SGM_F64] = SF_FORMAT_DOUBLE,
};

static const container *find_container(const char *path)
{
    for (int i = 0; i < SGM_COUNT_OF(containers); i++)
        if (sgm_path_has_extension(path, containers[i].extensions))
            return &containers[i];
    return NULL;
}

const sgm_storage *sgm_audio_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    const container *kind = find_container(path);
    return kind ? &kind->storage : NULL;
}

static sgm_status check_rate(const char *path, const container *kind, double rate)
{
    const char *name = kind->storage.name;
    if (rate == 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: %s needs a sample rate, and none is known; give one with --rate", path,
                        name);
    if (rate != floor(rate))
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: %s needs a whole sample rate, not %.12g Hz; write .npy or .dat, "
                        "which can then be read with a whole --rate",
                        path, name, rate);
    if (rate > kind->max_rate)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: %s holds rates up to %d Hz, not %.12g; write .npy or .dat", path, name,
                        kind->max_rate, rate);
    if (kind->format == SF_FORMAT_FLAC && rate > UINT16_MAX && fmod(rate, 10) != 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: above 65535 Hz FLAC holds only multiples of 10, not %.12g; write .wav",
                        path, rate);
    return SGM_OK;
}

static int64_t sample_bytes(const sgm_signal *signal)
{
    return signal->length * signal->channel_count * sgm_packed_size(signal->type);
}

sgm_status sgm_audio_check(const char *path, const char *extension, const sgm_signal *signal)
{
    const container *kind = find_container(extension);
    if (signal->channel_count > kind->max_channels)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: %s holds up to %d channels, not %" PRId64
                        "; pick some with --channels, or write .npy or .dat",
                        path, kind->storage.name, kind->max_channels, signal->channel_count);
    SGM_TRY(check_rate(path, kind, signal->rate));
    const int64_t bytes = sample_bytes(signal);
    if (kind->format == SF_FORMAT_AIFF && bytes > SGM_MAX_BYTES_32)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: AIFF holds up to 4 GiB, not %" PRId64 " bytes; write .wav or .caf",
                        path, bytes);
    return SGM_OK;
}

static sgm_status choose_format(const char *path, const sgm_signal *signal, SF_INFO *info)
{
    const container *kind = find_container(path);
    const int64_t bytes = sample_bytes(signal);
    SGM_TRY(sgm_audio_check(path, path, signal));
    info->channels = (int)signal->channel_count;
    info->samplerate = (int)signal->rate;
    info->format =
        kind->format == SF_FORMAT_WAV && bytes > SGM_MAX_BYTES_32 ? SF_FORMAT_RF64 : kind->format;
    info->format |= kind->format == SF_FORMAT_OGG ? SF_FORMAT_VORBIS : encodings[signal->type];
    return SGM_OK;
}

sgm_status sgm_audio_start(sgm_writer *writer, const sgm_writer_options *options)
{
    (void)options;
    sgm_audio *audio = writer->state = sgm_allocate(1, sizeof *audio);
    if (!audio)
        return SGM_ERROR_MEMORY;
    audio->output = writer->output;
    SGM_TRY(choose_format(writer->output->path, writer->signal, &audio->info));
    SGM_TRY(sgm_audio_connect(audio));
    /* A float file's PEAK chunk costs a strided pass, and its time stamp makes equal runs differ.
     */
    if ((audio->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_WAV)
        sf_command(audio->handle, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    return audio->status;
}

/* libsndfile takes a sample's top bit from the top of the type given, and has no 8-bit type. */
static int64_t encode_bytes(sgm_audio *audio, int zero, int64_t count, const unsigned char *bytes)
{
    for (int64_t i = 0; i < count * audio->info.channels; i++)
        audio->scratch.shorts[i] = (short)((int8_t)(bytes[i] - zero) * 256);
    return sf_writef_short(audio->handle, audio->scratch.shorts, count);
}

static int64_t encode_int24(sgm_audio *audio, int64_t count, const int32_t *values)
{
    const int64_t total = count * audio->info.channels;
    for (int64_t i = 0; i < total; i++)
        audio->scratch.ints[i] = (int)((uint32_t)values[i] << 8);
    return sf_writef_int(audio->handle, audio->scratch.ints, count);
}

/* Encodes `count` instants, which fit the scratch space, and returns how many were taken. */
static int64_t encode(sgm_audio *audio, sgm_type type, int64_t count, const void *samples)
{
    switch (type) {
    case SGM_U8:
    case SGM_I8:
        return encode_bytes(audio, type == SGM_U8 ? 128 : 0, count, samples);
    case SGM_I16:
        return sf_writef_short(audio->handle, samples, count);
    case SGM_I24:
        return encode_int24(audio, count, samples);
    case SGM_I32:
        return sf_writef_int(audio->handle, samples, count);
    case SGM_F32:
        return sf_writef_float(audio->handle, samples, count);
    default:
        return sf_writef_double(audio->handle, samples, count);
    }
}

sgm_status sgm_audio_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    sgm_audio *audio = writer->state;
    const sgm_type type = writer->signal->type;
    const int64_t frame = audio->info.channels * (int64_t)sgm_type_size(type);
    /* Every type goes in pieces, as the Vorbis encoder copies what it is given to the stack. */
    const int64_t step = SGM_AUDIO_PIECE / audio->info.channels;
    for (int64_t done = 0; done < run.count; done += step) {
        const int64_t count = sgm_min(step, run.count - done);
        if (encode(audio, type, count, (const char *)samples + done * frame) != count ||
            audio->status != SGM_OK)
            return sgm_audio_fail(audio, sf_error(audio->handle));
    }
    return SGM_OK;
}

sgm_status sgm_audio_finish(sgm_writer *writer)
{
    sgm_audio *audio = writer->state;
    SGM_TRY(sgm_audio_check(writer->path, writer->path, writer->signal)); /* with its length */
    /* FLAC's header waits for the first sample, so an empty signal would leave an empty file. */
    if (writer->signal->length == 0 && (audio->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC)
        sf_command(audio->handle, SFC_UPDATE_HEADER_NOW, NULL, 0);
    const int code = sf_close(audio->handle);
    audio->handle = NULL;
    return code == 0 && audio->status == SGM_OK ? SGM_OK : sgm_audio_fail(audio, code);
}
