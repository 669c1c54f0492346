/* What a user's program does with a recording, in bounded work. */
#include "fuzz.h"

#include "base/sizes.h"
#include "sigmill/fcs.h"
#include "sigmill/stream.h"

#include <math.h>
#include <string.h>

enum {
    MOST_VALUES = 4096,
    MOST_SAMPLES = 40,
    MOST_STREAMS = 3
};

/* A short header may state all the channels that are allowed, which take seconds when traced. */
static bool is_wide(const sgm_signal *signal)
{
    return sgm_signal_channels(signal) > 1000;
}

sgm_array block_for(const sgm_signal *signal, int64_t most)
{
    const sgm_type type = sgm_signal_type(signal);
    const int64_t channels = sgm_signal_channels(signal);
    CHECK(channels > 0 && channels <= SGM_MAX_CHANNELS && most >= 0);
    const int64_t samples = sgm_min(most, 1 + MOST_VALUES / channels);
    void *data = calloc((size_t)sgm_max(channels * samples, 1), sgm_type_size(type));
    CHECK(data);
    return sgm_planar(data, type, channels, samples);
}

static sgm_array block_for_an_end(const sgm_signal *signal)
{
    return block_for(signal, sgm_min(sgm_signal_length(signal), MOST_SAMPLES));
}

/* The sanitizer checks that a text has an end. */
static void read_text(const char *text)
{
    CHECK(text && strlen(text) < SIZE_MAX);
}

static void inspect_signal(const sgm_signal *signal)
{
    CHECK(isfinite(sgm_signal_rate(signal)) && sgm_signal_rate(signal) >= 0);
    CHECK(isfinite(sgm_signal_centre(signal)));
    read_text(sgm_signal_history(signal));
    for (int64_t i = 0; i < sgm_signal_channels(signal); i++) {
        const sgm_channel *channel = sgm_signal_channel(signal, i);
        read_text(channel->name);
        read_text(channel->unit);
        CHECK(isfinite(channel->gain) && channel->gain != 0 && isfinite(channel->offset));
    }
}

static void inspect_timeline(sgm_recording *recording)
{
    const sgm_annotation *notes = NULL;
    const sgm_gap *gaps = NULL;
    int64_t count = 0;
    if (!succeeds(sgm_recording_annotations(recording, &notes, &count)))
        return;
    for (int64_t i = 0; i < count; i++) {
        read_text(notes[i].text);
        CHECK(isfinite(notes[i].onset) && isfinite(notes[i].duration) && notes[i].duration >= 0);
        CHECK(i == 0 || notes[i - 1].onset <= notes[i].onset);
    }
    CHECK(succeeds(sgm_recording_gaps(recording, &gaps, &count)));
    for (int64_t i = 0; i < count; i++) {
        CHECK(isfinite(gaps[i].onset) && isfinite(gaps[i].duration));
        CHECK(i == 0 || gaps[i - 1].onset <= gaps[i].onset);
    }
}

static void inspect_facts(const sgm_recording *recording)
{
    const char *key = NULL;
    const char *value = NULL;
    for (int i = 0; sgm_recording_detail(recording, i, &key, &value); i++) {
        read_text(key);
        read_text(value);
    }
    for (int i = 0; sgm_recording_warning(recording, i); i++)
        CHECK(!strchr(sgm_recording_warning(recording, i), '\n'));
    for (int i = 0; sgm_recording_stream(recording, i); i++)
        read_text(sgm_recording_stream(recording, i)->name);
    for (int64_t i = 0; sgm_recording_tuning(recording, i); i++)
        CHECK(isfinite(sgm_recording_tuning(recording, i)->centre));
    if (sgm_recording_start_time(recording))
        read_text(sgm_recording_start_time(recording));
}

void compute_ends(sgm_pipeline *pipeline, const sgm_source *source)
{
    const sgm_signal *output = sgm_pipeline_output(pipeline);
    inspect_signal(output);
    const sgm_array block = block_for_an_end(output);
    sgm_stream *stream = NULL;
    if (succeeds(sgm_pipeline_fit(pipeline, source)) &&
        succeeds(sgm_stream_create(pipeline, NULL, &stream))) {
        const int64_t last = sgm_signal_length(output) - block.size[1];
        succeeds(sgm_stream_read(stream, source, 0, &block));
        succeeds(sgm_stream_read(stream, source, last, &block));
    }
    sgm_stream_free(stream);
    free(block.data);
}

void inspect(sgm_recording *recording)
{
    const sgm_signal *signal = sgm_recording_signal(recording);
    sgm_source source = SGM_SOURCE_DEFAULTS;
    sgm_recording_source(recording, &source);
    sgm_pipeline *pipeline = NULL;
    inspect_signal(signal);
    inspect_timeline(recording);
    inspect_facts(recording);
    if (!is_wide(signal) && succeeds(sgm_pipeline_create(cpu(), signal, "", NULL, &pipeline)))
        compute_ends(pipeline, &source);
    sgm_pipeline_free(pipeline);
}

static void read_last_channel(sgm_recording *recording)
{
    const int64_t last = sgm_signal_channels(sgm_recording_signal(recording)) - 1;
    CHECK(succeeds(sgm_recording_select(recording, &last, 1)));
    const sgm_signal *signal = sgm_recording_signal(recording);
    const sgm_array block = block_for_an_end(signal);
    succeeds(
        sgm_recording_read(recording, (sgm_signal_length(signal) - block.size[1]) / 2, &block));
    free(block.data);
}

/* A writer takes names, scales, times and more from the header of its source. */
static void write_like(const sgm_recording *recording, const char *path)
{
    const sgm_signal *signal = sgm_recording_signal(recording);
    /* That of EDF tries each length of a record, up to a minute. */
    const bool is_edf = strstr(path, ".edf") || strstr(path, ".bdf");
    if (is_wide(signal) || (is_edf && sgm_signal_rate(signal) > 10))
        return;
    const int64_t length = sgm_min(sgm_signal_length(signal), 2);
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.source = recording;
    options.overwrite = true;
    sgm_writer *writer = NULL;
    if (!succeeds(sgm_writer_open(path, signal, length, &options, &writer)))
        return;
    const sgm_array block = block_for(sgm_writer_signal(writer), length);
    if (succeeds(sgm_writer_write(writer, &block)))
        succeeds(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    free(block.data);
}

static void copy_events(const sgm_recording *recording, const char *path)
{
    const sgm_fcs_header *header = NULL;
    CHECK(succeeds(sgm_fcs_describe(recording, &header)));
    for (int64_t i = 0; i < header->channel_count; i++) {
        double values[] = {0, 1000};
        read_text(header->channels[i].stain);
        sgm_fcs_linearize(&header->channels[i], values, SGM_COUNT_OF(values));
    }
    CHECK(header->time_channel >= -1 && header->time_channel < header->channel_count);
    for (int64_t i = 0; i < header->spillover_count; i++)
        CHECK((uint64_t)header->spillover_channels[i] < (uint64_t)header->channel_count);
    for (int64_t i = 0; i < header->spillover_count * header->spillover_count; i++)
        CHECK(isfinite(header->spillover[i]));
    sgm_output *output = NULL;
    CHECK(succeeds(sgm_output_open(path, recording, true, &output)));
    succeeds(sgm_fcs_copy(output, recording, NULL, NULL, 0));
    sgm_output_close(output);
}

void explore(const char *path, sgm_recording_options options, const char *copy)
{
    char stream[16];
    bool has_more = true;
    for (int i = 0; i < MOST_STREAMS && has_more; i++) {
        sgm_recording *recording = NULL;
        if (!succeeds(sgm_recording_open(path, &options, &recording)))
            return;
        inspect(recording);
        if (strcmp(sgm_recording_format(recording), "fcs") == 0)
            copy_events(recording, copy);
        else
            write_like(recording, copy);
        read_last_channel(recording);
        /* The default stream came first, and the others follow in order. */
        has_more = sgm_recording_stream(recording, i > 0 ? i : 1) != NULL;
        snprintf(stream, sizeof stream, "%d", i);
        options.stream = stream;
        sgm_recording_close(recording);
    }
}
