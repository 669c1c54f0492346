/* What a SpikeGLX .meta says of any stream: its channels, their names and scale, and its rate. */
#include "base/memory.h"
#include "io/spikeglx/spikeglx.h"

#include <math.h>
#include <string.h>

enum {
    PROBE,
    NI_CARD,
    ONEBOX
};

/* clang-format off */
static const sgm_glx_device devices[] = {
    [PROBE] = {"imec", "acqApLfSy", "snsApLfSy",
               "imSampRate", "imAiRangeMax", "imAiRangeMin", "imMaxInt", "uV", 1e6,
               {"AP", "LF", "SY"}, 3, 2, 2},
    [NI_CARD] = {"nidq", "acqMnMaXaDw", "snsMnMaXaDw",
                 "niSampRate", "niAiRangeMax", "niAiRangeMin", "niMaxInt", "V", 1,
                 {"MN", "MA", "XA", "XD"}, 4, 3, 1},
    [ONEBOX] = {"obx", "acqXaDwSy", "snsXaDwSy",
                "obSampRate", "obAiRangeMax", "obAiRangeMin", "obMaxInt", "V", 1,
                {"XA", "XD", "SY"}, 3, 1, 0},
};
/* clang-format on */

bool sgm_glx_is_probe(const sgm_glx_header *header)
{
    return header->device == &devices[PROBE];
}

const char *sgm_glx_stream(const sgm_glx_header *header)
{
    if (!sgm_glx_is_probe(header))
        return header->device->name;
    if (header->saved[0] + header->saved[1] > 0)
        return header->saved[1] > 0 ? "lf" : "ap";
    /* A sync word alone could be from either band. */
    const char *name = sgm_meta_text(&header->meta, "fileName");
    return name && strstr(name, ".lf.bin") ? "lf" : "ap";
}

static sgm_status find_device(sgm_glx_header *header)
{
    const char *name = sgm_meta_text(&header->meta, "typeThis");
    for (int i = 0; i < SGM_COUNT_OF(devices); i++) {
        header->device = &devices[i];
        if (name && strcmp(name, devices[i].name) == 0)
            return SGM_OK;
    }
    return sgm_meta_fail(&header->meta, "typeThis", "imec, nidq or obx");
}

static int64_t sum_of(const int64_t *sizes, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += sizes[i];
    return sum;
}

static sgm_status read_group_sizes(const sgm_glx_header *header, const char *key, int64_t *sizes)
{
    const int count = header->device->group_count;
    const char *text = sgm_meta_text(&header->meta, key);
    double numbers[SGM_GLX_GROUPS] = {0};
    bool valid = text && sgm_meta_numbers(text, numbers, count) == count;
    for (int i = 0; valid && i < count; i++) {
        valid = numbers[i] == floor(numbers[i]) && numbers[i] <= SGM_MAX_CHANNELS;
        sizes[i] = valid ? (int64_t)numbers[i] : 0;
    }
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%d counts of channels, each up to %d", count,
             SGM_MAX_CHANNELS);
    return valid ? SGM_OK : sgm_meta_fail(&header->meta, key, wanted);
}

static sgm_status fail_count(const sgm_glx_header *header, const char *key, int64_t count)
{
    return sgm_fail(SGM_ERROR_FORMAT,
                    "%s: nSavedChans is %" PRId64 ", but %s has %" PRId64
                    " channels; correct the one that is wrong",
                    header->meta.path, header->signal->channel_count, key, count);
}

static sgm_status count_channels(sgm_glx_header *header)
{
    const sgm_meta *meta = &header->meta;
    const sgm_glx_device *device = header->device;
    int64_t channels = 0;
    double rate = 0;
    SGM_TRY(sgm_meta_whole(meta, "nSavedChans", 1, SGM_MAX_CHANNELS, &channels));
    SGM_TRY(sgm_meta_positive(meta, device->rate_key, &rate));
    SGM_TRY(read_group_sizes(header, device->acquired_key, header->acquired));
    SGM_TRY(read_group_sizes(header, device->saved_key, header->saved));
    SGM_TRY(sgm_signal_create(SGM_I16, channels, 0, rate, &header->signal));
    const int64_t saved = sum_of(header->saved, device->group_count);
    return saved == channels ? SGM_OK : fail_count(header, device->saved_key, saved);
}

static sgm_status mark_saved(const sgm_glx_header *header, int64_t total, bool *marks)
{
    const char *subset = sgm_meta_text(&header->meta, "snsSaveChanSubset");
    if (!subset)
        return sgm_meta_fail(&header->meta, "snsSaveChanSubset", "all, or a list like 0:35,72");
    if (strcmp(subset, "all") != 0 && strcmp(subset, "*") != 0)
        return sgm_meta_ranges(&header->meta, "snsSaveChanSubset", total, marks);
    /* A probe's two bands are acquired together, and saved apart. */
    for (int group = 0; group < header->device->group_count; group++)
        memset(marks + sum_of(header->acquired, group), header->saved[group] > 0,
               (size_t)header->acquired[group]);
    return SGM_OK;
}

static sgm_status assign_origins(sgm_glx_header *header, int64_t total, const bool *marks)
{
    int64_t count = 0;
    for (int64_t i = 0; i < total; i++)
        count += marks[i];
    if (count != header->signal->channel_count)
        return fail_count(header, "snsSaveChanSubset", count);
    sgm_glx_origin *origin = header->origins;
    int64_t acquired = 0;
    for (int group = 0; group < header->device->group_count; group++) {
        const int64_t start = sum_of(header->acquired, group);
        for (int64_t i = 0; i < header->saved[group]; i++, acquired++) {
            while (!marks[acquired])
                acquired++;
            const bool inside = acquired >= start && acquired - start < header->acquired[group];
            /* Tools that cut files often number a sync word as if it followed the last channel. */
            if (!inside && group < header->device->analog_groups)
                return sgm_fail(SGM_ERROR_FORMAT,
                                "%s: by %s, channel %" PRId64 " of snsSaveChanSubset is %s, but "
                                "not by %s; correct the one that is wrong",
                                header->meta.path, header->device->saved_key, acquired,
                                header->device->groups[group], header->device->acquired_key);
            const int64_t index = inside ? acquired - start : i;
            *origin++ = (sgm_glx_origin){group, index, start + index};
        }
    }
    return SGM_OK;
}

static sgm_status trace_channels(sgm_glx_header *header)
{
    const int64_t total = sum_of(header->acquired, header->device->group_count);
    header->origins = sgm_allocate(header->signal->channel_count, sizeof *header->origins);
    bool *marks = sgm_allocate(total + 1, sizeof *marks);
    sgm_status status =
        header->origins && marks ? mark_saved(header, total, marks) : SGM_ERROR_MEMORY;
    if (status == SGM_OK)
        status = assign_origins(header, total, marks);
    free(marks);
    return status;
}

static sgm_status read_tables(sgm_glx_header *header)
{
    sgm_meta *meta = &header->meta;
    SGM_TRY(sgm_meta_read_table(meta, "~imroTbl", &header->readout));
    SGM_TRY(sgm_meta_read_table(meta, "~muxTbl", &header->multiplexer));
    SGM_TRY(sgm_meta_read_table(meta, "~snsChanMap", &header->names));
    SGM_TRY(sgm_meta_read_table(meta, "~snsGeomMap", &header->geometry));
    SGM_TRY(sgm_meta_read_table(meta, "~snsShankMap", &header->grid));
    if (header->names.count != header->signal->channel_count)
        sgm_meta_warn(meta,
                      "~snsChanMap names %" PRId64 " channels, not %" PRId64
                      ", so the file may be cut short; naming them by their numbers",
                      header->names.count, header->signal->channel_count);
    return SGM_OK;
}

const char *sgm_glx_site(const sgm_glx_header *header, const sgm_meta_table *map, int64_t channel)
{
    const sgm_glx_origin *origin = &header->origins[channel];
    if (map->count == sum_of(header->saved, header->device->neural_groups))
        return map->rows[channel];
    return map->count == header->acquired[origin->group] ? map->rows[origin->index] : NULL;
}

/* For a probe this is only the top of its range, since the rest depends on its model. */
static sgm_status read_gain(const sgm_glx_header *header, int group, double *gain)
{
    static const char *const amplifiers[] = {"niMNGain", "niMAGain"};
    *gain = header->top * header->device->units_a_volt;
    if (sgm_glx_is_probe(header))
        return SGM_OK;
    const bool is_amplified =
        header->device == &devices[NI_CARD] && group < SGM_COUNT_OF(amplifiers);
    double counts = 32768;
    double amplifier = is_amplified ? 0 : 1;
    SGM_TRY(sgm_meta_positive(&header->meta, header->device->counts_key, &counts));
    if (is_amplified)
        SGM_TRY(sgm_meta_positive(&header->meta, amplifiers[group], &amplifier));
    *gain /= counts * amplifier;
    return SGM_OK;
}

static const char *unit_of(const sgm_glx_header *header, const char *key, const char *usual)
{
    const char *unit = sgm_meta_text(&header->meta, key);
    return !unit ? usual : strcmp(unit, "none") == 0 ? "" : unit;
}

static sgm_status describe_channel(sgm_glx_header *header, int64_t index)
{
    const sgm_glx_device *device = header->device;
    const sgm_glx_origin *origin = &header->origins[index];
    char name[64];
    snprintf(name, sizeof name, "%s%" PRId64, device->groups[origin->group], origin->index);
    if (header->names.count == header->signal->channel_count) {
        const char *row = header->names.rows[index];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(row, ";"), row);
    }
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.name = name;
    channel.kind = SGM_CHANNEL_DIGITAL;
    if (origin->group < device->analog_groups) {
        const bool is_beside_neural = origin->group >= device->neural_groups &&
                                      sum_of(header->saved, device->neural_groups) > 0;
        channel.kind = is_beside_neural ? SGM_CHANNEL_AUXILIARY : SGM_CHANNEL_SIGNAL;
        channel.unit = unit_of(header, SGM_GLX_UNIT_KEY, device->unit);
        SGM_TRY(read_gain(header, origin->group, &channel.gain));
    }
    if (!isnormal(channel.gain))
        return sgm_meta_fail(&header->meta, device->top_key, "a converter's range in volts");
    return sgm_signal_set_channel(header->signal, index, &channel);
}

static sgm_status read_own_keys(sgm_glx_header *header)
{
    const sgm_meta *meta = &header->meta;
    int64_t version = SGM_GLX_KEYS_VERSION;
    SGM_TRY(sgm_meta_whole(meta, SGM_GLX_VERSION_KEY, 1, INT32_MAX, &version));
    if (version > SGM_GLX_KEYS_VERSION)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: " SGM_GLX_VERSION_KEY " is %" PRId64
                        ", and this Sigmill knows only %d; get a newer one",
                        meta->path, version, SGM_GLX_KEYS_VERSION);
    header->acquired_rate = header->signal->rate;
    SGM_TRY(sgm_meta_positive(meta, SGM_GLX_ACQUIRED_RATE_KEY, &header->acquired_rate));
    const char *stages = sgm_meta_text(meta, SGM_GLX_STAGES_KEY);
    return sgm_signal_set_history(header->signal, stages ? stages : "");
}

/* It comes last, since only a probe's maps tell its reference sites. */
static sgm_status describe_auxiliary(sgm_glx_header *header)
{
    const sgm_meta *meta = &header->meta;
    header->auxiliary_top = header->top;
    if (!sgm_meta_text(meta, SGM_GLX_AUXILIARY_TOP_KEY))
        return SGM_OK;
    SGM_TRY(sgm_meta_positive(meta, SGM_GLX_AUXILIARY_TOP_KEY, &header->auxiliary_top));
    for (int64_t i = 0; i < header->signal->channel_count; i++) {
        sgm_channel channel = header->signal->channels[i];
        if (channel.kind != SGM_CHANNEL_AUXILIARY)
            continue;
        channel.unit = unit_of(header, SGM_GLX_AUXILIARY_UNIT_KEY, header->device->unit);
        channel.gain *= header->auxiliary_top / header->top;
        if (!isnormal(channel.gain))
            return sgm_meta_fail(meta, SGM_GLX_AUXILIARY_TOP_KEY, "a converter's range in volts");
        SGM_TRY(sgm_signal_set_channel(header->signal, i, &channel));
    }
    return SGM_OK;
}

sgm_status sgm_glx_parse(const char *path, const char *text, sgm_glx_header *header)
{
    sgm_meta *meta = &header->meta;
    SGM_TRY(sgm_meta_parse(path, text, meta));
    SGM_TRY(find_device(header));
    SGM_TRY(count_channels(header));
    SGM_TRY(trace_channels(header));
    SGM_TRY(read_tables(header));
    SGM_TRY(read_own_keys(header));
    SGM_TRY(sgm_meta_positive(meta, header->device->top_key, &header->top));
    SGM_TRY(sgm_meta_whole(meta, "firstSample", 0, SGM_MAX_POSITION, &header->first_sample));
    for (int64_t i = 0; i < header->signal->channel_count; i++)
        SGM_TRY(describe_channel(header, i));
    if (sgm_glx_is_probe(header))
        SGM_TRY(sgm_glx_describe_probe(header));
    return describe_auxiliary(header);
}

void sgm_glx_release(sgm_glx_header *header)
{
    sgm_meta_release_table(&header->names);
    sgm_meta_release_table(&header->geometry);
    sgm_meta_release_table(&header->grid);
    sgm_meta_release_table(&header->readout);
    sgm_meta_release_table(&header->multiplexer);
    sgm_meta_release(&header->meta);
    free(header->origins);
    sgm_signal_free(header->signal);
}
