/* Files without a header: interleaved samples that options describe, or IQ that an extension does.
 */
#include "base/memory.h"
#include "io/flat.h"

static sgm_status read_options(const char *path, const sgm_recording_options *options,
                               sgm_datatype *datatype, int64_t *channels)
{
    const char *name = options->raw_datatype;
    *datatype = sgm_datatype_of(options->raw_type);
    *channels = name && options->raw_channels == 0 ? 1 : options->raw_channels;
    if (name && options->raw_type != SGM_NO_TYPE)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: has a raw_type and a raw_datatype; give one",
                        path);
    if (name && !sgm_datatype_parse(name, datatype))
        return sgm_fail(SGM_ERROR_SYNTAX, "%s: '%.40s' is not a datatype such as cu8 or ri16_be",
                        path, name);
    if (sgm_type_size(datatype->part) == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: raw_type is %d, which is not an sgm_type", path,
                        (int)options->raw_type);
    if (*channels == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: a raw file does not say how many channels it has; add "
                        "--channel-count N",
                        path);
    if (*channels < 0 || *channels > SGM_MAX_CHANNELS)
        return sgm_fail(*channels < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%s: --channel-count is %" PRId64 "; it must be 1 to %d", path, *channels,
                        SGM_MAX_CHANNELS);
    return SGM_OK;
}

static sgm_status describe(sgm_recording *recording, sgm_datatype datatype, int64_t channels)
{
    recording->name = "raw";
    recording->layout = SGM_INTERLEAVED;
    recording->datatype = datatype;
    SGM_TRY(sgm_recording_describe(recording, sgm_datatype_held_as(datatype), channels,
                                   SGM_UNKNOWN_LENGTH, 0));
    for (int64_t i = 0; i < channels; i++)
        recording->whole->channels[i].offset = sgm_datatype_centring(datatype);
    if (!datatype.is_complex && !datatype.big_endian)
        return SGM_OK;
    const sgm_datatype_name name = sgm_datatype_name_of(datatype);
    SGM_TRY(sgm_recording_add_detail(recording, "datatype", name.text));
    return sgm_datatype_variant(datatype, &recording->variant);
}

sgm_status sgm_raw_describe(sgm_recording *recording, const sgm_recording_options *options)
{
    sgm_datatype datatype;
    int64_t channels = 0;
    SGM_TRY(read_options(recording->file.path, options, &datatype, &channels));
    return describe(recording, datatype, channels);
}

/* Sets the state and the length, and counts the bytes after the last whole instant. */
static sgm_status measure(sgm_recording *recording, int64_t offset, int64_t *spare)
{
    const sgm_flat flat = sgm_flat_of(recording->datatype, offset);
    const int64_t frame = recording->whole->channel_count * flat.size;
    recording->whole->length = (recording->file.size - offset) / frame;
    *spare = (recording->file.size - offset) % frame;
    return sgm_flat_state(flat, &recording->state);
}

static sgm_status open_raw(sgm_recording *recording, const sgm_recording_options *options)
{
    const sgm_file *file = &recording->file;
    SGM_TRY(sgm_raw_describe(recording, options));
    if (options->raw_offset < 0 || options->raw_offset > file->size)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: --raw-offset is %" PRId64 "; it must be 0 to the file's %" PRId64
                        " bytes",
                        file->path, options->raw_offset, file->size);
    int64_t spare = 0;
    SGM_TRY(measure(recording, options->raw_offset, &spare));
    if (spare == 0)
        return SGM_OK;
    /* Nothing else can show that the description is wrong, so this is not taken for truncation. */
    const int64_t channels = recording->whole->channel_count;
    return sgm_fail(
        SGM_ERROR_FORMAT,
        "%s: %" PRId64 " bytes as %" PRId64 " channel%s of %s leave %" PRId64
        " spare byte%s; check --channel-count, --raw and --raw-offset",
        file->path, file->size - options->raw_offset, channels, channels == 1 ? "" : "s",
        options->raw_datatype ? options->raw_datatype : sgm_type_name(options->raw_type), spare,
        spare == 1 ? "" : "s");
}

static const sgm_storage *raw_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const sgm_storage storage = {
        .name = "a raw file",
        .types = SGM_ALL_TYPES,
        .layout = SGM_INTERLEAVED,
        .has_datatypes = true,
    };
    return sgm_path_has_extension(path, "dat|bin|raw") ? &storage : NULL;
}

static sgm_status start_raw(sgm_writer *writer, const sgm_writer_options *options)
{
    (void)options;
    SGM_TRY(sgm_datatype_variant(writer->datatype, &writer->variant));
    return sgm_flat_state(sgm_flat_of(writer->datatype, 0), &writer->state);
}

const sgm_file_format sgm_raw_format = {
    .open = open_raw,
    .read = sgm_flat_read,
    .close = free,
    .storage = raw_storage,
    .extensions = ".dat .bin .raw",
    .start = start_raw,
    .write = sgm_flat_write,
    .discard = free,
};

#define IQ_STORAGE(type)                                                         \
    {                                                                            \
        .name = "an IQ file", .types = SGM_ALL_TYPES, .layout = SGM_INTERLEAVED, \
        .has_datatypes = true, .only = {                                         \
            .part = (type),                                                      \
            .is_complex = true                                                   \
        }                                                                        \
    }

static const sgm_storage *iq_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const struct {
        const char *extensions;
        sgm_storage storage;
    } kinds[] = {
        {"cu8|complex16u", IQ_STORAGE(SGM_U8)},
        {"cs8|ci8|sc8|complex16s", IQ_STORAGE(SGM_I8)},
        {"cu16", IQ_STORAGE(SGM_U16)},
        {"cs16|ci16|sc16", IQ_STORAGE(SGM_I16)},
        {"cu32", IQ_STORAGE(SGM_U32)},
        {"cs32|ci32", IQ_STORAGE(SGM_I32)},
        {"cf32|fc32|cfile|complex", IQ_STORAGE(SGM_F32)},
        {"cf64|fc64", IQ_STORAGE(SGM_F64)},
    };
    for (int i = 0; i < SGM_COUNT_OF(kinds); i++)
        if (sgm_path_has_extension(path, kinds[i].extensions))
            return &kinds[i].storage;
    return NULL;
}

static bool is_iq(const char *path, const unsigned char *head)
{
    (void)head;
    return iq_storage(path, NULL) != NULL;
}

static sgm_status open_iq(sgm_recording *recording, const sgm_recording_options *options)
{
    (void)options;
    int64_t spare = 0;
    SGM_TRY(describe(recording, iq_storage(recording->file.path, NULL)->only, 1));
    SGM_TRY(measure(recording, 0, &spare));
    if (spare == 0)
        return SGM_OK;
    return sgm_recording_warn(
        recording, "is truncated inside a sample; reading the %" PRId64 " that are whole",
        recording->whole->length);
}

const sgm_file_format sgm_iq_format = {
    .recognises = is_iq,
    .open = open_iq,
    .read = sgm_flat_read,
    .close = free,
    .storage = iq_storage,
    .extensions = ".cu8 .cs8 .cs16 .cf32",
    .start = start_raw,
    .write = sgm_flat_write,
    .discard = free,
};
