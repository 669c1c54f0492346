/* What SigMF's captures and annotations say about time and tuning. */
#include "base/memory.h"
#include "io/sigmf/sigmf.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const sgm_sigmf_header *header_of(const sgm_recording *recording)
{
    return &((const sgm_sigmf_reader *)recording->state)->header;
}

static int64_t captures_with_samples(const sgm_recording *recording)
{
    const sgm_sigmf_header *header = header_of(recording);
    return sgm_sigmf_capture_at(header, recording->whole->length - 1) - header->captures + 1;
}

/* A capture's time, and the step of its last digit in seconds. */
typedef struct stamp {
    sgm_datetime time;
    double step;
    int64_t first;
} stamp;

static stamp stamp_of(const sgm_sigmf_capture *capture)
{
    const char *text = sgm_sigmf_text(capture->fields, "core:datetime");
    if (!text)
        text = sgm_sigmf_text(capture->fields, "sigmill:local_datetime");
    const char *point = text ? strchr(text, '.') : NULL;
    const double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
    return (stamp){sgm_datetime_parse(text ? text : ""), pow(10, -decimals), capture->first};
}

/* The time between two stamps that their samples do not fill, if their digits can show it. A stamp
 * that is repeated in each capture says nothing. */
static double unfilled_time(stamp before, stamp after, double rate)
{
    const double passed = (double)(after.time.seconds - before.time.seconds) +
                          1e-9 * (after.time.nanoseconds - before.time.nanoseconds);
    const double gap = passed - (double)(after.first - before.first) / rate;
    const double doubt = fmax(fmax(before.step, after.step) * 1.001, 0.5 / rate);
    return before.time.is_known && after.time.is_known && passed != 0 && fabs(gap) > doubt ? gap
                                                                                           : 0;
}

/* Counts the gaps, and adds them to `timeline` unless it is NULL. The count of a stream's samples
 * is exact, so it goes before the clock. */
static sgm_status find_gaps(const sgm_recording *recording, double rate, sgm_timeline *timeline,
                            int64_t *count)
{
    const sgm_sigmf_header *header = header_of(recording);
    const int64_t captures = captures_with_samples(recording);
    stamp last = {0};
    int64_t lost_before = 0;
    *count = 0;
    for (int64_t i = 0; i < captures; i++) {
        const sgm_sigmf_capture *capture = &header->captures[i];
        const stamp own = stamp_of(capture);
        int64_t index = -1;
        SGM_TRY(sgm_sigmf_count(header, capture->fields, "core:global_index", &index));
        const int64_t lost = index < 0 ? lost_before : index - header->base - capture->first;
        double gap = rate > 0 ? unfilled_time(last, own, rate) : 0;
        if (index >= 0)
            gap = (double)(lost - lost_before) / (rate > 0 ? rate : 1);
        *count += i > 0 && gap != 0;
        if (i > 0 && gap != 0 && timeline)
            SGM_TRY(sgm_timeline_add_gap(timeline, (double)capture->first / rate, gap));
        lost_before = lost;
        if (own.time.is_known)
            last = own;
        else if (i > 0)
            last.time = sgm_datetime_shift(last.time, gap);
    }
    return SGM_OK;
}

static sgm_status read_tunings(sgm_recording *recording)
{
    const int64_t captures = captures_with_samples(recording);
    sgm_radio_tuning *list = recording->tunings = sgm_allocate(captures, sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    int64_t count = 0;
    for (int64_t i = 0; i < captures; i++) {
        /* A capture that states none was most likely made only for its header bytes or a gap. */
        const sgm_sigmf_capture *capture = &header_of(recording)->captures[i];
        const json_t *frequency = json_object_get(capture->fields, "core:frequency");
        const double centre = json_number_value(frequency);
        if (count == 0 || (json_is_number(frequency) && centre != list[count - 1].centre))
            list[count++] = (sgm_radio_tuning){capture->first, centre};
    }
    recording->whole->centre = list[0].centre;
    recording->tuning_count = count > 1 ? count : 0;
    return SGM_OK;
}

sgm_status sgm_sigmf_read_captures(sgm_recording *recording, double rate)
{
    const sgm_sigmf_header *header = header_of(recording);
    recording->timeline.start = stamp_of(&header->captures[0]).time;
    if (!recording->timeline.start.is_known &&
        json_object_get(header->captures[0].fields, "core:datetime"))
        SGM_TRY(sgm_recording_warn_of(recording, header->path,
                                      "core:datetime is not a date such as 2024-03-09T14:05:00Z, "
                                      "so the start time is unknown"));
    SGM_TRY(read_tunings(recording));
    int64_t gaps = 0;
    SGM_TRY(find_gaps(recording, rate, NULL, &gaps));
    if (gaps == 0)
        return SGM_OK;
    return sgm_recording_warn(recording,
                              "has %" PRId64 " gap%s between its captures; the samples are joined, "
                              "and times leave gaps out",
                              gaps, gaps == 1 ? "" : "s");
}

sgm_status sgm_sigmf_span(const sgm_sigmf_header *header, const json_t *annotation, int64_t length,
                          sgm_range *span)
{
    int64_t start = header->base;
    SGM_TRY(sgm_sigmf_count(header, annotation, "core:sample_start", &start));
    start -= header->base;
    /* Without a count, it lasts to the end of its capture. */
    const sgm_sigmf_capture *next = sgm_sigmf_capture_at(header, start) + 1;
    const bool is_last = next == header->captures + header->capture_count;
    int64_t count = sgm_max((is_last ? length : sgm_min(next->first, length)) - start, 0);
    SGM_TRY(sgm_sigmf_count(header, annotation, "core:sample_count", &count));
    *span = (sgm_range){start, start + count};
    return SGM_OK;
}

static sgm_status add_annotation(sgm_recording *recording, const json_t *annotation)
{
    static const char *const keys[] = {"core:label", "core:comment", "core:description"};
    const double rate = recording->whole->rate;
    sgm_range span;
    SGM_TRY(sgm_sigmf_span(header_of(recording), annotation, recording->whole->length, &span));
    const char *text = NULL;
    for (int i = 0; i < SGM_COUNT_OF(keys) && !(text && *text); i++)
        text = sgm_sigmf_text(annotation, keys[i]);
    return sgm_timeline_annotate(&recording->timeline, (double)span.begin / rate,
                                 (double)sgm_range_size(span) / rate, text ? text : "", SIZE_MAX);
}

sgm_status sgm_sigmf_annotate(sgm_recording *recording)
{
    const json_t *list = json_object_get(header_of(recording)->root, "annotations");
    const double rate = recording->whole->rate;
    if (rate == 0 && json_array_size(list) > 0)
        return sgm_recording_warn(recording, "states no sample rate, so its annotations have no "
                                             "times and are not shown; give --rate");
    if (rate == 0)
        return SGM_OK;
    for (size_t i = 0; i < json_array_size(list); i++)
        SGM_TRY(add_annotation(recording, json_array_get(list, i)));
    int64_t gaps = 0;
    return find_gaps(recording, rate, &recording->timeline, &gaps);
}
