/* The metadata of a SigMF output. It is made anew, with only those keys of a SigMF source that stay
 * true of other samples. */
#include "base/memory.h"
#include "io/json.h"
#include "io/sigmf/sigmf.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define SPECIFICATION "1.2.0"

/* SigMF recommends that a label be no longer. */
#define LABEL_BYTES 20

static sgm_status fail_memory(void)
{
    return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not get room for the metadata");
}

static int64_t nearest(double position)
{
    return llround(fmax(fmin(position, (double)SGM_MAX_POSITION), -(double)SGM_MAX_POSITION));
}

/* Where a sample of the source lies in the output. */
static int64_t moved(const sgm_writer *writer, const sgm_writer_options *options, int64_t sample)
{
    const double old_rate = options->source->whole->rate;
    const double rate = writer->signal->rate;
    const double ratio = old_rate > 0 && rate > 0 ? rate / old_rate : 1;
    return nearest((double)sample * ratio) - options->first;
}

static sgm_status inherit_tunings(sgm_writer *writer, const sgm_writer_options *options)
{
    sgm_sigmf_writer *own = writer->state;
    const sgm_recording *source = options->source;
    const double centre = writer->signal->centre;
    const int64_t count = source && centre != 0 ? source->tuning_count : 0;
    own->tunings = sgm_allocate(count + 1, sizeof *own->tunings);
    if (!own->tunings)
        return SGM_ERROR_MEMORY;
    own->tunings[own->tuning_count++] = (sgm_radio_tuning){0, centre};
    for (int64_t i = 1; i < count; i++) {
        const int64_t first = sgm_max(moved(writer, options, source->tunings[i].first), 0);
        own->tuning_count += first > own->tunings[own->tuning_count - 1].first;
        own->tunings[own->tuning_count - 1] =
            (sgm_radio_tuning){first, source->tunings[i].centre + (centre - source->whole->centre)};
    }
    return SGM_OK;
}

/* These three, as Jansson's own functions, give 0 unless memory ran out. */
static int copy_texts(const json_t *from, const char *const *keys, json_t *to)
{
    int failed = 0;
    for (; *keys; keys++)
        if (sgm_sigmf_text(from, *keys))
            failed |= json_object_set_new(to, *keys, json_string(sgm_sigmf_text(from, *keys)));
    return failed;
}

static int copy_band(const json_t *from, json_t *to)
{
    const json_t *lower = json_object_get(from, "core:freq_lower_edge");
    const json_t *upper = json_object_get(from, "core:freq_upper_edge");
    if (!json_is_number(lower) || !json_is_number(upper))
        return 0;
    return json_object_set_new(to, "core:freq_lower_edge", json_copy((json_t *)lower)) |
           json_object_set_new(to, "core:freq_upper_edge", json_copy((json_t *)upper));
}

static int copy_place(const json_t *from, json_t *to)
{
    const json_t *place = json_object_get(from, "core:geolocation");
    const json_t *coordinates = json_object_get(place, "coordinates");
    const size_t count = json_array_size(coordinates);
    bool is_point = count == 2 || count == 3;
    for (size_t i = 0; i < count; i++)
        is_point &= json_is_number(json_array_get(coordinates, i));
    if (!is_point)
        return 0;
    return json_object_set_new(
        to, "core:geolocation",
        json_pack("{s:s, s:o}", "type", "Point", "coordinates", json_deep_copy(coordinates)));
}

static json_t *span_json(sgm_range span)
{
    return json_pack("{s:I, s:I}", "core:sample_start", (json_int_t)span.begin, "core:sample_count",
                     (json_int_t)sgm_range_size(span));
}

static sgm_status inherit_annotations(sgm_writer *writer, const sgm_writer_options *options,
                                      const sgm_sigmf_header *header)
{
    static const char *const keys[] = {"core:label", "core:comment", "core:generator", NULL};
    const sgm_signal *source = options->source->whole;
    /* A band is in radio frequencies if there is a centre, and else any stage may have moved it. */
    const bool keeps_bands =
        writer->signal->centre != 0 ||
        strcmp(sgm_signal_history(source), sgm_signal_history(writer->signal)) == 0;
    json_t *kept = ((sgm_sigmf_writer *)writer->state)->annotations = json_array();
    const json_t *list = json_object_get(header->root, "annotations");
    int failed = !kept;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *old = json_array_get(list, i);
        sgm_range span;
        SGM_TRY(sgm_sigmf_span(header, old, source->length, &span));
        span = (sgm_range){moved(writer, options, span.begin), moved(writer, options, span.end)};
        if (span.begin < 0 && span.end <= 0)
            continue;
        json_t *made = span_json((sgm_range){sgm_max(span.begin, 0), span.end});
        failed |= copy_texts(old, keys, made) | (keeps_bands ? copy_band(old, made) : 0);
        failed |= json_array_append_new(kept, made);
    }
    return failed ? fail_memory() : SGM_OK;
}

sgm_status sgm_sigmf_inherit(sgm_writer *writer, const sgm_writer_options *options)
{
    static const char *const keys[] = {"core:description", "core:author", "core:hw", "core:license",
                                       NULL};
    sgm_sigmf_writer *own = writer->state;
    const sgm_signal *signal = writer->signal;
    own->global = json_pack("{s:s, s:s, s:I, s:o*, s:s}", "core:datatype",
                            sgm_datatype_name_of(writer->datatype).text, "core:version",
                            SPECIFICATION, "core:num_channels", (json_int_t)signal->channel_count,
                            "core:sample_rate", signal->rate > 0 ? json_real(signal->rate) : NULL,
                            "core:recorder", "Sigmill " SGM_VERSION);
    if (!own->global || (signal->rate > 0 && !json_object_get(own->global, "core:sample_rate")))
        return fail_memory();
    SGM_TRY(inherit_tunings(writer, options));
    if (!options->source || options->source->format != &sgm_sigmf_format)
        return SGM_OK;
    const sgm_sigmf_header *header = &((const sgm_sigmf_reader *)options->source->state)->header;
    if (copy_texts(header->global, keys, own->global) | copy_place(header->global, own->global) |
        copy_place(header->captures[0].fields, own->global))
        return fail_memory();
    return options->annotations ? SGM_OK : inherit_annotations(writer, options, header);
}

/* SigMF's own key is for UTC alone. */
static int add_time(json_t *capture, sgm_datetime time)
{
    const struct tm at = sgm_datetime_fields(time);
    const bool is_coarse = time.nanoseconds % 1000 == 0;
    return json_object_set_new(
        capture, time.is_utc ? "core:datetime" : "sigmill:local_datetime",
        json_sprintf("%04d-%02d-%02dT%02d:%02d:%02d.%0*d%s", at.tm_year + 1900, at.tm_mon + 1,
                     at.tm_mday, at.tm_hour, at.tm_min, at.tm_sec, is_coarse ? 6 : 9,
                     time.nanoseconds / (is_coarse ? 1000 : 1), time.is_utc ? "Z" : ""));
}

/* `paused` is the time in all gaps before it. Without a clock, a count of samples tells that. */
static int add_capture(const sgm_writer *writer, sgm_radio_tuning at, double paused, json_t *list)
{
    const double rate = writer->signal->rate;
    const double seconds = at.first > 0 ? (double)at.first / rate + paused : 0;
    const sgm_datetime time = sgm_datetime_shift(writer->timeline.start, seconds);
    json_t *capture = json_pack("{s:I}", "core:sample_start", (json_int_t)at.first);
    int failed = 0;
    if (at.centre != 0)
        failed |= json_object_set_new(capture, "core:frequency", json_real(at.centre));
    if (time.is_known)
        failed |= add_time(capture, time);
    else if (writer->timeline.gap_count > 0)
        failed |= json_object_set_new(capture, "core:global_index",
                                      json_integer(sgm_max(nearest(seconds * rate), 0)));
    return failed | json_array_append_new(list, capture);
}

/* One at the start, after each gap, and at each change of tuning. */
static int add_captures(const sgm_writer *writer, json_t *list)
{
    const sgm_sigmf_writer *own = writer->state;
    const sgm_timeline *timeline = &writer->timeline;
    const double rate = writer->signal->rate;
    int64_t gap = 0;
    int64_t tuning = 0;
    double paused = 0;
    int failed = 0;
    for (int64_t first = 0; first == 0 || first < writer->signal->length;) {
        while (gap < timeline->gap_count && nearest(timeline->gaps[gap].onset * rate) <= first)
            paused += timeline->gaps[gap++].duration;
        while (tuning < own->tuning_count && own->tunings[tuning].first <= first)
            tuning++;
        failed |= add_capture(writer, (sgm_radio_tuning){first, own->tunings[tuning - 1].centre},
                              paused, list);
        first = tuning < own->tuning_count ? own->tunings[tuning].first : SGM_MAX_POSITION;
        if (gap < timeline->gap_count)
            first = sgm_min(first, nearest(timeline->gaps[gap].onset * rate));
    }
    return failed;
}

static json_t *timeline_json(const sgm_writer *writer)
{
    const double rate = writer->signal->rate;
    json_t *list = json_array();
    int failed = 0;
    for (int64_t i = 0; rate > 0 && i < writer->timeline.annotation_count; i++) {
        const sgm_annotation *own = &writer->timeline.annotations[i];
        const int64_t first = sgm_max(nearest(own->onset * rate), 0);
        const int64_t end = sgm_max(nearest((own->onset + own->duration) * rate), first);
        json_t *made = span_json((sgm_range){first, end});
        const char *key = strlen(own->text) <= LABEL_BYTES ? "core:label" : "core:comment";
        failed |= json_object_set_new(made, key, sgm_sigmf_string(own->text));
        failed |= json_array_append_new(list, made);
    }
    if (failed)
        json_decref(list);
    return failed ? NULL : list;
}

typedef struct placed {
    sgm_range span;
    size_t index;
} placed;

static int compare_places(const void *left, const void *right)
{
    const placed *a = left;
    const placed *b = right;
    if (a->span.begin != b->span.begin)
        return a->span.begin < b->span.begin ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Adds those of `all` that begin inside the samples, in order, and ends them there. */
static int add_annotations(json_t *all, int64_t length, json_t *list)
{
    const size_t count = json_array_size(all);
    placed *order = all ? sgm_allocate((int64_t)count + 1, sizeof *order) : NULL;
    if (!order)
        return -1;
    for (size_t i = 0; i < count; i++) {
        const json_t *own = json_array_get(all, i);
        const int64_t first = json_integer_value(json_object_get(own, "core:sample_start"));
        const int64_t size = json_integer_value(json_object_get(own, "core:sample_count"));
        order[i] = (placed){{first, first + size}, i};
    }
    qsort(order, count, sizeof *order, compare_places);
    int failed = 0;
    for (size_t i = 0; i < count; i++) {
        const sgm_range span = order[i].span;
        json_t *own = json_array_get(all, order[i].index);
        if (span.begin >= length && span.end > length)
            continue;
        failed |= json_integer_set(json_object_get(own, "core:sample_count"),
                                   sgm_min(span.end, length) - span.begin);
        failed |= json_array_append(list, own);
    }
    free(order);
    return failed;
}

static int add_extension(const sgm_writer *writer, json_t *global)
{
    const sgm_datetime start = writer->timeline.start;
    bool is_used = start.is_known && !start.is_utc;
    if (!sgm_sigmf_add_channels(writer->signal, global, &is_used))
        return -1;
    if (!is_used)
        return 0;
    return json_object_set_new(global, "core:extensions",
                               json_pack("[{s:s, s:s, s:b}]", "name", SGM_SIGMF_EXTENSION,
                                         "version", SGM_SIGMF_EXTENSION_VERSION, "optional", true));
}

char *sgm_sigmf_compose(const sgm_writer *writer)
{
    const sgm_sigmf_writer *own = writer->state;
    json_t *root = json_pack("{s:O, s:[], s:[]}", "global", own->global, "captures", "annotations");
    json_t *annotations = own->annotations ? json_incref(own->annotations) : timeline_json(writer);
    const bool failed =
        !root || add_extension(writer, own->global) ||
        add_captures(writer, json_object_get(root, "captures")) ||
        add_annotations(annotations, writer->signal->length, json_object_get(root, "annotations"));
    char *text = failed ? NULL : sgm_json_print(root, JSON_INDENT(2));
    json_decref(annotations);
    json_decref(root);
    return text;
}
