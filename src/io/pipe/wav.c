/* WAV whose length is not known in advance. libsndfile writes none to a pipe, and stops reading one
 * at the made-up size in its header, so the headers are handled here. */
#include "base/memory.h"
#include "io/audio/audio.h"
#include "io/flat.h"
#include "io/output.h"

#include <string.h>

enum {
    TAG_PCM = 1,
    TAG_FLOAT = 3,
    TAG_EXTENSIBLE = 0xfffe,
    FORMAT_BYTES = 16,     /* of a plain fmt chunk */
    EXTENSIBLE_BYTES = 40, /* of one with the true tag at byte 24 */
    SIZES_BYTES = 28,      /* of RF64's ds64 chunk */
    LONGEST_HEADER = 96,   /* that is written */
};

/* Programs that cannot know a size state nearly 2 GiB (SoX, arecord) or 4 GiB (FFmpeg). */
static bool is_made_up(int64_t size)
{
    return (size <= 2 * SGM_GIB && size >= 2 * SGM_GIB - 128 * SGM_KIB) || size >= SGM_MAX_BYTES_32;
}

typedef struct header_reader {
    const sgm_file *file;
    int64_t used;
    int64_t riff_size;
    int64_t long_size; /* of the samples, by a ds64 chunk; or 0 */
    unsigned char format[EXTENSIBLE_BYTES];
} header_reader;

static sgm_status fail_header(const header_reader *own, const char *cause)
{
    return sgm_fail(SGM_ERROR_FORMAT,
                    "%s: %s; a pipe carries WAV with integer or float samples, or bare samples "
                    "that --raw TYPE --channel-count N describe, or a table with --separator",
                    own->file->path, cause);
}

/* Takes `size` bytes, and keeps the first `room` of them. */
static sgm_status take(header_reader *own, int64_t size, unsigned char *kept, int64_t room)
{
    unsigned char dropped[4096];
    if (size > SGM_MAX_METADATA - own->used)
        return sgm_fail(SGM_ERROR_LIMIT, "%s: its header is over the 16 MiB that are allowed",
                        own->file->path);
    for (int64_t done = 0, got = 0; done < size; done += sgm_max(got, 0)) {
        const int64_t most =
            sgm_min(size - done, done < room ? room - done : (int64_t)sizeof dropped);
        SGM_TRY(sgm_file_receive(own->file, -1, most, done < room ? kept + done : dropped, &got));
        if (got == 0)
            return fail_header(own, own->used + done == 0 ? "is empty" : "ends before any sample");
    }
    own->used += size;
    return SGM_OK;
}

static int64_t field(const unsigned char *bytes, int size)
{
    return (int64_t)(sgm_unpack_integer(bytes, size, false) % SGM_MAX_POSITION);
}

static sgm_status describe(sgm_recording *recording, const header_reader *own)
{
    static const sgm_type integers[9] = {[1] = SGM_U8, [2] = SGM_I16, [3] = SGM_I24, [4] = SGM_I32};
    static const sgm_type floats[9] = {[4] = SGM_F32, [8] = SGM_F64};
    const unsigned char *format = own->format;
    const int64_t tag = field(format + (field(format, 2) == TAG_EXTENSIBLE ? 24 : 0), 2);
    const int64_t channels = field(format + 2, 2);
    const int64_t rate = field(format + 4, 4);
    const int64_t size = sgm_divide_up(field(format + 14, 2), 8);
    if (channels == 0 || rate == 0)
        return fail_header(own, "its header states no channels or no rate");
    if (size > 8 || (tag != TAG_PCM && tag != TAG_FLOAT) ||
        (tag == TAG_PCM ? integers : floats)[size] == SGM_NO_TYPE)
        return fail_header(own, "its samples are compressed, or of an unusual width");
    if (field(format + 12, 2) != channels * size)
        return fail_header(own, "its header contradicts itself on the size of a sample");
    return sgm_audio_describe(recording, (tag == TAG_PCM ? integers : floats)[size], channels,
                              SGM_UNKNOWN_LENGTH, (double)rate);
}

static int64_t stated_bytes(const header_reader *own, int64_t size)
{
    if (size == UINT32_MAX && own->long_size > 0)
        return own->long_size;
    /* Some writers leave every size as it was before the first sample. */
    const bool is_blank = size == 0 && (own->riff_size <= own->used || is_made_up(own->riff_size));
    return is_blank || is_made_up(size) ? -1 : size;
}

sgm_status sgm_wav_receive_header(sgm_recording *recording, int64_t *bytes)
{
    header_reader own = {.file = &recording->file};
    unsigned char head[12];
    recording->name = "wav";
    SGM_TRY(take(&own, sizeof head, head, sizeof head));
    if ((memcmp(head, "RIFF", 4) != 0 && memcmp(head, "RF64", 4) != 0) ||
        memcmp(head + 8, "WAVE", 4) != 0)
        return fail_header(&own, "has no WAV header");
    own.riff_size = field(head + 4, 4);
    for (;;) {
        SGM_TRY(take(&own, 8, head, 8));
        const int64_t size = field(head + 4, 4);
        if (memcmp(head, "data", 4) == 0) {
            *bytes = stated_bytes(&own, size);
            return describe(recording, &own);
        }
        unsigned char start[EXTENSIBLE_BYTES] = {0};
        SGM_TRY(take(&own, size + size % 2, start, sizeof start));
        if (memcmp(head, "fmt ", 4) == 0)
            memcpy(own.format, start, sizeof start);
        if (memcmp(head, "ds64", 4) == 0)
            own.long_size = field(start + 8, 8);
    }
}

typedef struct header {
    unsigned char bytes[LONGEST_HEADER];
    int size;
} header;

static void put_name(header *made, const char *name)
{
    for (int i = 0; i < 4; i++)
        made->bytes[made->size++] = (unsigned char)name[i];
}

static void put(header *made, int64_t value, int size)
{
    memcpy(made->bytes + made->size, &value, (size_t)size);
    made->size += size;
}

static int64_t frame_bytes(const sgm_signal *signal)
{
    return signal->channel_count * sgm_packed_size(signal->type);
}

static void put_format(header *made, const sgm_signal *signal)
{
    const bool is_integer = sgm_type_is_integer(signal->type);
    put_name(made, "fmt ");
    put(made, FORMAT_BYTES + (is_integer ? 0 : 2), 4);
    put(made, is_integer ? TAG_PCM : TAG_FLOAT, 2);
    put(made, signal->channel_count, 2);
    put(made, (int64_t)signal->rate, 4);
    put(made, sgm_min((int64_t)signal->rate * frame_bytes(signal), UINT32_MAX), 4);
    put(made, frame_bytes(signal), 2);
    put(made, sgm_type_bits(signal->type), 2);
    if (!is_integer)
        put(made, 0, 2); /* the size of an extension, which all but PCM must state */
}

/* A file keeps room for the sizes of RF64, which it becomes if it grows past 4 GiB. */
static header make_header(const sgm_signal *signal, bool is_pipe)
{
    header format = {0};
    put_format(&format, signal);
    const int64_t bytes = signal->length * frame_bytes(signal);
    const int64_t riff_size =
        12 + (is_pipe ? 0 : 8 + SIZES_BYTES) + format.size + bytes + (bytes & 1);
    const bool fits = bytes >= 0 && bytes <= SGM_MAX_BYTES_32;
    const bool is_long = !is_pipe && bytes > SGM_MAX_BYTES_32;
    header made = {0};
    put_name(&made, is_long ? "RF64" : "RIFF");
    put(&made, fits ? riff_size : UINT32_MAX, 4);
    put_name(&made, "WAVE");
    if (!is_pipe) {
        put_name(&made, is_long ? "ds64" : "JUNK");
        put(&made, SIZES_BYTES, 4);
        put(&made, is_long ? riff_size : 0, 8);
        put(&made, is_long ? bytes : 0, 8);
        put(&made, is_long ? signal->length : 0, 8);
        put(&made, 0, 4);
    }
    put_format(&made, signal);
    put_name(&made, "data");
    put(&made, fits ? bytes : UINT32_MAX, 4);
    return made;
}

typedef struct wav_writer {
    sgm_flat flat; /* first, for the flat writer */
    bool is_open_ended;
} wav_writer;

static sgm_status start_wav(sgm_writer *writer, const sgm_writer_options *options)
{
    (void)options;
    const sgm_signal *signal = writer->signal;
    SGM_TRY(sgm_audio_check(writer->path, ".wav", signal));
    wav_writer *own = writer->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    const header made = make_header(signal, writer->output->is_pipe);
    own->flat = (sgm_flat){.offset = made.size, .size = sgm_packed_size(signal->type)};
    own->is_open_ended =
        writer->output->is_pipe && field(made.bytes + made.size - 4, 4) == UINT32_MAX;
    return sgm_output_write(writer->output, made.bytes, (size_t)made.size);
}

static sgm_status finish_wav(sgm_writer *writer)
{
    const wav_writer *own = writer->state;
    /* Where no size is stated, a reader would take the pad byte for a sample. */
    if (writer->output->size % 2 != 0 && !own->is_open_ended)
        SGM_TRY(sgm_output_write(writer->output, "", 1));
    if (writer->output->is_pipe)
        return SGM_OK;
    const header made = make_header(writer->signal, false);
    return sgm_output_write_at(writer->output, 0, made.bytes, made.size);
}

const sgm_file_format sgm_wav_stream_format = {
    .start = start_wav,
    .write = sgm_flat_write,
    .finish = finish_wav,
    .discard = free,
};
