/* When a stream's samples were taken. There is a number for each, so few of them are ever read. */
#include "base/memory.h"
#include "io/openephys/column.h"

#include <string.h>

/* The first line of sync_messages.txt since version 0.6; earlier ones count from the boot. */
#define SOFTWARE_TIME "1970 UTC): "

/* How many numbers are left out before the sample at `position`. */
static sgm_status lost_before(const sgm_oe_clock *clock, int64_t position, double *lost)
{
    int64_t number = 0;
    SGM_TRY(sgm_oe_read_items(&clock->numbers, position, 1, &number));
    *lost = (double)number - clock->first - (double)position;
    return SGM_OK;
}

sgm_status sgm_oe_open_clock(const sgm_recording *recording, sgm_oe_clock *clock)
{
    const json_t *stream = ((const sgm_oe_state *)recording->state)->stream;
    const int64_t length = recording->whole->length;
    SGM_TRY(sgm_oe_open_numbers(recording, "continuous", stream, &clock->numbers));
    clock->count = sgm_min(clock->numbers.count, length);
    if (clock->count == 0)
        return SGM_OK;
    double first = 0;
    SGM_TRY(lost_before(clock, 0, &first));
    clock->first = first;
    SGM_TRY(lost_before(clock, clock->count - 1, &clock->lost));
    /* Before version 0.6, samples that were lost are zeros in the file, and have no numbers. */
    if (clock->lost > 0 && (double)clock->count + clock->lost <= (double)length &&
        strstr(clock->numbers.file.path, "/timestamps.npy"))
        clock->lost = 0;
    return SGM_OK;
}

sgm_status sgm_oe_position(const sgm_oe_clock *clock, int64_t number, double *position)
{
    const double since = (double)number - clock->first;
    *position = since <= 0 ? since : since - clock->lost;
    if (clock->lost == 0 || since <= 0 || *position >= (double)clock->count - 1)
        return SGM_OK;
    int64_t before = 0;
    int64_t after = clock->count - 1;
    while (after - before > 1) {
        const int64_t middle = before + (after - before) / 2;
        double lost = 0;
        SGM_TRY(lost_before(clock, middle, &lost));
        *((double)middle + lost < since ? &before : &after) = middle;
    }
    *position = (double)after;
    return SGM_OK;
}

/* Halves the samples from `span.begin` to `span.end`, both included, while their ends disagree. */
static sgm_status find_gaps(sgm_recording *recording, const sgm_oe_clock *clock, sgm_range span,
                            double lost_at_begin, double lost_at_end)
{
    const double rate = recording->whole->rate;
    if (lost_at_begin == lost_at_end)
        return SGM_OK;
    if (sgm_range_size(span) <= 1)
        return sgm_timeline_add_gap(&recording->timeline, (double)span.end / rate,
                                    (lost_at_end - lost_at_begin) / rate);
    const int64_t middle = span.begin + sgm_range_size(span) / 2;
    double lost = 0;
    SGM_TRY(lost_before(clock, middle, &lost));
    SGM_TRY(find_gaps(recording, clock, (sgm_range){span.begin, middle}, lost_at_begin, lost));
    return find_gaps(recording, clock, (sgm_range){middle, span.end}, lost, lost_at_end);
}

sgm_status sgm_oe_add_gaps(sgm_recording *recording, const sgm_oe_clock *clock)
{
    return find_gaps(recording, clock, (sgm_range){0, clock->count - 1}, 0, clock->lost);
}

/* A recording is whole without this file, so trouble with it only leaves the time unknown. */
static sgm_status read_start(sgm_recording *recording)
{
    char *path = sgm_oe_path(recording->companion.path, NULL, NULL, "sync_messages.txt");
    if (!path)
        return SGM_ERROR_MEMORY;
    sgm_file file = {0};
    char *text = NULL;
    sgm_status status = sgm_file_open(path, &file);
    if (status == SGM_OK)
        status = sgm_file_read_text(&file, &text);
    const char *found = status == SGM_OK ? strstr(text, SOFTWARE_TIME) : NULL;
    const int64_t milliseconds = found ? strtoll(found + strlen(SOFTWARE_TIME), NULL, 10) : 0;
    const sgm_datetime epoch = {milliseconds > 0, true, 0, (int)(milliseconds % 1000) * 1000000};
    const int64_t seconds = milliseconds / 1000;
    recording->timeline.start = sgm_datetime_shift(epoch, (double)seconds);
    sgm_file_close(&file);
    free(text);
    free(path);
    return status == SGM_ERROR_MEMORY ? status : SGM_OK;
}

static sgm_status report(sgm_recording *recording, const sgm_oe_clock *clock)
{
    const int64_t length = recording->whole->length;
    /* A cut inside an instant has had its warning. */
    const bool is_whole =
        recording->file.size == length * recording->whole->channel_count * (int64_t)sizeof(int16_t);
    if (clock->numbers.count > length && is_whole && recording->file.descriptor >= 0)
        SGM_TRY(sgm_recording_warn(recording,
                                   "is truncated; reading %" PRId64 " of its %" PRId64 " samples",
                                   length, clock->numbers.count));
    if (clock->lost != 0)
        SGM_TRY(sgm_recording_warn(recording,
                                   "has gaps: its sample numbers jump by %.0f in all, and the "
                                   "samples on both sides of each jump are read as adjacent",
                                   clock->lost));
    char first[32];
    snprintf(first, sizeof first, "%.0f", clock->first);
    return clock->count > 0 ? sgm_recording_add_detail(recording, "first_sample", first) : SGM_OK;
}

sgm_status sgm_oe_check_times(sgm_recording *recording)
{
    SGM_TRY(read_start(recording));
    sgm_oe_clock clock = {0};
    sgm_status status = sgm_oe_open_clock(recording, &clock);
    if (status == SGM_OK)
        status = report(recording, &clock);
    else if (status != SGM_ERROR_MEMORY)
        status =
            sgm_recording_warn(recording, "gaps and events are not read: %s", sgm_last_error());
    sgm_file_close(&clock.numbers.file);
    return status;
}
