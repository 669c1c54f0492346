/* From marks to events. */
#include "ops/peaks/finder.h"

#include "base/memory.h"

#include <string.h>

#define FIRST_ROOM 16

double *sgm_events_add(sgm_events *list, int64_t width)
{
    if (list->count == list->room) {
        const int64_t room = sgm_max(2 * list->room, FIRST_ROOM);
        double *values = realloc(list->values, (size_t)(room * width) * sizeof *values);
        if (!values) {
            sgm_set_error("out of memory for %" PRId64 " events; ask for fewer", room);
            return NULL;
        }
        list->values = values;
        list->room = room;
    }
    return list->values + list->count++ * width;
}

void sgm_events_drop(sgm_events *list, int64_t width, int64_t count)
{
    list->count -= count;
    if (count > 0)
        memmove(list->values, list->values + count * width,
                (size_t)(list->count * width) * sizeof(double));
}

sgm_status sgm_finder_init(sgm_finder *finder, const sgm_solver *solver, sgm_queue *queue)
{
    const sgm_search *search = solver->problem->parameters;
    *finder = (sgm_finder){
        .solver = solver,
        .search = search,
        .queue = queue,
        .tracks = sgm_allocate(search->channels, sizeof(sgm_track)),
        .wanted_bytes = SGM_MAX_POSITION,
    };
    return finder->tracks ? SGM_OK : SGM_ERROR_MEMORY;
}

void sgm_finder_release(sgm_finder *finder)
{
    for (int64_t i = 0; finder->tracks && i < finder->search->channels; i++)
        free(finder->tracks[i].list.values);
    free(finder->tracks);
}

sgm_status sgm_finder_status(const sgm_finder *finder)
{
    if (finder->is_out_of_memory)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory for the events; ask for fewer");
    return SGM_OK;
}

/* Peaks and crossings begin with the same fields. */
static double *add_event(sgm_finder *finder, int64_t channel, int64_t position, double amplitude,
                         double sign)
{
    double *row = sgm_events_add(&finder->tracks[channel].list, finder->search->width);
    if (!row) {
        finder->is_out_of_memory = true;
        return NULL;
    }
    row[SGM_PEAK_CHANNEL] = (double)channel;
    row[SGM_PEAK_SAMPLE] = (double)position;
    row[SGM_PEAK_AMPLITUDE] = amplitude;
    row[SGM_PEAK_SIGN] = sign;
    return row;
}

/* Samples `left` to `right` have one value, and the one before has another. */
static void end_plateau(sgm_finder *finder, int64_t channel, int64_t left, int64_t right,
                        double before, double value, double after)
{
    const sgm_peak_options *options = &finder->search->options;
    const double sign = before < value ? 1 : -1;
    const int64_t middle = (left + right) / 2;
    const double size = (double)(right - left + 1);
    const double left_drop = sign * value - sign * (middle > left ? value : before);
    const double right_drop = sign * value - sign * (middle < right ? value : after);
    if (!(sign * after < sign * value) || !sgm_is_within(options->plateau_size, size) ||
        !sgm_is_within(options->threshold, left_drop) ||
        !sgm_is_within(options->threshold, right_drop))
        return;
    /* The samples of a plateau of zeros may differ in their signs. */
    double *row = add_event(finder, channel, middle, value + 0.0, sign);
    if (row && sgm_search_has(finder->search, SGM_PEAK_PLATEAU_SIZE)) {
        row[SGM_PEAK_PLATEAU_SIZE] = size;
        row[SGM_PEAK_LEFT_EDGE] = (double)left;
        row[SGM_PEAK_RIGHT_EDGE] = (double)right;
        row[SGM_PEAK_LEFT_THRESHOLD] = left_drop;
        row[SGM_PEAK_RIGHT_THRESHOLD] = right_drop;
    }
}

/* Two's complement, in which a value past 64 bits has none set. */
static uint64_t bits_of(double value)
{
    if (value >= 0)
        return value < 0x1p64 ? (uint64_t)value : 0;
    return value >= -0x1p63 ? (uint64_t)(int64_t)value : 0;
}

static void note_state(sgm_finder *finder, int64_t channel, int64_t position, double value)
{
    const sgm_search *search = finder->search;
    const double *watch = search->watches + channel * SGM_WATCH_FIELDS;
    const uint64_t bits = search->bits[channel];
    const bool is_high = value >= watch[SGM_WATCH_HIGH];
    if (isnan(value) || !(bits || is_high || value < watch[SGM_WATCH_LOW]))
        return;
    sgm_track *track = &finder->tracks[channel];
    const uint64_t state = bits ? bits_of(value) & bits : is_high;
    uint64_t changed = track->has_state ? state ^ track->state : 0;
    track->has_state = true;
    track->state = state;
    if (search->options.polarity != SGM_POLARITY_BOTH)
        changed &= search->options.polarity == SGM_POLARITY_POSITIVE ? state : ~state;
    for (; changed; changed &= changed - 1) {
        const int bit = __builtin_ctzll(changed);
        double *row = add_event(finder, channel, position, value, state >> bit & 1 ? 1 : -1);
        if (row)
            row[SGM_CROSSING_BIT] = bits ? bit : -1;
    }
}

void sgm_finder_note(sgm_finder *finder, int64_t channel, int64_t position, double before,
                     double value, double after)
{
    sgm_track *track = &finder->tracks[channel];
    if (finder->search->bits) {
        note_state(finder, channel, position, value);
    } else if (before == value) {
        if (track->is_open)
            end_plateau(finder, channel, track->opened, position, track->before, value, after);
        track->is_open = false;
    } else if (after == value) {
        track->is_open = true;
        track->opened = position;
        track->before = before;
    } else {
        end_plateau(finder, channel, position, position, before, value, after);
    }
}

static bool meets_conditions(const sgm_search *search, const double *row)
{
    return (!sgm_search_has(search, SGM_PEAK_PROMINENCE) ||
            sgm_is_within(search->options.prominence, row[SGM_PEAK_PROMINENCE])) &&
           (!sgm_search_has(search, SGM_PEAK_WIDTH) ||
            sgm_is_within(search->options.width, row[SGM_PEAK_WIDTH]));
}

static sgm_status take_from(const sgm_search *search, sgm_track *track, int64_t end,
                            sgm_events *list)
{
    for (; track->taken < track->spaced; track->taken++) {
        const double *row = track->list.values + track->taken * search->width;
        if (row[SGM_PEAK_SAMPLE] >= (double)end)
            break;
        if (!meets_conditions(search, row))
            continue;
        double *copy = sgm_events_add(list, search->width);
        if (!copy)
            return SGM_ERROR_MEMORY;
        memcpy(copy, row, (size_t)search->width * sizeof *row);
    }
    if (2 * track->taken >= track->list.count) {
        sgm_events_drop(&track->list, search->width, track->taken);
        track->spaced -= track->taken;
        track->measured -= track->taken;
        track->taken = 0;
    }
    return SGM_OK;
}

sgm_status sgm_finder_take(sgm_finder *finder, sgm_range channels, int64_t end, sgm_events *list)
{
    for (int64_t i = channels.begin; i < channels.end; i++)
        SGM_TRY(take_from(finder->search, &finder->tracks[i], end, list));
    return SGM_OK;
}
