#include "files/contents.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* A pass through this many values takes a few milliseconds. */
    FEW_VALUES = 1 << 21,
    FEW_BYTES = 2 * FEW_VALUES,
    FEW_MARKS = 10
};

static bool are_marks_costly(const input *source)
{
    const sgm_recording *recording = source->recording;
    const char *format = sgm_recording_format(recording);
    /* Its annotation signals may be far larger than its samples. */
    struct stat facts;
    if (strcmp(format, "edf") == 0 || strcmp(format, "bdf") == 0)
        return stat(source->path, &facts) != 0 || facts.st_size > FEW_BYTES;
    double values = 0;
    for (int i = 0; sgm_recording_stream(recording, i); i++) {
        const sgm_recording_stream_info *stream = sgm_recording_stream(recording, i);
        values += (double)stream->channels * (double)stream->length;
    }
    return values > FEW_VALUES && strcmp(format, "openephys") == 0;
}

outcome gather_contents(const settings *asked, input *source, contents *found)
{
    *found = (contents){.recording = source->recording};
    if (!asked->annotations && are_marks_costly(source))
        return DONE;
    const sgm_annotation *notes = NULL;
    int64_t count = 0;
    const sgm_status status = sgm_recording_annotations(source->recording, &notes, &count);
    if (status != SGM_OK && asked->annotations)
        return check(status);
    found->has_marks = status == SGM_OK;
    found->marks = read_marks(source, asked->from > 0 ? asked->from : -INFINITY,
                              asked->to > 0 ? asked->to : INFINITY);
    return DONE;
}

static const char *stream_name(const sgm_recording *recording)
{
    return sgm_recording_stream(recording, sgm_recording_stream_index(recording))->name;
}

static json_t *streams_json(const sgm_recording *recording)
{
    json_t *list = json_array();
    for (int i = 0; sgm_recording_stream(recording, i); i++) {
        const sgm_recording_stream_info *stream = sgm_recording_stream(recording, i);
        json_array_append_new(
            list, json_pack("{s:o, s:I, s:I, s:o}", "name", json_text(stream->name), "channels",
                            (json_int_t)stream->channels, "samples", (json_int_t)stream->length,
                            "sample_rate", json_number(stream->rate > 0 ? stream->rate : NAN)));
    }
    return list;
}

static json_t *marks_json(const contents *found, bool of_gaps)
{
    json_t *list = found->has_marks ? json_array() : json_null();
    for (int64_t i = 0; i < found->marks.count; i++) {
        const time_mark own = found->marks.list[i];
        if ((own.text == NULL) == of_gaps)
            json_array_append_new(list, json_pack("{s:f, s:f, s:o*}", "onset", own.onset,
                                                  "duration", own.duration, "text",
                                                  own.text ? json_text(own.text) : NULL));
    }
    return list;
}

void add_contents(json_t *document, const contents *found)
{
    const sgm_recording *recording = found->recording;
    if (*stream_name(recording))
        json_object_set_new(document, "stream", json_text(stream_name(recording)));
    json_object_set_new(document, "stream_index",
                        json_integer(sgm_recording_stream_index(recording)));
    json_object_set_new(document, "streams", streams_json(recording));
    json_object_set_new(document, "start_time", json_text(sgm_recording_start_time(recording)));
    json_object_set_new(document, "annotations", marks_json(found, false));
    json_object_set_new(document, "gaps", marks_json(found, true));
}

void print_contents(const contents *found, void (*print_fact)(const char *, const char *))
{
    if (*stream_name(found->recording))
        print_fact("stream", stream_name(found->recording));
    if (sgm_recording_start_time(found->recording))
        print_fact("start time", sgm_recording_start_time(found->recording));
    if (!found->has_marks)
        print_fact("annotations", "not read (--annotations lists them)");
    if (found->marks.count > found->marks.gap_count)
        print_fact("annotations",
                   phrase_of("%" PRId64, found->marks.count - found->marks.gap_count).text);
    if (found->marks.gap_count > 0)
        print_fact("gaps", phrase_of("%" PRId64, found->marks.gap_count).text);
}

void print_streams(const contents *found)
{
    if (!sgm_recording_stream(found->recording, 1))
        return;
    printf("\n%7s %9s %12s %14s  %s\n", "stream", "channels", "samples", "rate", "name");
    for (int i = 0; sgm_recording_stream(found->recording, i); i++) {
        const sgm_recording_stream_info *stream = sgm_recording_stream(found->recording, i);
        const bool is_open = i == sgm_recording_stream_index(found->recording);
        printf("%7s %9" PRId64 " %12" PRId64 " %14s  %s\n",
               phrase_of("%s%d", is_open ? "* " : "", i).text, stream->channels, stream->length,
               stream->rate > 0 ? rate_phrase(stream->rate).text : "unknown",
               phrase_of("%s", stream->name).text);
    }
}

/* However long it is. */
static void print_text(const char *text)
{
    char *copy = strdup(text);
    if (copy)
        make_printable(copy);
    printf("  %s\n", copy ? copy : "?");
    free(copy);
}

void print_marks(const contents *found, bool all)
{
    const int64_t count = found->marks.count;
    const int64_t shown = all || count <= FEW_MARKS ? count : FEW_MARKS;
    if (count > 0)
        printf("\n%14s %14s  %s\n", "onset (s)", "duration (s)", "annotation");
    for (int64_t i = 0; i < shown; i++) {
        const time_mark own = found->marks.list[i];
        printf("%14.10g %14.10g", own.onset, own.duration);
        print_text(own.text ? own.text : "(gap)");
    }
    if (shown < count)
        printf("%29s  and %" PRId64 " more (--annotations lists all)\n", "", count - shown);
}
