/* An FCS file as a recording: each data set is a stream, and each event a sample. */
#include "base/text.h"
#include "io/fcs/data_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The extension counts too, so that a damaged file gets an error about FCS. */
static bool recognises(const char *path, const unsigned char *head)
{
    return sgm_is_fcs_header(head) || sgm_path_has_extension(path, "fcs");
}

/* Moves *start on to the next data set, or to 0 after the last. It is listed if `listing` is. */
static sgm_status pass_data_set(const sgm_file *file, sgm_recording *listing, int64_t *start)
{
    sgm_data_set *set = NULL;
    sgm_status status = sgm_data_set_open(file, *start, NULL, &set);
    if (status == SGM_OK && listing) {
        char name[32] = "";
        if (set->start > 0 || set->next > 0)
            snprintf(name, sizeof name, "set%d", listing->stream_count);
        status =
            sgm_recording_add_stream(listing, name, set->header.channel_count, set->event_count, 0);
    }
    if (status == SGM_OK)
        *start = set->next;
    sgm_data_set_free(set);
    return status;
}

static sgm_status list_data_sets(sgm_recording *recording)
{
    int64_t start = 0;
    SGM_TRY(pass_data_set(&recording->file, recording, &start));
    while (start > 0) {
        const sgm_status status = pass_data_set(&recording->file, recording, &start);
        if (status == SGM_ERROR_FORMAT || status == SGM_ERROR_UNSUPPORTED)
            return sgm_recording_warn(recording,
                                      "its data set %d cannot be read, nor later ones (%s)",
                                      recording->stream_count, sgm_last_error());
        SGM_TRY(status);
    }
    return SGM_OK;
}

/* $DATE is as "13-MAR-2008" or "18-May-05"; one of numbers alone must have its year first. $BTIM
 * begins as "17:55:05". */
static sgm_datetime start_of(const sgm_data_set *set)
{
    const char *date = sgm_keywords_find(&set->keywords, "$DATE");
    const char *time = sgm_keywords_find(&set->keywords, "$BTIM");
    struct tm clock = {0};
    if (!date || !time || !strptime(time, "%H:%M:%S", &clock))
        return (sgm_datetime){0};

    char text[SGM_DATETIME_SIZE];
    const sgm_field field = sgm_field_of(date, strlen(date));
    snprintf(text, sizeof text, "%.*s", field.length, field.text);
    sgm_moment day;
    if (!sgm_read_moment(text, SGM_EITHER_FIRST, &day) || day.is_doubtful ||
        day.shown != SGM_EITHER_FIRST)
        return (sgm_datetime){0};
    return sgm_datetime_on(&day, (clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec);
}

static sgm_status add_details(sgm_recording *recording, const sgm_data_set *set)
{
    char text[32];
    snprintf(text, sizeof text, "FCS %s", set->version);
    SGM_TRY(sgm_recording_add_detail(recording, "version", text));
    const char *cytometer = sgm_keywords_find(&set->keywords, "$CYT");
    if (cytometer)
        SGM_TRY(sgm_recording_add_detail(recording, "cytometer", cytometer));
    if (set->header.spillover_count == 0)
        return SGM_OK;
    snprintf(text, sizeof text, "%" PRId64 " channels", set->header.spillover_count);
    return sgm_recording_add_detail(recording, "spillover", text);
}

static sgm_status open_fcs(sgm_recording *recording, const sgm_recording_options *options)
{
    recording->name = "fcs";
    recording->layout = SGM_INTERLEAVED;
    SGM_TRY(list_data_sets(recording));
    SGM_TRY(sgm_recording_choose_stream(recording, options));
    int64_t start = 0;
    for (int i = 0; i < recording->stream; i++)
        SGM_TRY(pass_data_set(&recording->file, NULL, &start));
    sgm_data_set *set = NULL;
    const sgm_status status = sgm_data_set_open(&recording->file, start, recording, &set);
    recording->state = set;
    SGM_TRY(status);

    const int64_t channels = set->header.channel_count;
    SGM_TRY(sgm_recording_describe(recording, set->type, channels, set->event_count, 0));
    for (int64_t i = 0; i < channels; i++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.name = set->channels[i].name;
        SGM_TRY(sgm_signal_set_channel(recording->whole, i, &channel));
    }
    recording->timeline.start = start_of(set);
    return add_details(recording, set);
}

static sgm_status read_fcs(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    return sgm_data_set_read(recording->state, run.first, run.count, samples);
}

const sgm_file_format sgm_fcs_format = {
    .recognises = recognises,
    .open = open_fcs,
    .read = read_fcs,
    .close = sgm_data_set_free,
};

sgm_status sgm_fcs_describe(const sgm_recording *recording, const sgm_fcs_header **header)
{
    SGM_REQUIRE(header);
    *header = NULL;
    SGM_REQUIRE(recording);
    if (recording->format != &sgm_fcs_format)
        return sgm_fail(SGM_ERROR_FORMAT, "%s: is %s, not FCS; name a cytometer's file",
                        recording->file.path, recording->name);
    *header = &((const sgm_data_set *)recording->state)->header;
    return SGM_OK;
}
