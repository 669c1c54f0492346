/* Opening a SigMF pair by either of its names, or an archive, whose recordings are its streams. */
#include "base/cache.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/sigmf/sigmf.h"
#include "io/sigmf/tar.h"

#include <stdio.h>
#include <string.h>

#define OWN_EXTENSIONS SGM_SIGMF_META "|" SGM_SIGMF_DATA "|" SGM_SIGMF_ARCHIVE

/* Each recording looks for its samples among these. */
#define MOST_MEMBERS 4096

/* Where a recording's samples lie in the recording's file. */
typedef struct dataset {
    sgm_range bytes;
    bool is_cut;
} dataset;

static bool is_compressed(const char *path)
{
    static const char archive[] = "." SGM_SIGMF_ARCHIVE ".";
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        if (sgm_starts_as(dot, archive) && sgm_is_among(dot + strlen(archive), "gz|xz|zip"))
            return true;
    return false;
}

static bool recognises(const char *path, const unsigned char *head)
{
    (void)head;
    return sgm_path_has_extension(path, OWN_EXTENSIONS "|sigmf-collection") || is_compressed(path);
}

/* The dataset that core:dataset names beside the metadata at `path`; NULL if it names none. */
static sgm_status named_dataset(const sgm_sigmf_header *header, const char *path, char **found)
{
    const char *name = sgm_sigmf_text(header->global, "core:dataset");
    *found = NULL;
    if (!name)
        return SGM_OK;
    if (!*name || strchr(name, '/'))
        return sgm_fail(
            SGM_ERROR_FORMAT,
            "%s: core:dataset is '%.80s'; it must name a file beside it, with no folder",
            header->path, name);
    *found = sgm_format("%.*s%s", (int)(sgm_path_name(path) - path), path, name);
    return *found ? SGM_OK : SGM_ERROR_MEMORY;
}

/* Takes over `path`. */
static sgm_status open_file(char *path, sgm_file *file)
{
    const sgm_status status = path ? sgm_file_open(path, file) : SGM_ERROR_MEMORY;
    free(path);
    return status;
}

static bool is_missing(sgm_status status, const sgm_file *file)
{
    return status == SGM_ERROR_FILE && !sgm_path_exists(file->path);
}

static sgm_status open_samples(sgm_recording *recording, const sgm_sigmf_header *header,
                               const sgm_recording_options *options)
{
    char *path = NULL;
    SGM_TRY(named_dataset(header, header->path, &path));
    const sgm_status status =
        open_file(path ? path : sgm_path_beside(header->path, SGM_SIGMF_DATA), &recording->file);
    if (!is_missing(status, &recording->file))
        return status;
    if (options->header_suffices)
        return sgm_recording_warn(recording, "is missing, so there are no samples");
    return sgm_fail(SGM_ERROR_FILE, "%s: its samples are missing; put %s beside it", header->path,
                    recording->file.path);
}

/* Leaves the recording with its samples as the file, and its metadata as the companion. */
static sgm_status open_pair(sgm_recording *recording, const sgm_recording_options *options,
                            sgm_sigmf_header *header, dataset *data)
{
    sgm_file *meta = &recording->companion;
    const char *path = recording->file.path;
    const sgm_status status = open_file(sgm_path_beside(path, SGM_SIGMF_META), meta);
    if (is_missing(status, meta))
        return sgm_fail(SGM_ERROR_FILE,
                        "%s: its metadata is missing; put %s beside it, or describe the samples "
                        "with --raw TYPE",
                        path, meta->path);
    SGM_TRY(status);
    SGM_TRY(sgm_sigmf_read_header(meta, (sgm_range){0, meta->size}, header));
    if (sgm_path_has_extension(path, SGM_SIGMF_META)) {
        sgm_file_close(&recording->file);
        recording->file = (sgm_file){0};
        SGM_TRY(open_samples(recording, header, options));
    }
    data->bytes.end = recording->file.size;
    return SGM_OK;
}

typedef struct contents {
    sgm_tar_member *members;
    int count;
} contents;

/* Leaves out the hidden twins that macOS gives each file. */
static sgm_status list_members(const sgm_file *file, contents *list)
{
    int64_t metadata = 0;
    for (int64_t at = 0; list->count <= MOST_MEMBERS;) {
        sgm_tar_member *member = &list->members[list->count];
        SGM_TRY(sgm_tar_next(file, &at, member));
        if (!*member->name)
            return SGM_OK;
        if (sgm_path_has_extension(member->name, SGM_SIGMF_META))
            metadata += sgm_range_size(member->bytes);
        if (metadata > SGM_MAX_METADATA)
            break;
        list->count += strncmp(sgm_path_name(member->name), "._", 2) != 0;
    }
    return sgm_fail(SGM_ERROR_LIMIT,
                    "%s: has over %d files or 16 MiB of metadata, which are the limits; unpack it "
                    "with tar",
                    file->path, MOST_MEMBERS);
}

static size_t stem_length(const char *name)
{
    return strlen(name) - strlen("." SGM_SIGMF_META);
}

static sgm_status read_member(const sgm_file *file, const contents *list, int index,
                              sgm_sigmf_header *header, dataset *data)
{
    const sgm_tar_member *meta = &list->members[index];
    SGM_TRY(sgm_sigmf_read_header(file, meta->bytes, header));
    char *named = NULL;
    SGM_TRY(named_dataset(header, meta->name, &named));
    const sgm_tar_member *found = NULL;
    for (const sgm_tar_member *own = list->members; own < list->members + list->count; own++)
        if ((named && strcmp(own->name, named) == 0) ||
            (strlen(own->name) == strlen(meta->name) &&
             strncmp(own->name, meta->name, stem_length(meta->name)) == 0 &&
             sgm_path_has_extension(own->name, SGM_SIGMF_DATA)))
            found = own;
    free(named);
    *data = found ? (dataset){found->bytes, found->is_cut} : (dataset){.is_cut = true};
    return SGM_OK;
}

static sgm_status add_stream(sgm_recording *recording, const contents *list, int index)
{
    sgm_sigmf_header header = {0};
    dataset data;
    int64_t spare = 0;
    const char *name = sgm_path_name(list->members[index].name);
    char stem[SGM_TAR_NAME_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)stem_length(name), name);
    sgm_status status = read_member(&recording->file, list, index, &header, &data);
    if (status == SGM_OK)
        status = sgm_recording_add_stream(
            recording, stem, header.channels,
            sgm_sigmf_length(&header, sgm_range_size(data.bytes), &spare), header.rate);
    sgm_sigmf_release(&header);
    return status;
}

static sgm_status choose_member(sgm_recording *recording, const sgm_recording_options *options,
                                contents *list, sgm_sigmf_header *header, dataset *data)
{
    SGM_TRY(list_members(&recording->file, list));
    int places[MOST_MEMBERS];
    int count = 0;
    for (int i = 0; i < list->count; i++) {
        if (sgm_path_has_extension(list->members[i].name, SGM_SIGMF_META)) {
            places[count++] = i;
            SGM_TRY(add_stream(recording, list, i));
        }
    }
    if (count == 0)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: has no .sigmf-meta in it, so it is cut off or no SigMF archive; get "
                        "a whole copy",
                        recording->file.path);
    SGM_TRY(sgm_recording_choose_stream(recording, options));
    return read_member(&recording->file, list, places[recording->stream], header, data);
}

static sgm_status open_archive(sgm_recording *recording, const sgm_recording_options *options,
                               sgm_sigmf_header *header, dataset *data)
{
    contents list = {.members = sgm_allocate_samples(MOST_MEMBERS + 1, sizeof *list.members)};
    const sgm_status status =
        list.members ? choose_member(recording, options, &list, header, data) : SGM_ERROR_MEMORY;
    free(list.members);
    return status;
}

static sgm_status check_extensions(sgm_recording *recording, const sgm_sigmf_header *header)
{
    const json_t *list = json_object_get(header->global, "core:extensions");
    const char *needed = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *extension = json_array_get(list, i);
        const char *name = sgm_sigmf_text(extension, "name");
        const char *version = sgm_sigmf_text(extension, "version");
        const bool is_ours = name && strcmp(name, SGM_SIGMF_EXTENSION) == 0;
        if (is_ours && version && strtol(version, NULL, 10) > 1)
            return sgm_fail(SGM_ERROR_UNSUPPORTED,
                            "%s: has version %.20s of Sigmill's keys, and this one reads 1.x; "
                            "upgrade it",
                            header->path, version);
        if (!is_ours && name && json_is_false(json_object_get(extension, "optional")))
            needed = name;
    }
    return needed ? sgm_recording_warn(recording,
                                       "asks for the extension '%s', which Sigmill does not know; "
                                       "its samples are read by the core's keys alone",
                                       needed)
                  : SGM_OK;
}

/* SigMF states no length, so only what reaches past the end can show that samples are missing. */
static sgm_status check_length(sgm_recording *recording, const sgm_sigmf_header *header,
                               bool is_cut)
{
    const int64_t length = recording->whole->length;
    int64_t described = header->captures[header->capture_count - 1].first;
    const json_t *list = json_object_get(header->root, "annotations");
    for (size_t i = 0; i < json_array_size(list); i++) {
        sgm_range span;
        SGM_TRY(sgm_sigmf_span(header, json_array_get(list, i), length, &span));
        described = sgm_max(described, span.end);
    }
    if (recording->file.descriptor < 0 || (!is_cut && described <= length))
        return SGM_OK;
    return sgm_recording_warn(recording,
                              "is truncated, or its metadata is another's: %s; reading the %" PRId64
                              " samples that are there",
                              described > length ? "that goes on past its end" : "it ends early",
                              length);
}

static sgm_status add_details(sgm_recording *recording, const sgm_sigmf_header *header)
{
    static const char *const keys[][2] = {
        {"description", "core:description"},
        {"author", "core:author"},
        {"hardware", "core:hw"},
        {"recorder", "core:recorder"},
        {"license", "core:license"},
        {"stages", "sigmill:stages"},
    };
    const sgm_datatype_name datatype = sgm_datatype_name_of(header->datatype);
    char captures[24];
    snprintf(captures, sizeof captures, "%" PRId64, header->capture_count);
    SGM_TRY(sgm_recording_add_detail(recording, "datatype", datatype.text));
    SGM_TRY(sgm_recording_add_detail(recording, "captures", captures));
    for (int i = 0; i < SGM_COUNT_OF(keys); i++) {
        const char *value = sgm_sigmf_text(header->global, keys[i][1]);
        if (value && *value)
            SGM_TRY(sgm_recording_add_detail(recording, keys[i][0], value));
    }
    if (sgm_datatype_centring(header->datatype) == 0 || recording->whole->channels[0].offset != 0)
        return SGM_OK;
    return sgm_recording_warn(recording,
                              "holds unsigned IQ, whose values are taken as stored, around %.1f; "
                              "to centre them, read the .sigmf-data with --raw %s",
                              -sgm_datatype_centring(header->datatype), datatype.text);
}

/* A pyramid goes by the file of samples, so it must hear of metadata that reads them otherwise. */
static sgm_status name_variant(sgm_recording *recording, const sgm_sigmf_header *header)
{
    uint64_t hash = SGM_HASH_START;
    for (int64_t i = 0; i < header->capture_count; i++) {
        const int64_t place[] = {header->captures[i].first, header->captures[i].offset};
        hash = sgm_hash(hash, place, sizeof place);
    }
    const sgm_sigmf_capture *last = &header->captures[header->capture_count - 1];
    if (last->offset / header->frame == last->first && last->offset % header->frame == 0)
        return sgm_datatype_variant(header->datatype, &recording->variant);
    recording->variant =
        sgm_format("%s %016" PRIx64, sgm_datatype_name_of(header->datatype).text, hash);
    return recording->variant ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status open_sigmf(sgm_recording *recording, const sgm_recording_options *options)
{
    const char *path = recording->file.path;
    if (!sgm_path_has_extension(path, OWN_EXTENSIONS))
        return sgm_fail(SGM_ERROR_UNSUPPORTED, "%s: is %s", path,
                        is_compressed(path)
                            ? "a compressed archive; unpack it and name its .sigmf-meta"
                            : "a list of recordings; name the .sigmf-meta of one");
    sgm_sigmf_reader *own = recording->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    sgm_sigmf_header *header = &own->header;
    dataset data = {0};
    SGM_TRY(sgm_path_has_extension(path, SGM_SIGMF_ARCHIVE)
                ? open_archive(recording, options, header, &data)
                : open_pair(recording, options, header, &data));
    recording->name = "sigmf";
    recording->layout = SGM_INTERLEAVED;
    recording->datatype = header->datatype;
    own->flat = sgm_flat_of(header->datatype, data.bytes.begin);
    int64_t spare = 0;
    const int64_t length = sgm_sigmf_length(header, sgm_range_size(data.bytes), &spare);
    SGM_TRY(sgm_recording_describe(recording, sgm_datatype_held_as(header->datatype),
                                   header->channels, length, header->rate));
    SGM_TRY(check_extensions(recording, header));
    SGM_TRY(sgm_sigmf_read_channels(header, recording->whole));
    SGM_TRY(check_length(recording, header, data.is_cut || spare > 0));
    SGM_TRY(sgm_sigmf_read_captures(recording, header->rate > 0 ? header->rate : options->rate));
    SGM_TRY(add_details(recording, header));
    return name_variant(recording, header);
}

/* Captures that no header bytes part are read at once. */
static sgm_status read_sigmf(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    const sgm_sigmf_reader *own = recording->state;
    const sgm_sigmf_header *header = &own->header;
    const sgm_type type = recording->whole->type;
    const sgm_sigmf_capture *capture = sgm_sigmf_capture_at(header, run.first);
    const sgm_sigmf_capture *last = sgm_sigmf_capture_at(header, run.first + run.count - 1);
    for (int64_t at = run.first; capture <= last; capture++) {
        const int64_t offset = capture->offset + (at - capture->first) * header->frame;
        while (capture < last &&
               capture[1].offset == offset + (capture[1].first - at) * header->frame)
            capture++;
        const int64_t end = capture < last ? capture[1].first : run.first + run.count;
        const int64_t done = (at - run.first) * header->channels * (int64_t)sgm_type_size(type);
        SGM_TRY(sgm_flat_read_at(&own->flat, &recording->file, own->flat.offset + offset, type,
                                 (end - at) * header->channels, (char *)samples + done));
        at = end;
    }
    return SGM_OK;
}

static void close_sigmf(void *state)
{
    sgm_sigmf_release(&((sgm_sigmf_reader *)state)->header);
    free(state);
}

static const sgm_storage *sigmf_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const sgm_storage storage = {
        .name = "SigMF",
        .types = SGM_ALL_TYPES &
                 ~(SGM_TYPE_BIT(SGM_I24) | SGM_TYPE_BIT(SGM_I64) | SGM_TYPE_BIT(SGM_U64)),
        .layout = SGM_INTERLEAVED,
        .physical_after_stages = true,
        .has_datatypes = true,
    };
    return sgm_path_has_extension(path, OWN_EXTENSIONS) ? &storage : NULL;
}

const sgm_file_format sgm_sigmf_format = {
    .recognises = recognises,
    .open = open_sigmf,
    .read = read_sigmf,
    .reads_in_parallel = true,
    .annotate = sgm_sigmf_annotate,
    .close = close_sigmf,
    .storage = sigmf_storage,
    .extensions = ".sigmf-meta .sigmf",
    .is_pair = true,
    .keeps_timeline = true,
    .start = sgm_sigmf_start,
    .write = sgm_flat_write,
    .finish = sgm_sigmf_finish,
    .discard = sgm_sigmf_discard,
};
