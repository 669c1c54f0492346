/* From marks to events. */
#include "ops/peaks/finder.h"

#include "base/memory.h"
#include "ops/peaks/rows.h"

#include <string.h>

#define FIRST_ROOM 16

double *sgm_events_reserve(sgm_events *list, int64_t width, int64_t count)
{
    if (list->count + count > list->room) {
        const int64_t room = sgm_max(sgm_max(2 * list->room, list->count + count), FIRST_ROOM);
        double *values = realloc(list->values, (size_t)(room * width) * sizeof *values);
        if (!values) {
            sgm_set_error("out of memory for %" PRId64 " events; ask for fewer", room);
            return NULL;
        }
        list->values = values;
        list->room = room;
    }
    return list->values + list->count * width;
}

double *sgm_events_add(sgm_events *list, int64_t width)
{
    double *row = sgm_events_reserve(list, width, 1);
    list->count += row != NULL;
    return row;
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
    free(finder->ranges);
}

sgm_status sgm_finder_status(const sgm_finder *finder)
{
    if (finder->is_out_of_memory)
        return sgm_fail(SGM_ERROR_MEMORY, "out of memory for the events; ask for fewer");
    return SGM_OK;
}

static double *add_event(sgm_finder *finder, int64_t channel)
{
    double *row = sgm_events_add(&finder->tracks[channel].list, finder->search->width);
    if (!row)
        finder->is_out_of_memory = true;
    return row;
}

static void end_plateau(sgm_finder *finder, int64_t channel, sgm_plateau top)
{
    if (!(top.before < top.value ? top.after < top.value : top.after > top.value))
        return;
    const bool is_short = !sgm_search_has(finder->search, SGM_PEAK_PLATEAU_SIZE);
    double *row = add_event(finder, channel);
    if (!row)
        return;
    sgm_describe_plateau(row, is_short, channel, top);
    if (!is_short && !sgm_plateau_passes(&finder->search->options, row))
        finder->tracks[channel].list.count--;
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
        double *row = add_event(finder, channel);
        if (!row)
            return;
        row[SGM_CROSSING_CHANNEL] = (double)channel;
        row[SGM_CROSSING_SAMPLE] = (double)position;
        row[SGM_CROSSING_AMPLITUDE] = value;
        row[SGM_CROSSING_SIGN] = state >> bit & 1 ? 1 : -1;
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
            end_plateau(finder, channel,
                        (sgm_plateau){track->opened, position, track->before, value, after});
        track->is_open = false;
    } else if (after == value) {
        track->is_open = true;
        track->opened = position;
        track->before = before;
    } else {
        end_plateau(finder, channel, (sgm_plateau){position, position, before, value, after});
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
    const int64_t width = search->width;
    while (track->taken < track->spaced) {
        /* Rows that follow each other are copied at once. */
        const double *first = track->list.values + track->taken * width;
        const double *row = first;
        int64_t count = 0;
        for (; count < track->spaced - track->taken; count++, row += width)
            if (row[SGM_PEAK_SAMPLE] >= (double)end || !meets_conditions(search, row))
                break;
        if (count > 0) {
            double *copy = sgm_events_reserve(list, width, count);
            if (!copy)
                return SGM_ERROR_MEMORY;
            memcpy(copy, first, (size_t)(count * width) * sizeof *first);
            list->count += count;
            track->taken += count;
        }
        if (track->taken == track->spaced || row[SGM_PEAK_SAMPLE] >= (double)end)
            break;
        track->taken++;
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
