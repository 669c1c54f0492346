/* A search for events. A device goes through the samples, and *marks* the few at which something
 * happens. All that follows from the marks is decided on the host, in float64, by a *finder*. */
#ifndef SGM_PEAKS_SEARCH_H
#define SGM_PEAKS_SEARCH_H

#include "plan/operation.h"
#include "sigmill/peaks.h"

#include <string.h>

/* A table's float64 holds positions exactly below this. */
#define SGM_MAX_EVENT_POSITION ((int64_t)1 << 53)

/* What makes a mark in a channel. The kernels have the same numbers. */
typedef enum sgm_watch_kind {
    SGM_WATCH_NOTHING,
    /* With a height from `low` to `high`: a sample that rises and is not passed by the next, and
     * the last sample of a run of equal ones. */
    SGM_WATCH_PEAKS,
    SGM_WATCH_TROUGHS,
    SGM_WATCH_BOTH,
    /* These two also mark the signal's first sample. */
    SGM_WATCH_LEVELS,  /* the first sample at `high` or above, or below `low` */
    SGM_WATCH_CHANGES, /* a sample that differs from the one before */
} sgm_watch_kind;

/* A solver's first table has these for each channel, with levels that are exact in its precision.
 */
enum {
    SGM_WATCH_KIND,
    SGM_WATCH_LOW,
    SGM_WATCH_HIGH,
    SGM_WATCH_FIELDS,
};

/* What a call's table holds beforehand. If it holds anything, nothing is sought. */
typedef enum sgm_given {
    SGM_GIVEN_NOTHING,
    SGM_GIVEN_SAMPLES,
    SGM_GIVEN_BASES, /* and prominences */
} sgm_given;

/* A plan's parameters. A search for crossings has the options of peaks too, which ask nothing. */
typedef struct sgm_search {
    sgm_peak_options options; /* without its pointers */
    int64_t channels;
    int64_t width; /* of a row on the host: the table's fields, and those that conditions need */
    double *watches;
    double *positions; /* with a radius */
    uint64_t *bits;    /* for each channel; NULL in a search for peaks */
    sgm_given given;
} sgm_search;

static inline bool sgm_is_bounded(sgm_bounds bounds)
{
    return bounds.least > -INFINITY || bounds.most < INFINITY;
}

/* Without a branch on the value, which is as likely to pass as not. */
static inline bool sgm_is_within(sgm_bounds bounds, double value)
{
    return !sgm_is_bounded(bounds) || (value >= bounds.least) + (value <= bounds.most) == 2;
}

static inline bool sgm_search_has(const sgm_search *search, sgm_peak_field field)
{
    return search->width > (int64_t)field;
}

/* The nearest value of a precision that is not above, or not below. A sample compares with it as it
 * does with `value`. */
static inline double sgm_rounded_down(double value, sgm_type precision)
{
    float near = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &near, sizeof bits);
    /* Rounding keeps the sign, so the next float below is one step away in the bits. */
    bits += (uint32_t)(near > value) * (2 * (bits >> 31) - 1);
    memcpy(&near, &bits, sizeof bits);
    return precision == SGM_F64 ? value : near;
}

static inline double sgm_rounded_up(double value, sgm_type precision)
{
    return -sgm_rounded_down(-value, precision);
}

extern const sgm_operation sgm_search_operation;

/* The table of a call on its way: `count` goes on past the room. */
typedef struct sgm_event_table {
    sgm_array array; /* [room, fields] */
    int64_t count;
} sgm_event_table;

/* Appends `count` rows of [count, fields] if all fit, and counts them in any case. */
sgm_status sgm_event_table_append(sgm_event_table *table, sgm_queue *queue, const sgm_array *rows);

#endif
