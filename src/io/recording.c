/* Opening a recording, and what can be asked about it. */
#include "base/memory.h"
#include "io/format.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Takes over `text`, which is NULL if there was no memory for it. */
static sgm_status add_note(sgm_recording *recording, const char *key, char *text)
{
    if (!text)
        return SGM_ERROR_MEMORY;
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    sgm_lock_take(&recording->notes_lock);
    sgm_note *notes = sgm_reallocate(recording->notes, recording->note_count + 1, sizeof *notes);
    if (notes) {
        recording->notes = notes;
        notes[recording->note_count++] = (sgm_note){key, text};
    }
    sgm_lock_release(&recording->notes_lock);
    if (notes)
        return SGM_OK;
    free(text);
    return SGM_ERROR_MEMORY;
}

sgm_status sgm_recording_warn_of(sgm_recording *recording, const char *path, const char *text)
{
    return add_note(recording, NULL, sgm_format("%s: %s", path, text));
}

sgm_status sgm_recording_warn(sgm_recording *recording, const char *format, ...)
{
    char text[SGM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return sgm_recording_warn_of(recording, recording->file.path, text);
}

sgm_status sgm_recording_add_detail(sgm_recording *recording, const char *key, const char *value)
{
    return add_note(recording, key, sgm_format("%s", value));
}

/* Its text is NULL if there is none. */
static sgm_note find_note(const sgm_recording *recording, bool has_key, int index)
{
    sgm_lock *lock = (sgm_lock *)&recording->notes_lock;
    sgm_note found = {0};
    sgm_lock_take(lock);
    for (int i = 0; index >= 0 && i < recording->note_count; i++)
        if ((recording->notes[i].key != NULL) == has_key && index-- == 0)
            found = recording->notes[i];
    sgm_lock_release(lock);
    return found;
}

static sgm_status name_file(const sgm_recording *recording, sgm_status status)
{
    if (status != SGM_OK)
        sgm_set_error("%s: %s", recording->file.path, sgm_last_error());
    return status;
}

sgm_status sgm_recording_describe(sgm_recording *recording, sgm_type type, int64_t channels,
                                  int64_t length, double rate)
{
    return name_file(recording, sgm_signal_create(type, channels, length, rate, &recording->whole));
}

static sgm_status check_options(const char *path, const sgm_recording_options *options)
{
    if (!(options->rate >= 0) || !isfinite(options->rate))
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --rate is %g; it must be finite and positive",
                        path, options->rate);
    if (options->time_axis < -1 || options->time_axis > 1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --time-axis is %d; it must be 0 or 1", path,
                        options->time_axis);
    if (!sgm_asks_for_raw(options) && (options->raw_channels || options->raw_offset))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: %s is for a file without a header; add --raw TYPE, or leave it out",
                        path, options->raw_channels ? "--channel-count" : "--raw-offset");
    return SGM_OK;
}

static sgm_status choose_format(sgm_recording *recording, const sgm_recording_options *options)
{
    const sgm_file *file = &recording->file;
    const sgm_file_format *found = NULL;
    SGM_TRY(sgm_recognise_format(file, &found));
    if (sgm_asks_for_raw(options)) {
        recording->format = &sgm_raw_format;
        const bool has_header =
            found && !found->is_pair && found != &sgm_table_format && found != &sgm_iq_format;
        if (!has_header || options->raw_offset != 0)
            return SGM_OK;
        return sgm_recording_warn(recording, "starts with a header, which --raw reads as samples; "
                                             "leave out --raw to use the header");
    }
    if (file->size == 0 && !(found && sgm_path_has_extension(file->path, "bin")))
        return sgm_fail(SGM_ERROR_FORMAT, "%s: is empty; check what wrote or copied it",
                        file->path);
    if (!found && sgm_first_table_option(options))
        found = &sgm_table_format;
    if (!found)
        return sgm_fail(
            SGM_ERROR_FORMAT,
            "%s: has no known header%s; if it holds bare samples, describe them "
            "with --raw TYPE --channel-count N, or IQ with --raw cu8 or its like; if it is a table "
            "of text, give its --separator",
            file->path,
            sgm_path_has_extension(file->path, "bin") ? ", and no SpikeGLX .meta beside it" : "");
    recording->format = found;
    return SGM_OK;
}

static sgm_status apply_rate(sgm_recording *recording, double rate)
{
    sgm_signal *signal = recording->whole;
    if (signal->rate == 0)
        signal->rate = rate;
    if (rate != 0 && rate != signal->rate)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: states a rate of %.12g Hz, not %.12g; leave out --rate, which is for "
                        "files that state none",
                        recording->file.path, signal->rate, rate);
    return SGM_OK;
}

/* A format that knows nothing of streams has one, without a name. */
static sgm_status settle_stream(sgm_recording *recording, const sgm_recording_options *options)
{
    if (recording->stream_count == 0) {
        SGM_TRY(sgm_recording_add_stream(recording, "", 0, 0, 0));
        SGM_TRY(sgm_recording_choose_stream(recording, options));
    }
    const sgm_signal *whole = recording->whole;
    sgm_recording_stream_info *own = &recording->streams[recording->stream];
    *own = (sgm_recording_stream_info){own->name, whole->channel_count, whole->length, whole->rate};
    return SGM_OK;
}

/* A descriptor of -1 opens the path. */
static sgm_status load(sgm_recording *recording, const char *path, int descriptor,
                       const sgm_recording_options *options)
{
    SGM_TRY(check_options(path, options));
    struct stat facts;
    if (descriptor < 0 && !sgm_asks_for_raw(options) && stat(path, &facts) == 0 &&
        S_ISDIR(facts.st_mode)) {
        recording->file = (sgm_file){.path = sgm_format("%s", path), .descriptor = -1};
        recording->format = &sgm_openephys_format;
        if (!recording->file.path)
            return SGM_ERROR_MEMORY;
    } else if (descriptor < 0) {
        SGM_TRY(sgm_file_open(path, &recording->file));
        SGM_TRY(choose_format(recording, options));
    } else {
        SGM_TRY(sgm_file_adopt(descriptor, path, &recording->file));
        const bool is_table = sgm_first_table_option(options) && !sgm_asks_for_raw(options);
        recording->format = is_table ? &sgm_table_format : &sgm_pipe_format;
        if (is_table)
            SGM_TRY(sgm_file_spool(&recording->file));
    }
    if (options->time_axis >= 0 && !recording->format->has_time_axis)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: is not read as a .npy array; leave out --time-axis", path);
    if (sgm_first_table_option(options) && recording->format != &sgm_table_format)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: is not read as a table of text; leave out --%s",
                        path, sgm_first_table_option(options));
    SGM_TRY(recording->format->open(recording, options));
    SGM_TRY(apply_rate(recording, options->rate));
    SGM_TRY(settle_stream(recording, options));
    sgm_datetime_text(recording->timeline.start, recording->start_time);
    return sgm_recording_select(recording, NULL, 0);
}

static sgm_status open_recording(const char *path, int descriptor,
                                 const sgm_recording_options *options, sgm_recording **recording)
{
    SGM_REQUIRE(recording);
    *recording = NULL;
    SGM_REQUIRE(path);
    sgm_recording_options chosen = SGM_RECORDING_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_recording *made = sgm_allocate(1, sizeof *made);
    if (!made)
        return SGM_ERROR_MEMORY;
    const sgm_status status = load(made, path, descriptor, &chosen);
    if (status == SGM_OK)
        *recording = made;
    else
        sgm_recording_close(made);
    return status;
}

sgm_status sgm_recording_open(const char *path, const sgm_recording_options *options,
                              sgm_recording **recording)
{
    return open_recording(path, -1, options, recording);
}

sgm_status sgm_recording_open_pipe(int descriptor, const char *name,
                                   const sgm_recording_options *options, sgm_recording **recording)
{
    /* No process has the greatest descriptor, so a negative one fails as any that is not open. */
    return open_recording(name, descriptor < 0 ? INT_MAX : descriptor, options, recording);
}

void sgm_recording_close(sgm_recording *recording)
{
    if (!recording)
        return;
    if (recording->state)
        recording->format->close(recording->state);
    sgm_file_close(&recording->file);
    sgm_file_close(&recording->companion);
    free(recording->metadata);
    for (int i = 0; i < recording->note_count; i++)
        free(recording->notes[i].text);
    free(recording->notes);
    for (int i = 0; i < recording->stream_count; i++)
        free((char *)recording->streams[i].name);
    free(recording->streams);
    sgm_timeline_release(&recording->timeline);
    free(recording->tunings);
    free(recording->variant);
    sgm_signal_free(recording->whole);
    sgm_signal_free(recording->selected);
    free(recording->slots);
    free(recording->selected_slots);
    free(recording->buffer);
    free(recording);
}

sgm_status sgm_recording_select(sgm_recording *recording, const int64_t *channels, int64_t count)
{
    SGM_REQUIRE(recording);
    sgm_signal *selected = NULL;
    SGM_TRY(name_file(recording, sgm_signal_select(recording->whole, channels, count, &selected)));
    int64_t *slots = sgm_allocate(selected->channel_count, sizeof *slots);
    if (!slots) {
        sgm_signal_free(selected);
        return SGM_ERROR_MEMORY;
    }
    for (int64_t i = 0; i < selected->channel_count; i++) {
        const int64_t channel = channels ? channels[i] : i;
        slots[i] = recording->slots ? recording->slots[channel] : channel;
    }
    sgm_signal_free(recording->selected);
    free(recording->selected_slots);
    recording->selected = selected;
    recording->selected_slots = slots;
    return SGM_OK;
}

const sgm_signal *sgm_recording_signal(const sgm_recording *recording)
{
    return recording->selected;
}

const sgm_radio_tuning *sgm_recording_tuning(const sgm_recording *recording, int64_t index)
{
    return index >= 0 && index < recording->tuning_count ? &recording->tunings[index] : NULL;
}

sgm_status sgm_recording_set_centre(sgm_recording *recording, double frequency)
{
    SGM_REQUIRE(recording);
    SGM_TRY(name_file(recording, sgm_signal_set_centre(recording->whole, frequency)));
    recording->selected->centre = frequency;
    recording->tuning_count = 0;
    return SGM_OK;
}

const char *sgm_recording_format(const sgm_recording *recording)
{
    return recording->name;
}

sgm_layout sgm_recording_layout(const sgm_recording *recording)
{
    return recording->layout;
}

const char *sgm_recording_warning(const sgm_recording *recording, int index)
{
    return find_note(recording, false, index).text;
}

bool sgm_recording_detail(const sgm_recording *recording, int index, const char **key,
                          const char **value)
{
    const sgm_note note = find_note(recording, true, index);
    if (note.text && key)
        *key = note.key;
    if (note.text && value)
        *value = note.text;
    return note.text != NULL;
}
