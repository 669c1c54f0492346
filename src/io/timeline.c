#include "io/timeline.h"

#include "base/memory.h"
#include "io/format.h"

#include <math.h>
#include <string.h>

/* Times closer than this are the same instant: files give them in decimals, and samples do not. */
#define SLACK 1e-9

static sgm_status check_entry(const char *kind, int64_t count, double onset, double duration)
{
    if (!isfinite(onset) || !isfinite(duration))
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s %" PRId64 " has the onset %g and the duration %g; both must be finite",
                        kind, count, onset, duration);
    if (count == SGM_MAX_ANNOTATIONS)
        return sgm_fail(SGM_ERROR_LIMIT, "has more %ss than the limit of %d", kind,
                        SGM_MAX_ANNOTATIONS);
    return SGM_OK;
}

/* Room for one more entry. A list doubles whenever its count is a power of two. */
static void *grow(void *list, int64_t count, size_t size)
{
    return (count & (count - 1)) != 0 ? list : sgm_reallocate(list, sgm_max(2 * count, 1), size);
}

sgm_status sgm_timeline_annotate(sgm_timeline *timeline, double onset, double duration,
                                 const char *text, size_t length)
{
    SGM_TRY(check_entry("annotation", timeline->annotation_count, onset, duration));
    length = strnlen(text, length);
    if ((int64_t)length > SGM_MAX_METADATA - timeline->text_bytes)
        return sgm_fail(SGM_ERROR_LIMIT, "has more text in annotations than the limit of 16 MiB");
    sgm_annotation *list = grow(timeline->annotations, timeline->annotation_count, sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    timeline->annotations = list;
    char *copy = sgm_allocate((int64_t)length + 1, 1);
    if (!copy)
        return SGM_ERROR_MEMORY;
    memcpy(copy, text, length);
    list[timeline->annotation_count++] = (sgm_annotation){onset, fmax(duration, 0), copy};
    timeline->text_bytes += (int64_t)length;
    return SGM_OK;
}

sgm_status sgm_timeline_add_gap(sgm_timeline *timeline, double onset, double duration)
{
    SGM_TRY(check_entry("gap", timeline->gap_count, onset, duration));
    sgm_gap *list = grow(timeline->gaps, timeline->gap_count, sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    timeline->gaps = list;
    list[timeline->gap_count++] = (sgm_gap){onset, duration};
    return SGM_OK;
}

/* qsort() is not stable, so an annotation goes through it with its place. */
typedef struct placed {
    sgm_annotation annotation;
    int64_t place;
} placed;

static int compare_annotations(const void *left, const void *right)
{
    const placed *a = left;
    const placed *b = right;
    if (a->annotation.onset != b->annotation.onset)
        return a->annotation.onset < b->annotation.onset ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static int compare_gaps(const void *left, const void *right)
{
    const sgm_gap *a = left;
    const sgm_gap *b = right;
    return (a->onset > b->onset) - (a->onset < b->onset);
}

sgm_status sgm_timeline_sort(sgm_timeline *timeline)
{
    if (timeline->gap_count > 1)
        qsort(timeline->gaps, (size_t)timeline->gap_count, sizeof(sgm_gap), compare_gaps);
    const int64_t count = timeline->annotation_count;
    if (count < 2)
        return SGM_OK;
    placed *list = sgm_allocate(count, sizeof *list);
    if (!list)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        list[i] = (placed){timeline->annotations[i], i};
    qsort(list, (size_t)count, sizeof *list, compare_annotations);
    for (int64_t i = 0; i < count; i++)
        timeline->annotations[i] = list[i].annotation;
    free(list);
    return SGM_OK;
}

static void cut_annotations(sgm_timeline *timeline, double from, double seconds)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < timeline->annotation_count; i++) {
        sgm_annotation own = timeline->annotations[i];
        own.onset -= from;
        const double end = own.onset + own.duration;
        if (own.onset > seconds + SLACK || (own.onset < -SLACK && end < SLACK)) {
            free((char *)own.text);
            continue;
        }
        if (own.onset < 0 || end > seconds + SLACK) {
            own.onset = fmax(own.onset, 0);
            own.duration = fmax(fmin(end, seconds) - own.onset, 0);
        }
        timeline->annotations[kept++] = own;
    }
    timeline->annotation_count = kept;
}

/* Keeps what lies in the `seconds` from `from` on, or reaches into them, and counts from there. */
static void cut_timeline(sgm_timeline *timeline, double from, double seconds)
{
    cut_annotations(timeline, from, seconds);
    double passed = from;
    int64_t kept = 0;
    for (int64_t i = 0; i < timeline->gap_count; i++) {
        const sgm_gap gap = {timeline->gaps[i].onset - from, timeline->gaps[i].duration};
        if (gap.onset < SLACK)
            passed += gap.duration;
        else if (gap.onset < seconds - SLACK)
            timeline->gaps[kept++] = gap;
    }
    timeline->gap_count = kept;
    timeline->start = sgm_datetime_shift(timeline->start, passed);
}

void sgm_timeline_release(sgm_timeline *timeline)
{
    for (int64_t i = 0; i < timeline->annotation_count; i++)
        free((char *)timeline->annotations[i].text);
    free(timeline->annotations);
    free(timeline->gaps);
    *timeline = (sgm_timeline){.start = timeline->start};
}

static sgm_status gather(sgm_recording *recording)
{
    sgm_timeline *timeline = &recording->timeline;
    if (!recording->format->annotate)
        return sgm_timeline_sort(timeline);
    sgm_status status = recording->format->annotate(recording);
    if (status == SGM_OK)
        status = sgm_timeline_sort(timeline);
    if (status != SGM_OK)
        sgm_timeline_release(timeline);
    return status;
}

/* Makes a recording's timeline complete, if it is not yet. */
static sgm_status load_timeline(sgm_recording *recording)
{
    /* A fork may have caught the lists half made, so the child leaves those alone. */
    if (sgm_lock_take(&recording->timeline_lock) && !recording->has_timeline &&
        recording->format->annotate)
        recording->timeline = (sgm_timeline){.start = recording->timeline.start};
    const sgm_status status = recording->has_timeline ? SGM_OK : gather(recording);
    recording->has_timeline = status == SGM_OK;
    sgm_lock_release(&recording->timeline_lock);
    const char *path = recording->file.path;
    if (status != SGM_OK && strncmp(sgm_last_error(), path, strlen(path)) != 0)
        sgm_set_error("%s: %s", path, sgm_last_error());
    return status;
}

sgm_status sgm_recording_annotations(sgm_recording *recording, const sgm_annotation **annotations,
                                     int64_t *count)
{
    SGM_REQUIRE(recording);
    SGM_REQUIRE(annotations);
    SGM_REQUIRE(count);
    *count = 0;
    SGM_TRY(load_timeline(recording));
    *annotations = recording->timeline.annotations;
    *count = recording->timeline.annotation_count;
    return SGM_OK;
}

sgm_status sgm_recording_gaps(sgm_recording *recording, const sgm_gap **gaps, int64_t *count)
{
    SGM_REQUIRE(recording);
    SGM_REQUIRE(gaps);
    SGM_REQUIRE(count);
    *count = 0;
    SGM_TRY(load_timeline(recording));
    *gaps = recording->timeline.gaps;
    *count = recording->timeline.gap_count;
    return SGM_OK;
}

const char *sgm_recording_start_time(const sgm_recording *recording)
{
    return *recording->start_time ? recording->start_time : NULL;
}

static sgm_status copy_annotations(const sgm_annotation *list, int64_t count,
                                   sgm_timeline *timeline)
{
    for (int64_t i = 0; i < count; i++) {
        const sgm_annotation *own = &list[i];
        if (!own->text || !isfinite(own->onset) || !isfinite(own->duration) || own->duration < 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "annotation %" PRId64 " has the onset %g and the duration %g; it needs "
                            "a text, finite times, and a duration of 0 or more",
                            i, own->onset, own->duration);
        SGM_TRY(sgm_timeline_annotate(timeline, own->onset, own->duration, own->text,
                                      strlen(own->text)));
    }
    return SGM_OK;
}

static sgm_status inherit(const sgm_writer_options *options, sgm_timeline *timeline)
{
    /* To its owner the source is unchanged, since annotations are read whenever first wanted. */
    sgm_recording *source = (sgm_recording *)options->source;
    SGM_TRY(load_timeline(source));
    const sgm_timeline *from = &source->timeline;
    timeline->start = from->start;
    for (int64_t i = 0; i < from->gap_count; i++)
        SGM_TRY(sgm_timeline_add_gap(timeline, from->gaps[i].onset, from->gaps[i].duration));
    if (options->annotations)
        return SGM_OK;
    return copy_annotations(from->annotations, from->annotation_count, timeline);
}

static double duration_of(const sgm_signal *signal)
{
    const bool is_known = signal->length != SGM_UNKNOWN_LENGTH && signal->rate > 0;
    return is_known ? (double)signal->length / signal->rate : INFINITY;
}

sgm_status sgm_timeline_of_output(const sgm_signal *signal, const sgm_writer_options *options,
                                  sgm_timeline *timeline)
{
    if (options->annotation_count < 0 || (options->annotation_count > 0 && !options->annotations))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "annotation_count is %" PRId64 "; it must count what annotations points to",
                        options->annotation_count);
    if (options->source)
        SGM_TRY(inherit(options, timeline));
    SGM_TRY(copy_annotations(options->annotations, options->annotation_count, timeline));
    if (options->start_time)
        timeline->start = sgm_datetime_parse(options->start_time);
    if (options->start_time && *options->start_time && !timeline->start.is_known)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "start_time is '%.40s'; it must be a date and time such as "
                        "2024-03-09T14:05:00, with Z after it for UTC",
                        options->start_time);
    if (signal->rate == 0 && options->first > 0)
        timeline->start.is_known = false;
    const double from = signal->rate > 0 ? (double)options->first / signal->rate : 0;
    SGM_TRY(sgm_timeline_sort(timeline));
    cut_timeline(timeline, from, duration_of(signal));
    return SGM_OK;
}

void sgm_timeline_end_with(sgm_timeline *timeline, const sgm_signal *signal)
{
    cut_timeline(timeline, 0, duration_of(signal));
}
