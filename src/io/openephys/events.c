/* A stream's events as annotations: each pulse on a TTL line, and each message. */
#include "base/memory.h"
#include "io/openephys/column.h"

#include <math.h>
#include <string.h>

/* The GUI's lines count from 1 to this. */
#define MOST_LINES 256

/* Events that are read at once. */
#define BATCH 1024

typedef struct events {
    sgm_recording *recording;
    const sgm_oe_clock *clock;
    sgm_oe_column numbers, values;
    /* When each line rose: NaN while it is low, and -infinity before its first event. */
    double risen[MOST_LINES + 1];
    char *text; /* room for a message */
} events;

static sgm_status add_pulse(events *own, int line, double end)
{
    char text[16];
    const int length = snprintf(text, sizeof text, "TTL %d", line);
    const double onset = isinf(own->risen[line]) ? fmin(0, end) : own->risen[line];
    own->risen[line] = NAN;
    return sgm_timeline_annotate(&own->recording->timeline, onset, end - onset, text,
                                 (size_t)length);
}

/* A state is the line's number, which is negative if it falls. */
static sgm_status take_edge(events *own, int state, double time)
{
    const int line = abs(state);
    if (line < 1 || line > MOST_LINES)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: has an event on line %d, and lines are 1 to %d",
                        own->values.file.path, line, MOST_LINES);
    const double risen = own->risen[line];
    if (state < 0)
        return isnan(risen) ? SGM_OK : add_pulse(own, line, time);
    if (isfinite(risen))
        SGM_TRY(add_pulse(own, line, risen)); /* its fall was not recorded */
    own->risen[line] = time;
    return SGM_OK;
}

static sgm_status take_message(events *own, int64_t index, double time)
{
    SGM_TRY(sgm_oe_read_items(&own->values, index, 1, own->text));
    return sgm_timeline_annotate(&own->recording->timeline, time, 0, own->text,
                                 (size_t)own->values.size);
}

static sgm_status take_batch(events *own, int64_t first, int64_t count)
{
    int64_t numbers[BATCH];
    int16_t states[BATCH] = {0};
    SGM_TRY(sgm_oe_read_items(&own->numbers, first, count, numbers));
    if (!own->text)
        SGM_TRY(sgm_oe_read_items(&own->values, first, count, states));
    for (int64_t i = 0; i < count; i++) {
        double position = 0;
        SGM_TRY(sgm_oe_position(own->clock, numbers[i], &position));
        const double time = position / own->recording->whole->rate;
        SGM_TRY(own->text ? take_message(own, first + i, time) : take_edge(own, states[i], time));
    }
    return SGM_OK;
}

static sgm_status open_events(events *own, const json_t *entry)
{
    const sgm_recording *recording = own->recording;
    SGM_TRY(sgm_oe_open_numbers(recording, "events", entry, &own->numbers));
    SGM_TRY(sgm_oe_open_column(recording, "events", entry, "states.npy", "channel_states.npy", "i2",
                               &own->values));
    if (own->values.file.path)
        return SGM_OK;
    SGM_TRY(
        sgm_oe_open_column(recording, "events", entry, "text.npy", "text.npy", "S", &own->values));
    own->text = sgm_allocate(own->values.count > 0 ? own->values.size : 1, 1);
    return own->text ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status take_events(events *own, const json_t *entry)
{
    const sgm_signal *signal = own->recording->whole;
    for (int line = 1; line <= MOST_LINES; line++)
        own->risen[line] = -INFINITY;
    SGM_TRY(open_events(own, entry));
    const int64_t count = sgm_min(own->numbers.count, own->values.count);
    for (int64_t first = 0; first < count; first += BATCH)
        SGM_TRY(take_batch(own, first, sgm_min(count - first, BATCH)));
    for (int line = 1; line <= MOST_LINES; line++)
        if (isfinite(own->risen[line]))
            SGM_TRY(add_pulse(own, line, (double)signal->length / signal->rate));
    return SGM_OK;
}

/* A damaged file costs the rest of its own events, and nothing else. */
static sgm_status add_events(sgm_recording *recording, const sgm_oe_clock *clock,
                             const json_t *entry)
{
    events own = {.recording = recording, .clock = clock};
    sgm_status status = take_events(&own, entry);
    if (status != SGM_OK && status != SGM_ERROR_MEMORY && status != SGM_ERROR_LIMIT)
        status = sgm_recording_warn(recording, "some events are not read: %s", sgm_last_error());
    sgm_file_close(&own.numbers.file);
    sgm_file_close(&own.values.file);
    free(own.text);
    return status;
}

static bool is_in_folder(const json_t *entry, const json_t *stream)
{
    const char *folder = sgm_oe_text(entry, "folder_name");
    const size_t length = (size_t)sgm_oe_folder_length(stream);
    return strncmp(folder, sgm_oe_text(stream, "folder_name"), length) == 0 &&
           folder[length] == '/';
}

/* Whether the entry's events are counted in the stream's samples. Those of a processor that has no
 * stream of its own name one since version 0.6; before that, only a single stream leaves no doubt.
 */
static bool belongs(const json_t *entry, const sgm_oe_state *own)
{
    const json_t *streams = json_object_get(own->structure, "continuous");
    if (sgm_oe_folder_length(entry) == 0)
        return false;
    for (size_t i = 0; i < json_array_size(streams); i++)
        if (is_in_folder(entry, json_array_get(streams, i)))
            return json_array_get(streams, i) == own->stream;
    const char *name = sgm_oe_text(entry, "stream_name");
    if (*name)
        return strcmp(name, sgm_oe_text(own->stream, "stream_name")) == 0;
    const json_t *rate = json_object_get(entry, "sample_rate");
    const json_t *own_rate = json_object_get(own->stream, "sample_rate");
    return json_array_size(streams) == 1 &&
           (!rate || json_number_value(rate) == json_number_value(own_rate));
}

static sgm_status add_all(sgm_recording *recording, const sgm_oe_clock *clock)
{
    const sgm_oe_state *own = recording->state;
    const json_t *entries = json_object_get(own->structure, "events");
    SGM_TRY(sgm_oe_add_gaps(recording, clock));
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (belongs(json_array_get(entries, i), own))
            SGM_TRY(add_events(recording, clock, json_array_get(entries, i)));
    return SGM_OK;
}

sgm_status sgm_oe_annotate(sgm_recording *recording)
{
    sgm_oe_clock clock = {0};
    sgm_status status = sgm_oe_open_clock(recording, &clock);
    if (status == SGM_OK && clock.count > 0)
        status = add_all(recording, &clock);
    else if (status != SGM_ERROR_MEMORY)
        status = SGM_OK; /* nothing says where events belong; opening has warned of any damage */
    sgm_file_close(&clock.numbers.file);
    return status;
}
