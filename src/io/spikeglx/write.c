/* Writing a SpikeGLX pair: the samples, and their source's .meta with what has changed. */
#include "base/memory.h"
#include "base/printing.h"
#include "io/output.h"
#include "io/spikeglx/spikeglx.h"

#include <math.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <string.h>

#define SHA1_BYTES 20

/* From this size on, a run is hashed on a thread of its own while it is written. */
#define OVERLAPPED_RUN SGM_MIB

/* Gains within this of each other differ by rounding alone. */
#define SAME_GAIN 1e-12

#define MOST_CHANGES 24

/* What a .meta says of many channels at once. */
typedef struct scaling {
    const char *unit; /* NULL until it has a channel */
    double top;       /* of the converter's range, from which their gains follow */
} scaling;

typedef struct pair_writer {
    sgm_glx_header header; /* the source's */
    bool *kept;            /* for each of its channels */
    scaling analog;
    scaling auxiliary; /* only if a stage has left those channels in another unit */
    int64_t first;

    EVP_MD_CTX *hash;
    const void *run; /* what is being hashed */
    size_t run_bytes;
    bool hash_failed;
} pair_writer;

/* The keys that differ from the source's. A value is printed into `file` after its key is begun. */
typedef struct changes {
    FILE *file;
    char *values; /* each ends with a zero */
    size_t size;
    sgm_meta_entry entries[MOST_CHANGES];
    int count;
} changes;

static sgm_status match_scale(scaling *all, const char *path, double old_top,
                              const sgm_channel *old, const sgm_channel *now)
{
    const double scale = now->gain / old->gain;
    const double top = fabs(scale - 1) < SAME_GAIN ? old_top : old_top * scale;
    if (!all->unit)
        *all = (scaling){now->unit, top};
    if (strcmp(now->unit, all->unit) != 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: a .meta has one unit, and %s is in '%.20s' after others in '%.20s'; "
                        "drop excluded channels with --channels instead, or write .dat or .npy",
                        path, now->name, now->unit, all->unit);
    if (!(fabs(top / all->top - 1) < 2 * SAME_GAIN) || !isnormal(top) || scale < 0 ||
        now->offset != 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: a .meta can only scale all channels' gains alike, and that of %s "
                        "would go from %g to %g; leave out --scale, or write .dat or .npy",
                        path, now->name, old->gain, now->gain);
    return SGM_OK;
}

/* The source's channel that the next of the signal stands for. `at` starts at 0. */
static const sgm_channel *next_kept(const pair_writer *own, int64_t *at)
{
    while (!own->kept[*at])
        ++*at;
    return &own->header.signal->channels[(*at)++];
}

static double top_of(const pair_writer *own, const sgm_channel *old)
{
    return old->kind == SGM_CHANNEL_AUXILIARY ? own->header.auxiliary_top : own->header.top;
}

/* After a change of unit all channels come with one gain, and a .meta cannot say that. Those that
 * kept their unit get their counts back. Of the others, the most amplified has the new gain, and
 * the rest keep their proportions to it. */
static void adapt_gains(const pair_writer *own, sgm_signal *signal)
{
    double finest = INFINITY;
    for (int64_t i = 0, at = 0; i < signal->channel_count; i++) {
        const sgm_channel *old = next_kept(own, &at);
        if (strcmp(old->unit, signal->channels[i].unit) != 0)
            finest = fmin(finest, old->gain / top_of(own, old));
    }
    for (int64_t i = 0, at = 0; isfinite(finest) && i < signal->channel_count; i++) {
        const sgm_channel *old = next_kept(own, &at);
        sgm_channel *now = &signal->channels[i];
        now->gain = strcmp(old->unit, now->unit) == 0
                        ? old->gain
                        : now->gain * (old->gain / top_of(own, old) / finest);
    }
}

static bool has_auxiliary_unit(const pair_writer *own, const sgm_signal *signal)
{
    const char *units[2] = {NULL, NULL}; /* of a signal channel, and of an auxiliary one */
    for (int64_t i = 0, at = 0; i < signal->channel_count; i++) {
        const sgm_channel *old = next_kept(own, &at);
        if (old->kind != SGM_CHANNEL_DIGITAL)
            units[old->kind == SGM_CHANNEL_AUXILIARY] = signal->channels[i].unit;
    }
    return units[0] && units[1] && strcmp(units[0], units[1]) != 0;
}

static sgm_status match_scales(pair_writer *own, const char *path, const sgm_signal *signal)
{
    const bool splits = has_auxiliary_unit(own, signal);
    for (int64_t i = 0, at = 0; i < signal->channel_count; i++) {
        const sgm_channel *old = next_kept(own, &at);
        scaling *all =
            splits && old->kind == SGM_CHANNEL_AUXILIARY ? &own->auxiliary : &own->analog;
        if (old->kind != SGM_CHANNEL_DIGITAL)
            SGM_TRY(match_scale(all, path, top_of(own, old), old, &signal->channels[i]));
    }
    return SGM_OK;
}

/* The format has no way to say that channels were reordered, repeated or made anew. */
static sgm_status match_channels(pair_writer *own, const char *path, const sgm_signal *signal)
{
    const sgm_signal *source = own->header.signal;
    own->kept = sgm_allocate(source->channel_count, sizeof *own->kept);
    if (!own->kept)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0, at = 0; i < signal->channel_count; i++, at++) {
        const sgm_channel *channel = &signal->channels[i];
        while (at < source->channel_count && strcmp(source->channels[at].name, channel->name) != 0)
            at++;
        if (at == source->channel_count)
            return sgm_fail(
                SGM_ERROR_UNSUPPORTED,
                "%s: SpikeGLX holds its input's channels once each and in their order, "
                "and %s does not fit; put --channels in rising order, or write .dat or .npy "
                "if a stage made it",
                path, channel->name);
        own->kept[at] = true;
    }
    return SGM_OK;
}

static sgm_status fail_hash(const sgm_writer *writer)
{
    return sgm_fail(SGM_ERROR_UNSUPPORTED,
                    "%s: libcrypto gives no SHA-1 for its .meta; write .dat, which needs none",
                    writer->path);
}

sgm_status sgm_glx_start(sgm_writer *writer, const sgm_writer_options *options)
{
    const sgm_recording *source = options->source;
    const char *text = options->metadata ? options->metadata : source ? source->metadata : NULL;
    if (!text)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: a .meta is carried over from a SpikeGLX input, and there is none; "
                        "write bare samples as .bin or .dat",
                        writer->path);
    if (writer->signal->rate == 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: SpikeGLX needs a sample rate, and none is known", writer->path);
    pair_writer *own = writer->state = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    own->first = options->first;
    SGM_TRY(sgm_glx_parse("the metadata", text, &own->header));
    SGM_TRY(match_channels(own, writer->path, writer->signal));
    if (source && options->scale == 0)
        adapt_gains(own, writer->signal);
    SGM_TRY(match_scales(own, writer->path, writer->signal));
    SGM_TRY(sgm_writer_open_pair(writer, "bin", "meta", options));
    own->hash = EVP_MD_CTX_new();
    if (!own->hash)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not start a SHA-1");
    return EVP_DigestInit_ex(own->hash, EVP_sha1(), NULL) ? SGM_OK : fail_hash(writer);
}

static void *hash_run(void *state)
{
    pair_writer *own = state;
    own->hash_failed |= !EVP_DigestUpdate(own->hash, own->run, own->run_bytes);
    return NULL;
}

sgm_status sgm_glx_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    pair_writer *own = writer->state;
    own->run = samples;
    own->run_bytes = (size_t)(run.count * writer->signal->channel_count) * sizeof(int16_t);
    pthread_t thread;
    const bool overlaps =
        own->run_bytes >= OVERLAPPED_RUN && pthread_create(&thread, NULL, hash_run, own) == 0;
    const sgm_status status = sgm_output_write(writer->output, samples, own->run_bytes);
    if (overlaps)
        pthread_join(thread, NULL);
    else
        hash_run(own);
    return status;
}

static FILE *begin(changes *list, const char *key)
{
    if (list->count > 0)
        fputc('\0', list->file);
    list->entries[list->count++].key = key;
    return list->file;
}

static void change_number(changes *list, const char *key, double value)
{
    fputs(sgm_decimal_of(value).text, begin(list, key));
}

static bool ends_with(const char *text, const char *end)
{
    const size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

/* Readers tell the stream, and so its gains, from this name. One that would mislead them, or that
 * they cannot parse, leaves the source's in place. */
static void change_name(changes *list, const sgm_glx_header *header, const char *path)
{
    const char *name = sgm_path_name(path);
    char end[16];
    snprintf(end, sizeof end, ".%s.bin", sgm_glx_stream(header));
    char device[16];
    snprintf(device, sizeof device, ".%s", header->device->name);
    const char *found = strstr(name, device);
    bool is_plain = found && found > name && ends_with(name, end);
    if (is_plain && strcmp(header->device->name, "nidq") != 0)
        is_plain =
            strcmp(found + strlen(device) + strspn(found + strlen(device), "0123456789"), end) == 0;
    for (const char *c = name; *c; c++)
        is_plain &= *c > ' ' && *c < '\x7f' && *c != '=';
    if (is_plain)
        fputs(name, begin(list, "fileName"));
}

static void change_subset(changes *list, const pair_writer *own)
{
    const sgm_glx_header *header = &own->header;
    const sgm_glx_origin *origins = header->origins;
    const int64_t count = header->signal->channel_count;
    int64_t sizes[SGM_GLX_GROUPS] = {0};
    const char *comma = "";
    begin(list, "snsSaveChanSubset");
    for (int64_t i = 0; i < count; i++) {
        if (!own->kept[i])
            continue;
        sizes[origins[i].group]++;
        const int64_t number = origins[i].acquired;
        const bool follows = i > 0 && own->kept[i - 1] && origins[i - 1].acquired == number - 1;
        const bool leads =
            i + 1 < count && own->kept[i + 1] && origins[i + 1].acquired == number + 1;
        if (!follows || !leads)
            fprintf(list->file, "%s%" PRId64, follows ? ":" : comma, number);
        comma = ",";
    }
    begin(list, header->device->saved_key);
    for (int i = 0; i < header->device->group_count; i++)
        fprintf(list->file, "%s%" PRId64, i > 0 ? "," : "", sizes[i]);
}

/* A map that did not fit the source is left with no rows. */
static void change_map(changes *list, const pair_writer *own, const char *key,
                       const sgm_meta_table *map)
{
    const sgm_glx_header *header = &own->header;
    const int64_t count = header->signal->channel_count;
    if (!map->header)
        return;
    fprintf(begin(list, key), "(%s)", map->header);
    for (int64_t i = 0; i < count; i++) {
        const char *row = NULL;
        if (map == &header->names)
            row = map->count == count ? map->rows[i] : NULL;
        else if (header->origins[i].group < header->device->neural_groups)
            row = sgm_glx_site(header, map, i);
        if (row && own->kept[i])
            fprintf(list->file, "(%s)", row);
    }
}

static void change_unit(changes *list, const char *key, const char *unit)
{
    fputs(*unit ? unit : "none", begin(list, key));
}

/* A key of ours that the source has must be kept true. */
static void change_scales(changes *list, const pair_writer *own)
{
    const sgm_glx_header *header = &own->header;
    const scaling *analog = &own->analog;
    if (!analog->unit)
        return;
    if (analog->top != header->top) {
        change_number(list, header->device->top_key, analog->top);
        change_number(list, header->device->bottom_key, -analog->top);
    }
    if (strcmp(analog->unit, header->device->unit) != 0 ||
        sgm_meta_text(&header->meta, SGM_GLX_UNIT_KEY))
        change_unit(list, SGM_GLX_UNIT_KEY, analog->unit);
    if (own->auxiliary.unit || sgm_meta_text(&header->meta, SGM_GLX_AUXILIARY_TOP_KEY)) {
        const scaling *auxiliary = own->auxiliary.unit ? &own->auxiliary : analog;
        change_number(list, SGM_GLX_AUXILIARY_TOP_KEY, auxiliary->top);
        change_unit(list, SGM_GLX_AUXILIARY_UNIT_KEY, auxiliary->unit);
    }
}

static void change_signal(changes *list, const pair_writer *own, const sgm_signal *signal)
{
    const sgm_glx_header *header = &own->header;
    const double old_rate = header->signal->rate;
    change_number(list, "nSavedChans", (double)signal->channel_count);
    change_number(list, "fileTimeSecs", (double)signal->length / signal->rate);
    change_number(list, "firstSample",
                  round((double)header->first_sample * (signal->rate / old_rate)) +
                      (double)own->first);
    if (signal->rate != old_rate) {
        change_number(list, header->device->rate_key, signal->rate);
        change_number(list, SGM_GLX_ACQUIRED_RATE_KEY, header->acquired_rate);
    }
    change_scales(list, own);
    change_number(list, SGM_GLX_VERSION_KEY, SGM_GLX_KEYS_VERSION);
    fputs(sgm_signal_history(signal), begin(list, SGM_GLX_STAGES_KEY));
}

static bool list_changes(const sgm_writer *writer, const unsigned char *digest, changes *list)
{
    const pair_writer *own = writer->state;
    list->file = sgm_open_text(&list->values, &list->size);
    if (!list->file)
        return false;
    begin(list, "fileSHA1");
    for (int i = 0; i < SHA1_BYTES; i++)
        fprintf(list->file, "%02X", digest[i]);
    fprintf(begin(list, "fileSizeBytes"), "%" PRId64, writer->output->size);
    change_name(list, &own->header, writer->output->path);
    change_signal(list, own, writer->signal);
    change_subset(list, own);
    change_map(list, own, "~snsChanMap", &own->header.names);
    change_map(list, own, "~snsGeomMap", &own->header.geometry);
    change_map(list, own, "~snsShankMap", &own->header.grid);
    if (!sgm_close_text(list->file))
        return false;
    const char *value = list->values;
    for (int i = 0; i < list->count; i++, value += strlen(value) + 1)
        list->entries[i].value = value;
    return true;
}

sgm_status sgm_glx_finish(sgm_writer *writer)
{
    pair_writer *own = writer->state;
    unsigned char digest[EVP_MAX_MD_SIZE];
    if (own->hash_failed || !EVP_DigestFinal_ex(own->hash, digest, NULL))
        return fail_hash(writer);
    changes list = {0};
    char *text = NULL;
    size_t size = 0;
    FILE *file = list_changes(writer, digest, &list) ? sgm_open_text(&text, &size) : NULL;
    if (file)
        sgm_meta_print(&own->header.meta, list.entries, list.count, file);
    const sgm_status status =
        file && sgm_close_text(file)
            ? sgm_output_write(writer->companion, text, size)
            : sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not get room for the .meta");
    free(text);
    free(list.values);
    return status;
}

void sgm_glx_discard(void *state)
{
    pair_writer *own = state;
    EVP_MD_CTX_free(own->hash);
    sgm_glx_release(&own->header);
    free(own->kept);
    free(own);
}
