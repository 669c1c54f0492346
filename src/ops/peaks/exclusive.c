/* Events of all channels together: their order, and peaks that exclude their neighbours. */
#include "ops/peaks/finder.h"

#include <stdlib.h>
#include <string.h>

static int compare_field(const double *a, const double *b, int field)
{
    return (a[field] > b[field]) - (a[field] < b[field]);
}

static int by_time(const void *a, const void *b)
{
    const int order = compare_field(a, b, SGM_PEAK_SAMPLE);
    return order ? order : compare_field(a, b, SGM_PEAK_CHANNEL);
}

static int by_time_and_bit(const void *a, const void *b)
{
    const int order = by_time(a, b);
    return order ? order : compare_field(a, b, SGM_CROSSING_BIT);
}

static int by_channel(const void *a, const void *b)
{
    const int order = compare_field(a, b, SGM_PEAK_CHANNEL);
    return order ? order : compare_field(a, b, SGM_PEAK_SAMPLE);
}

void sgm_sort_by_time(const sgm_search *search, sgm_events *list, int64_t first)
{
    if (list->count > first)
        qsort(list->values + first * search->width, (size_t)(list->count - first),
              (size_t)search->width * sizeof(double), search->bits ? by_time_and_bit : by_time);
}

void sgm_sort_by_channel(const sgm_search *search, sgm_events *list)
{
    if (list->count > 0)
        qsort(list->values, (size_t)list->count, (size_t)search->width * sizeof(double),
              by_channel);
}

static bool are_near(const sgm_search *search, int64_t a, int64_t b)
{
    if (!search->positions)
        return sgm_abs(a - b) <= search->options.neighbours;
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double apart = search->positions[3 * a + axis] - search->positions[3 * b + axis];
        squares += apart * apart;
    }
    return sqrt(squares) <= search->options.radius;
}

static bool is_within_exclusion(const sgm_search *search, const sgm_events *list, int64_t index,
                                int64_t other)
{
    const double *samples = list->values + SGM_PEAK_SAMPLE;
    return other >= 0 && other < list->count &&
           fabs(samples[other * search->width] - samples[index * search->width]) <=
               (double)search->options.exclusion;
}

/* Of equal peaks, the later in the list wins. */
static bool beats(const sgm_search *search, const sgm_events *list, int64_t other, int64_t index)
{
    const double *peak = list->values + index * search->width;
    const double *rival = list->values + other * search->width;
    const double own = peak[SGM_PEAK_SIGN] * peak[SGM_PEAK_AMPLITUDE];
    const double theirs = rival[SGM_PEAK_SIGN] * rival[SGM_PEAK_AMPLITUDE];
    return (theirs > own || (theirs == own && other > index)) &&
           are_near(search, (int64_t)peak[SGM_PEAK_CHANNEL], (int64_t)rival[SGM_PEAK_CHANNEL]);
}

/* Both sides in turn: one side first would be searched to its end for each peak of a decay. */
static bool is_beaten(const sgm_search *search, const sgm_events *list, int64_t index)
{
    for (int64_t step = 1;; step++) {
        const bool later = is_within_exclusion(search, list, index, index + step);
        const bool earlier = is_within_exclusion(search, list, index, index - step);
        if (!later && !earlier)
            return false;
        if ((later && beats(search, list, index + step, index)) ||
            (earlier && beats(search, list, index - step, index)))
            return true;
    }
}

sgm_status sgm_keep_exclusive(const sgm_search *search, const sgm_events *list, sgm_range rows,
                              sgm_events *kept)
{
    for (int64_t i = rows.begin; i < rows.end; i++) {
        if (is_beaten(search, list, i))
            continue;
        double *copy = sgm_events_add(kept, search->width);
        if (!copy)
            return SGM_ERROR_MEMORY;
        memcpy(copy, list->values + i * search->width, (size_t)search->width * sizeof *copy);
    }
    return SGM_OK;
}
