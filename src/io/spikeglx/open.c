/* Opening a SpikeGLX pair by either of its names. */
#include "io/spikeglx/spikeglx.h"

#include "base/memory.h"

#include <string.h>

static bool recognises(const char *path, const unsigned char *head)
{
    (void)head;
    if (!sgm_path_has_extension(path, "bin"))
        return sgm_path_has_extension(path, "meta");
    char *meta = sgm_path_beside(path, "meta");
    const bool found = !meta || sgm_path_exists(meta); /* opening reports a lack of memory */
    free(meta);
    return found;
}

static sgm_status open_part(const char *path, const char *extension, sgm_file *file)
{
    char *name = sgm_path_beside(path, extension);
    const sgm_status status = name ? sgm_file_open(name, file) : SGM_ERROR_MEMORY;
    free(name);
    return status;
}

/* Leaves the recording with its .bin as the file and its .meta as the companion. */
static sgm_status open_pair(sgm_recording *recording, const sgm_recording_options *options)
{
    if (sgm_path_has_extension(recording->file.path, "bin"))
        return open_part(recording->file.path, "meta", &recording->companion);
    recording->companion = recording->file;
    recording->file = (sgm_file){0};
    const sgm_status status = open_part(recording->companion.path, "bin", &recording->file);
    if (status != SGM_ERROR_FILE || sgm_path_exists(recording->file.path))
        return status;
    if (options->header_suffices)
        return sgm_recording_warn(recording, "is missing, so there are no samples");
    return sgm_fail(SGM_ERROR_FILE, "%s: its samples are missing; put %s beside it",
                    recording->companion.path, recording->file.path);
}

static sgm_status measure(sgm_recording *recording, const sgm_meta *meta)
{
    const int64_t frame = recording->whole->channel_count * (int64_t)sizeof(int16_t);
    const int64_t size = recording->file.size;
    const int64_t length = recording->whole->length = size / frame;
    int64_t stated = 0;
    SGM_TRY(sgm_meta_whole(meta, "fileSizeBytes", 0, SGM_MAX_POSITION, &stated));
    if (recording->file.descriptor < 0)
        return SGM_OK;
    if (!sgm_meta_text(meta, "fileSizeBytes"))
        return sgm_recording_warn(recording,
                                  "its .meta states no size, so the recording has not ended or was "
                                  "broken off; reading the %" PRId64 " samples that are there",
                                  length);
    if (size != stated)
        return sgm_recording_warn(recording,
                                  "%s %" PRId64 " bytes where its .meta states %" PRId64
                                  "; reading the %" PRId64 " samples that are there",
                                  size < stated ? "is truncated, with" : "has", size, stated,
                                  length);
    if (size % frame != 0)
        return sgm_recording_warn(recording,
                                  "%" PRId64 " channels leave %" PRId64
                                  " spare bytes; check nSavedChans in its .meta",
                                  recording->whole->channel_count, size % frame);
    return SGM_OK;
}

static sgm_status add_details(sgm_recording *recording, const sgm_glx_header *header)
{
    static const sgm_meta_entry keys[] = {
        {"probe", "imDatPrb_pn"},       {"probe_type", "imDatPrb_type"},
        {"probe_option", "imProbeOpt"}, {"serial", "imDatPrb_sn"},
        {"serial", "imProbeSN"},        {"card", "niDev1ProductName"},
        {"created", "fileCreateTime"},  {"first_sample", "firstSample"},
        {"app_version", "appVersion"},  {"notes", "userNotes"},
        {"stages", SGM_GLX_STAGES_KEY},
    };
    SGM_TRY(sgm_recording_add_detail(recording, "stream", sgm_glx_stream(header)));
    for (int i = 0; i < SGM_COUNT_OF(keys); i++) {
        const char *value = sgm_meta_text(&header->meta, keys[i].value);
        if (value)
            SGM_TRY(sgm_recording_add_detail(recording, keys[i].key, value));
    }
    const char *tool = sgm_glx_is_probe(header) ? sgm_glx_deskewed_by(header) : NULL;
    return tool ? sgm_recording_add_detail(recording, "deskewed_by", tool) : SGM_OK;
}

static sgm_status describe(sgm_recording *recording, sgm_glx_header *header)
{
    const sgm_meta *meta = &header->meta;
    SGM_TRY(sgm_glx_parse(recording->companion.path, recording->metadata, header));
    SGM_TRY(sgm_signal_select(header->signal, NULL, 0, &recording->whole));
    for (int i = 0; i < meta->warning_count; i++)
        SGM_TRY(sgm_recording_warn_of(recording, meta->path, meta->warnings[i]));
    SGM_TRY(measure(recording, meta));
    return add_details(recording, header);
}

static sgm_status open_spikeglx(sgm_recording *recording, const sgm_recording_options *options)
{
    recording->name = "spikeglx";
    recording->layout = SGM_INTERLEAVED;
    SGM_TRY(sgm_flat_state((sgm_flat){.size = sizeof(int16_t)}, &recording->state));
    SGM_TRY(open_pair(recording, options));
    SGM_TRY(sgm_file_read_text(&recording->companion, &recording->metadata));
    sgm_glx_header header = {0};
    const sgm_status status = describe(recording, &header);
    sgm_glx_release(&header);
    return status;
}

/* A .bin is a raw file unless there is a .meta to carry over. */
static const sgm_storage *spikeglx_storage(const char *path, const sgm_writer_options *options)
{
    static const sgm_storage storage = {
        .name = "a SpikeGLX file, unlike a .dat,",
        .types = SGM_TYPE_BIT(SGM_I16),
        .layout = SGM_INTERLEAVED,
    };
    const bool has_metadata = options->metadata || (options->source && options->source->metadata);
    return sgm_path_has_extension(path, has_metadata ? "bin|meta" : "meta") ? &storage : NULL;
}

const sgm_file_format sgm_spikeglx_format = {
    .recognises = recognises,
    .open = open_spikeglx,
    .read = sgm_flat_read,
    .close = free,
    .storage = spikeglx_storage,
    .is_pair = true,
    .start = sgm_glx_start,
    .write = sgm_glx_write,
    .finish = sgm_glx_finish,
    .discard = sgm_glx_discard,
};
