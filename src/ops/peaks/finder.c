/* From marks to events. */
#include "ops/peaks/finder.h"

#include "base/memory.h"
#include "ops/peaks/rows.h"

#include <string.h>

#define FIRST_ROOM 16
#define HANDFUL 64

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
    if (finder->search->bits) {
        note_state(finder, channel, position, value);
        return;
    }
    sgm_track *track = &finder->tracks[channel];
    double *row = add_event(finder, channel);
    const bool is_short = !sgm_search_has(finder->search, SGM_PEAK_PLATEAU_SIZE);
    const sgm_plateau mark = {position, position, before, value, after};
    if (row &&
        !sgm_follow_mark(&finder->search->options, &track->plateau, row, is_short, channel, mark))
        track->list.count--;
}

/* For rows that have a prominence. One that fails by it may have no width. */
static bool meets_conditions(const sgm_search *search, const double *row)
{
    const bool is_prominent = sgm_is_within(search->options.prominence, row[SGM_PEAK_PROMINENCE]);
    if (!sgm_is_bounded(search->options.width))
        return is_prominent;
    return is_prominent && sgm_is_within(search->options.width, row[SGM_PEAK_WIDTH]);
}

/* Some rows of a track that are to be passed on. They stay in the first cache meanwhile. */
typedef struct handful {
    const double *rows[HANDFUL];
    int64_t count;
} handful;

/* Gives up a track's next certain rows before `end`, and returns whether there were any. */
static bool take_handful(const sgm_search *search, sgm_track *track, double end, handful *taken)
{
    const int64_t width = search->width;
    const int64_t last = sgm_min(track->spaced, track->taken + HANDFUL);
    const bool is_picky =
        sgm_is_bounded(search->options.width) || sgm_is_bounded(search->options.prominence);
    int64_t i = track->taken;
    int64_t count = 0;
    for (; i < last && track->list.values[i * width + SGM_PEAK_SAMPLE] < end; i++) {
        const double *row = track->list.values + i * width;
        taken->rows[count] = row;
        count += !is_picky || meets_conditions(search, row);
    }
    taken->count = count;
    const bool has_moved = i > track->taken;
    track->taken = i;
    return has_moved;
}

static void forget_taken(const sgm_search *search, sgm_track *track)
{
    if (2 * track->taken < track->list.count)
        return;
    sgm_events_drop(&track->list, search->width, track->taken);
    track->spaced -= track->taken;
    track->measured -= track->taken;
    track->taken = 0;
}

static void write_rows(const handful *taken, int64_t fields, double *to, int64_t row_stride,
                       int64_t field_stride)
{
    for (int64_t field = 0; field < fields; field += 2) {
        /* Two fields at a time, of which the last may come twice. */
        const int64_t second = sgm_min(field + 1, fields - 1);
        double *next = to;
        for (int64_t i = 0; i < taken->count; i++, next += row_stride) {
            next[field * field_stride] = taken->rows[i][field];
            next[second * field_stride] = taken->rows[i][second];
        }
    }
}

sgm_status sgm_finder_take(sgm_finder *finder, sgm_range channels, int64_t end, sgm_events *list)
{
    const sgm_search *search = finder->search;
    handful taken;
    for (int64_t i = channels.begin; i < channels.end; i++) {
        while (take_handful(search, &finder->tracks[i], (double)end, &taken)) {
            double *to = sgm_events_reserve(list, search->width, HANDFUL);
            if (!to)
                return SGM_ERROR_MEMORY;
            write_rows(&taken, search->width, to, search->width, 1);
            list->count += taken.count;
        }
        forget_taken(search, &finder->tracks[i]);
    }
    return SGM_OK;
}

void sgm_finder_take_to_table(sgm_finder *finder, sgm_range channels, sgm_event_table *table)
{
    const sgm_array *to = &table->array;
    handful taken;
    for (int64_t i = channels.begin; i < channels.end; i++) {
        while (take_handful(finder->search, &finder->tracks[i], INFINITY, &taken)) {
            const int64_t first = to->offset + table->count * to->stride[0];
            table->count += taken.count;
            if (taken.count > 0 && table->count <= to->size[0])
                write_rows(&taken, to->size[1], (double *)to->data + first, to->stride[0],
                           to->stride[1]);
        }
        forget_taken(finder->search, &finder->tracks[i]);
    }
}
