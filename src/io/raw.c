/* Files without a header: little-endian, interleaved samples. */
#include "io/flat.h"

#include <stdlib.h>

sgm_status sgm_raw_check(const char *path, const sgm_recording_options *options)
{
    if (sgm_type_size(options->raw_type) == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: raw_type is %d, which is not an sgm_type", path,
                        (int)options->raw_type);
    if (options->raw_channels == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: a raw file does not say how many channels it has; add "
                        "--channel-count N",
                        path);
    if (options->raw_channels < 0 || options->raw_channels > SGM_MAX_CHANNELS)
        return sgm_fail(options->raw_channels < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "%s: --channel-count is %" PRId64 "; it must be 1 to %d", path,
                        options->raw_channels, SGM_MAX_CHANNELS);
    return SGM_OK;
}

static sgm_status open_raw(sgm_recording *recording, const sgm_recording_options *options)
{
    const sgm_file *file = &recording->file;
    SGM_TRY(sgm_raw_check(file->path, options));
    if (options->raw_offset < 0 || options->raw_offset > file->size)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: --raw-offset is %" PRId64 "; it must be 0 to the file's %" PRId64
                        " bytes",
                        file->path, options->raw_offset, file->size);
    const sgm_flat flat = {.offset = options->raw_offset,
                           .size = sgm_packed_size(options->raw_type)};
    const int64_t bytes = recording->file.size - flat.offset;
    const int64_t frame = options->raw_channels * flat.size;
    /* Nothing else can show that the description is wrong, so this is not taken for truncation. */
    if (bytes % frame != 0)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: %" PRId64 " bytes as %" PRId64 " channel%s of %s leave %" PRId64
                        " spare byte%s; check --channel-count, --raw and --raw-offset",
                        recording->file.path, bytes, options->raw_channels,
                        options->raw_channels == 1 ? "" : "s", sgm_type_name(options->raw_type),
                        bytes % frame, bytes % frame == 1 ? "" : "s");
    recording->name = "raw";
    recording->layout = SGM_INTERLEAVED;
    SGM_TRY(sgm_flat_state(flat, &recording->state));
    return sgm_recording_describe(recording, options->raw_type, options->raw_channels,
                                  bytes / frame, 0);
}

static const sgm_storage *raw_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const sgm_storage storage = {
        .name = "a raw file",
        .types = SGM_ALL_TYPES,
        .layout = SGM_INTERLEAVED,
    };
    return sgm_path_has_extension(path, "dat|bin|raw") ? &storage : NULL;
}

static sgm_status start_raw(sgm_writer *writer, const sgm_writer_options *options)
{
    (void)options;
    return sgm_flat_state((sgm_flat){.size = sgm_packed_size(writer->signal->type)},
                          &writer->state);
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
