/* From marks to events. */
#include "ops/peaks/finder.h"

#include "base/memory.h"
#include "ops/peaks/rows.h"

#include <string.h>

#define FIRST_ROOM 16

/* Rows are passed on in handfuls that stay in the first cache. */
#define HANDFUL_VALUES 1024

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

/* Moves those rows to the start, and counts them. Listing them first takes no branch. */
static int64_t keep_passing(const sgm_search *search, double *rows, int64_t count)
{
    const int64_t width = search->width;
    int64_t passing[HANDFUL_VALUES / SGM_PEAK_WIDTH] = {0};
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        passing[kept] = i;
        kept += meets_conditions(search, rows + i * width);
    }
    for (int64_t i = 0; i < kept && kept < count; i++)
        memmove(rows + i * width, rows + passing[i] * width, (size_t)width * sizeof *rows);
    return kept;
}

/* Gives up a track's next certain rows before `end`. Those that meet the conditions are moved
 * together; it returns the first of them, or NULL if there are no more rows. */
static const double *take_handful(const sgm_search *search, sgm_track *track, int64_t end,
                                  int64_t *count)
{
    const int64_t width = search->width;
    int64_t last = sgm_min(track->spaced, track->taken + HANDFUL_VALUES / width);
    while (last > track->taken &&
           track->list.values[(last - 1) * width + SGM_PEAK_SAMPLE] >= (double)end)
        last--;
    if (last == track->taken)
        return NULL;
    double *first = track->list.values + track->taken * width;
    *count = last - track->taken;
    track->taken = last;
    if (sgm_is_bounded(search->options.width) || sgm_is_bounded(search->options.prominence))
        *count = keep_passing(search, first, *count);
    return first;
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

sgm_status sgm_finder_take(sgm_finder *finder, sgm_range channels, int64_t end, sgm_events *list)
{
    const sgm_search *search = finder->search;
    for (int64_t i = channels.begin; i < channels.end; i++) {
        int64_t count = 0;
        for (const double *rows; (rows = take_handful(search, &finder->tracks[i], end, &count));) {
            double *to = sgm_events_reserve(list, search->width, count + 1);
            if (!to)
                return SGM_ERROR_MEMORY;
            memcpy(to, rows, (size_t)(count * search->width) * sizeof *rows);
            list->count += count;
        }
        forget_taken(search, &finder->tracks[i]);
    }
    return SGM_OK;
}

static void append_on_host(sgm_event_table *table, const double *rows, int64_t count, int64_t width)
{
    const sgm_array *array = &table->array;
    const int64_t first = table->count;
    table->count += count;
    if (count == 0 || table->count > array->size[0])
        return;
    const int64_t stride = array->stride[0];
    double *start = (double *)array->data + array->offset + first * stride;
    for (int64_t field = 0; field < array->size[1]; field += 2) {
        /* Two fields at a time, of which the last may come twice. */
        const int64_t other = sgm_min(field + 1, array->size[1] - 1);
        double *to = start + field * array->stride[1];
        double *other_to = start + other * array->stride[1];
        for (int64_t i = 0; i < count; i++) {
            to[i * stride] = rows[i * width + field];
            other_to[i * stride] = rows[i * width + other];
        }
    }
}

void sgm_finder_take_to_table(sgm_finder *finder, sgm_range channels, sgm_event_table *table)
{
    const sgm_search *search = finder->search;
    for (int64_t i = channels.begin; i < channels.end; i++) {
        sgm_track *track = &finder->tracks[i];
        int64_t count = 0;
        for (const double *rows; (rows = take_handful(search, track, SGM_MAX_POSITION, &count));)
            append_on_host(table, rows, count, search->width);
        forget_taken(search, track);
    }
}
