/* Reading annotations, and the times of records, which show gaps. */
#include "io/edf/annotations.h"

#include "base/memory.h"
#include "io/edf/number.h"
#include "io/edf/reader.h"

#include <math.h>
#include <string.h>

/* Records up to this size are read many at once, since a call for each would take longer. */
#define SMALL_RECORD (4 * SGM_KIB)
#define BATCH_BYTES (256 * SGM_KIB)

/* Room for the list that gives a record's time. */
#define TIME_BYTES 128

/* The bytes up to the next end mark or zero. */
typedef struct piece {
    const char *text;
    size_t length;
} piece;

static piece piece_at(const char *text, const char *end)
{
    piece found = {text, 0};
    while (text + found.length < end && text[found.length] &&
           text[found.length] != SGM_EDF_END_MARK)
        found.length++;
    return found;
}

/* The onset is NaN if the piece is not the start of a list. */
static sgm_annotation read_times(piece own)
{
    const char *mark = memchr(own.text, SGM_EDF_DURATION_MARK, own.length);
    const size_t length = mark ? (size_t)(mark - own.text) : own.length;
    const double duration = mark ? sgm_edf_parse(mark + 1, own.length - length - 1) : 0;
    return (sgm_annotation){sgm_edf_parse(own.text, length), isnan(duration) ? 0 : duration, NULL};
}

/* The signal that has the records' times, or NULL. */
static const sgm_edf_signal *find_clock(const sgm_edf_header *header)
{
    for (int i = 0; i < header->signal_count; i++)
        if (header->signals[i].is_annotations)
            return &header->signals[i];
    return NULL;
}

/* NaN if the record does not start with its time. */
static double time_of(const char *text, int64_t size)
{
    const piece first = piece_at(text, text + size);
    const char *next = text + first.length;
    const bool has_text =
        (int64_t)first.length + 1 < size && next[0] && next[1] && next[1] != SGM_EDF_END_MARK;
    return has_text ? NAN : read_times(first).onset;
}

static sgm_status read_time(const sgm_recording *recording, const sgm_edf_signal *clock,
                            int64_t record, double *time)
{
    const sgm_edf_header *header = &((const sgm_edf_reader *)recording->state)->header;
    char text[TIME_BYTES];
    const int64_t size = sgm_min(clock->samples * header->width, TIME_BYTES);
    SGM_TRY(sgm_file_read(&recording->file,
                          header->bytes + record * header->record_bytes + clock->start, size,
                          text));
    *time = time_of(text, size);
    return SGM_OK;
}

/* Times are rounded, so a record is on time within half a sample of the fastest signal. */
static double tolerance(const sgm_edf_header *header)
{
    int64_t most = 1;
    for (int i = 0; i < header->signal_count; i++)
        if (!header->signals[i].is_annotations)
            most = sgm_max(most, header->signals[i].samples);
    return header->duration / (double)most / 2;
}

static sgm_status warn_of_gaps(sgm_recording *recording, double seconds)
{
    ((sgm_edf_reader *)recording->state)->has_warned_of_gaps = true;
    return sgm_recording_warn(recording,
                              "has gaps of %s s in all, which are closed up, so that filters run "
                              "across them; 'sigmill info' lists them",
                              sgm_edf_print_roughly(seconds).text);
}

sgm_status sgm_edf_check_times(sgm_recording *recording)
{
    sgm_edf_reader *own = recording->state;
    const sgm_edf_header *header = &own->header;
    const sgm_edf_signal *clock = find_clock(header);
    double first = NAN;
    double last = NAN;
    if (clock && header->records > 0) {
        SGM_TRY(read_time(recording, clock, 0, &first));
        SGM_TRY(read_time(recording, clock, header->records - 1, &last));
    }
    own->first_time = isnan(first) ? 0 : first;
    recording->timeline.start = sgm_datetime_shift(header->start, own->first_time);
    const double lost = last - own->first_time - (double)(header->records - 1) * header->duration;
    /* Files that claim to be continuous are careless with these times, but some do have gaps. */
    own->may_have_gaps =
        header->duration > 0 && (header->is_discontinuous || lost >= header->duration);
    if (!own->may_have_gaps || header->records < 2)
        return SGM_OK;
    if (isnan(lost))
        return sgm_recording_warn(recording, "is marked as discontinuous, but lacks the time of "
                                             "its last record, so it may have unseen gaps");
    return fabs(lost) > tolerance(header) ? warn_of_gaps(recording, lost) : SGM_OK;
}

/* A pass through all records. Until its end, annotations have the file's own times. */
typedef struct scan {
    sgm_recording *recording;
    const sgm_edf_reader *reader;
    const sgm_edf_signal *clock;
    double tolerance;
    double lost; /* in the gaps so far */
    int64_t unreadable, run_together;
    char *buffer;
    sgm_range held; /* the bytes of the file that are in the buffer */
} scan;

/* Some devices leave out the zero after a record's time, which makes a text of the next onset. */
static bool starts_list(piece own, const char *end)
{
    const char *next = own.text + own.length;
    return own.length > 0 && strchr("+-", own.text[0]) && end - next > 1 && next[0] && next[1] &&
           !isnan(read_times(own).onset);
}

static sgm_status read_lists(scan *own, const char *text, const char *end)
{
    sgm_annotation times = {0};
    bool is_inside = false;
    bool follows_empty = false;
    while (text < end) {
        if (!*text) {
            is_inside = false;
            text++;
            continue;
        }
        const piece next = piece_at(text, end);
        own->run_together += is_inside && follows_empty && starts_list(next, end);
        if (!is_inside) {
            times = read_times(next);
        } else if (next.length > 0 && isnan(times.onset)) {
            own->unreadable++;
        } else if (next.length > 0) {
            SGM_TRY(sgm_timeline_annotate(&own->recording->timeline, times.onset, times.duration,
                                          next.text, next.length));
        }
        is_inside = true;
        follows_empty = next.length == 0;
        text += next.length;
        text += text < end && *text == SGM_EDF_END_MARK;
    }
    return SGM_OK;
}

static sgm_status note_time(scan *own, int64_t record, double time)
{
    const double onset = (double)record * own->reader->header.duration;
    const double late = time - own->reader->first_time - onset - own->lost;
    if (!own->reader->may_have_gaps || !(fabs(late) > own->tolerance))
        return SGM_OK;
    const double gap = round(late * SGM_EDF_TICKS) / SGM_EDF_TICKS;
    own->lost += gap;
    return sgm_timeline_add_gap(&own->recording->timeline, onset, gap);
}

static sgm_status read_signal(scan *own, int64_t record, const sgm_edf_signal *signal)
{
    const sgm_edf_header *header = &own->reader->header;
    const sgm_file *file = &own->recording->file;
    const int64_t begin = header->bytes + record * header->record_bytes + signal->start;
    const int64_t size = signal->samples * header->width;
    if (begin + size > own->held.end) {
        const int64_t wanted = header->record_bytes <= SMALL_RECORD ? BATCH_BYTES : size;
        own->held = (sgm_range){begin, sgm_min(begin + wanted, file->size)};
        SGM_TRY(sgm_file_read(file, begin, sgm_range_size(own->held), own->buffer));
    }
    const char *text = own->buffer + (begin - own->held.begin);
    if (signal == own->clock)
        SGM_TRY(note_time(own, record, time_of(text, size)));
    return read_lists(own, text, text + size);
}

/* `signals` has room for the indices of all. */
static sgm_status read_records(scan *own, int *signals)
{
    const sgm_edf_header *header = &own->reader->header;
    int count = 0;
    int64_t room = BATCH_BYTES;
    for (int i = 0; i < header->signal_count; i++) {
        if (header->signals[i].is_annotations && header->signals[i].samples > 0) {
            signals[count++] = i;
            room = sgm_max(room, header->signals[i].samples * header->width);
        }
    }
    if (room > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "has more annotations in a record than the limit of 16 MiB");
    own->buffer = sgm_allocate_samples(room, 1);
    if (!own->buffer)
        return SGM_ERROR_MEMORY;
    for (int64_t record = 0; record < header->records; record++)
        for (int i = 0; i < count; i++)
            SGM_TRY(read_signal(own, record, &header->signals[signals[i]]));
    return SGM_OK;
}

/* Where among the samples a time falls; one inside a gap falls on it. `lost` has the sum of the
 * gaps before each, and of all. */
static double close_up(const sgm_timeline *timeline, const double *lost, double time)
{
    sgm_range passed = {0, timeline->gap_count};
    while (passed.begin < passed.end) {
        const int64_t middle = passed.begin + sgm_range_size(passed) / 2;
        if (timeline->gaps[middle].onset + lost[middle] <= time)
            passed.begin = middle + 1;
        else
            passed.end = middle;
    }
    const int64_t count = passed.begin;
    return count == 0 ? time : fmax(time - lost[count], timeline->gaps[count - 1].onset);
}

static sgm_status place_annotations(sgm_timeline *timeline, double first_time)
{
    double *lost = sgm_allocate(timeline->gap_count + 1, sizeof *lost);
    if (!lost)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < timeline->gap_count; i++)
        lost[i + 1] = lost[i] + timeline->gaps[i].duration;
    for (int64_t i = 0; i < timeline->annotation_count; i++) {
        sgm_annotation *own = &timeline->annotations[i];
        const double time = own->onset - first_time;
        own->onset = close_up(timeline, lost, time);
        const double duration = close_up(timeline, lost, time + own->duration) - own->onset;
        if (duration < own->duration - 1.0 / SGM_EDF_TICKS)
            own->duration = fmax(duration, 0);
    }
    free(lost);
    return SGM_OK;
}

sgm_status sgm_edf_annotate(sgm_recording *recording)
{
    const sgm_edf_reader *reader = recording->state;
    const sgm_edf_header *header = &reader->header;
    scan own = {recording, reader, find_clock(header), .tolerance = tolerance(header)};
    if (!own.clock || header->records == 0)
        return SGM_OK;
    int *signals = sgm_allocate(header->signal_count, sizeof *signals);
    const sgm_status status = signals ? read_records(&own, signals) : SGM_ERROR_MEMORY;
    free(signals);
    free(own.buffer);
    SGM_TRY(status);
    SGM_TRY(place_annotations(&recording->timeline, reader->first_time));
    if (recording->timeline.gap_count > 0 && !reader->has_warned_of_gaps)
        SGM_TRY(warn_of_gaps(recording, own.lost));
    if (own.run_together > 0)
        SGM_TRY(sgm_recording_warn(recording,
                                   "%" PRId64
                                   " of its annotations are a signed number, which is probably "
                                   "the next one's true onset; some devices omit a separator there",
                                   own.run_together));
    if (own.unreadable == 0)
        return SGM_OK;
    return sgm_recording_warn(
        recording, "%" PRId64 " of its annotations have no readable onset, and are left out",
        own.unreadable);
}
