/* Opening Open Ephys recordings: the streams of all that a path stands for are one list. */
#include "base/memory.h"
#include "base/text.h"
#include "io/json.h"
#include "io/openephys/openephys.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

static bool recognises(const char *path, const unsigned char *head)
{
    (void)head;
    if (!sgm_is_among(sgm_path_name(path), SGM_OE_SAMPLES))
        return sgm_path_has_extension(path, "oebin");
    sgm_oe_tree tree = {0};
    /* A search fails only for lack of memory, which opening then reports. */
    const bool found = sgm_oe_find(path, &tree) != SGM_OK || tree.count > 0;
    sgm_oe_release_tree(&tree);
    return found;
}

/* Makes that structure.oebin the companion, and its contents the state's. */
static sgm_status load_structure(sgm_recording *recording, const char *path)
{
    sgm_oe_state *own = recording->state;
    sgm_file *file = &recording->companion;
    if (file->path && strcmp(file->path, path) == 0)
        return SGM_OK;
    sgm_file_close(file);
    SGM_TRY(sgm_file_open(path, file));
    char *text = NULL;
    json_error_t error;
    json_decref(own->structure);
    own->structure = NULL;
    sgm_status status = sgm_file_read_text(file, &text);
    if (status == SGM_OK)
        status = sgm_json_parse(text, strlen(text), 0, &own->structure, &error);
    free(text);
    SGM_TRY(status);
    if (!own->structure)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: is damaged in line %d (%s); get a sound copy", path,
                        error.line, error.text);
    return SGM_OK;
}

static int64_t channels_of(const json_t *stream)
{
    return (int64_t)json_array_size(json_object_get(stream, "channels"));
}

static double rate_of(const json_t *stream)
{
    return json_number_value(json_object_get(stream, "sample_rate"));
}

static sgm_status check_stream(const char *path, const json_t *stream, size_t index)
{
    const json_t *stated = json_object_get(stream, "num_channels");
    const char *wanted = NULL;
    if (sgm_oe_folder_length(stream) == 0)
        wanted = "a folder_name inside the recording";
    else if (!(rate_of(stream) > 0))
        wanted = "a sample_rate above 0";
    else if (channels_of(stream) < 1 || channels_of(stream) > SGM_MAX_CHANNELS)
        wanted = "a list of 1 to 65536 channels";
    else if (stated && json_number_value(stated) != (double)channels_of(stream))
        wanted = "a num_channels that agrees with its list of channels";
    if (wanted)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: its stream %zu needs %s; get a sound copy", path,
                        index, wanted);
    return SGM_OK;
}

/* Where a listed stream is described. */
typedef struct origin {
    int structure;
    size_t entry;
} origin;

typedef struct listing {
    sgm_oe_tree tree;
    size_t shared; /* the start of the tree's paths that they have in common, up to a slash */
    origin *origins;
    int missing;        /* streams without a file of samples */
    bool takes_missing; /* those are listed too */
} listing;

static size_t shared_folders(const sgm_oe_tree *tree)
{
    const char *first = tree->paths[0];
    const char *last = tree->paths[tree->count - 1];
    size_t shared = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        if (first[i] == '/')
            shared = i + 1;
    return shared;
}

/* A stream is named by its folder, after those that tell its recording from the others. */
static sgm_status add_stream(sgm_recording *recording, listing *all, origin from,
                             const json_t *stream, int64_t bytes)
{
    const int count = recording->stream_count;
    origin *origins = sgm_reallocate(all->origins, count + 1, sizeof *origins);
    if (!origins)
        return SGM_ERROR_MEMORY;
    all->origins = origins;
    origins[count] = from;
    const char *own = all->tree.paths[from.structure] + all->shared;
    char *name = sgm_format("%.*s%.*s", (int)(sgm_path_name(own) - own), own,
                            sgm_oe_folder_length(stream), sgm_oe_text(stream, "folder_name"));
    if (!name)
        return SGM_ERROR_MEMORY;
    const int64_t length = bytes / (channels_of(stream) * (int64_t)sizeof(int16_t));
    const sgm_status status =
        sgm_recording_add_stream(recording, name, channels_of(stream), length, rate_of(stream));
    free(name);
    return status;
}

static sgm_status list_stream(sgm_recording *recording, listing *all, origin from,
                              const json_t *stream)
{
    const char *structure = recording->companion.path;
    const char *only = all->tree.only;
    const size_t length = (size_t)sgm_oe_folder_length(stream);
    if (only &&
        (strlen(only) != length || strncmp(only, sgm_oe_text(stream, "folder_name"), length) != 0))
        return SGM_OK;
    SGM_TRY(check_stream(structure, stream, from.entry));
    char *path = sgm_oe_samples_path(structure, stream);
    if (!path)
        return SGM_ERROR_MEMORY;
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    sgm_status status = SGM_OK;
    if (exists || all->takes_missing)
        status = add_stream(recording, all, from, stream, exists ? facts.st_size : 0);
    else
        status = sgm_recording_warn_of(recording, path, "is missing, so its stream has no samples");
    all->missing += !exists;
    free(path);
    return status;
}

static sgm_status list_streams(sgm_recording *recording, listing *all)
{
    const sgm_oe_state *own = recording->state;
    for (int i = 0; i < all->tree.count; i++) {
        SGM_TRY(load_structure(recording, all->tree.paths[i]));
        const json_t *streams = json_object_get(own->structure, "continuous");
        for (size_t entry = 0; entry < json_array_size(streams); entry++)
            SGM_TRY(
                list_stream(recording, all, (origin){i, entry}, json_array_get(streams, entry)));
    }
    return SGM_OK;
}

static sgm_status find_streams(sgm_recording *recording, const sgm_recording_options *options,
                               listing *all)
{
    const char *path = recording->file.path;
    SGM_TRY(sgm_oe_find(path, &all->tree));
    if (all->tree.count == 0)
        return sgm_fail(SGM_ERROR_FILE,
                        "%s: is a directory without an Open Ephys " SGM_OE_STRUCTURE
                        "; name a recording inside it",
                        path);
    all->shared = shared_folders(&all->tree);
    SGM_TRY(list_streams(recording, all));
    all->takes_missing = recording->stream_count == 0 && options->header_suffices;
    if (all->takes_missing)
        SGM_TRY(list_streams(recording, all));
    if (recording->stream_count > 0)
        return SGM_OK;
    if (all->missing > 0)
        return sgm_fail(SGM_ERROR_FILE,
                        "%s: its samples are missing; put the folder 'continuous' beside it",
                        recording->companion.path);
    return sgm_fail(SGM_ERROR_FORMAT, "%s: lists no %s; name another recording",
                    recording->companion.path,
                    all->tree.only ? "stream in the folder that was named" : "continuous stream");
}

static sgm_status open_samples(sgm_recording *recording, bool may_be_missing)
{
    const json_t *stream = ((const sgm_oe_state *)recording->state)->stream;
    char *path = sgm_oe_samples_path(recording->companion.path, stream);
    if (!path)
        return SGM_ERROR_MEMORY;
    sgm_file_close(&recording->file);
    recording->file = (sgm_file){0};
    const sgm_status status = sgm_file_open(path, &recording->file);
    free(path);
    if (status != SGM_ERROR_FILE || !may_be_missing)
        SGM_TRY(status);
    const int64_t frame = channels_of(stream) * (int64_t)sizeof(int16_t);
    const int64_t length = recording->file.size / frame;
    SGM_TRY(
        sgm_recording_describe(recording, SGM_I16, channels_of(stream), length, rate_of(stream)));
    if (recording->file.size % frame == 0)
        return SGM_OK;
    return sgm_recording_warn(recording,
                              "is truncated, with %" PRId64 " spare bytes; reading the %" PRId64
                              " samples that are whole",
                              recording->file.size % frame, length);
}

static sgm_status add_detail(sgm_recording *recording, const char *key, const json_t *object,
                             const char *member)
{
    const char *value = sgm_oe_text(object, member);
    return *value ? sgm_recording_add_detail(recording, key, value) : SGM_OK;
}

static sgm_status open_stream(sgm_recording *recording, const sgm_recording_options *options,
                              listing *all)
{
    sgm_oe_state *own = recording->state;
    SGM_TRY(find_streams(recording, options, all));
    SGM_TRY(sgm_recording_choose_stream(recording, options));
    const origin from = all->origins[recording->stream];
    SGM_TRY(load_structure(recording, all->tree.paths[from.structure]));
    own->stream = json_array_get(json_object_get(own->structure, "continuous"), from.entry);
    /* Again, since the file may have been read a second time. */
    SGM_TRY(check_stream(recording->companion.path, own->stream, from.entry));
    SGM_TRY(open_samples(recording, all->takes_missing));
    SGM_TRY(sgm_oe_describe_channels(recording));
    SGM_TRY(add_detail(recording, "source", own->stream, "source_processor_name"));
    SGM_TRY(add_detail(recording, "app_version", own->structure, "GUI version"));
    return sgm_oe_check_times(recording);
}

static sgm_status open_openephys(sgm_recording *recording, const sgm_recording_options *options)
{
    recording->name = "openephys";
    recording->layout = SGM_INTERLEAVED;
    sgm_oe_state *own = recording->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->flat.size = sizeof(int16_t);
    listing all = {0};
    const sgm_status status = open_stream(recording, options, &all);
    sgm_oe_release_tree(&all.tree);
    free(all.origins);
    return status;
}

static void close_openephys(void *state)
{
    json_decref(((sgm_oe_state *)state)->structure);
    free(state);
}

const sgm_file_format sgm_openephys_format = {
    .recognises = recognises,
    .open = open_openephys,
    .read = sgm_flat_read,
    .annotate = sgm_oe_annotate,
    .close = close_openephys,
    .is_pair = true,
};
