/* A finder takes a signal in stretches, in the order of time, and keeps the events that it has not
 * yet given up. A call shows it whole channels; a job shows it one window after another. */
#ifndef SGM_PEAKS_FINDER_H
#define SGM_PEAKS_FINDER_H

#include "ops/peaks/search.h"

/* Rows of the search's width. A list starts as zeros. */
typedef struct sgm_events {
    double *values;
    int64_t count, room;
} sgm_events;

/* Makes room for `count` more rows, and returns the first; NULL if there is no memory. */
double *sgm_events_reserve(sgm_events *list, int64_t width, int64_t count);

/* A new last row; NULL if there is no memory. */
double *sgm_events_add(sgm_events *list, int64_t width);

/* Forgets the first `count` rows. */
void sgm_events_drop(sgm_events *list, int64_t width, int64_t count);

/* A plateau that has not ended: its first sample, and the value before it. */
typedef struct sgm_opening {
    bool is_open;
    int64_t first;
    double before;
} sgm_opening;

/* One channel's events, in the order of time. */
typedef struct sgm_track {
    sgm_events list;
    /* How many of them have been given up, have passed the distance, and have been measured. */
    int64_t taken, spaced, measured;
    int64_t patience; /* the distance is not looked at again until so many wait for it */
    sgm_opening plateau;
    bool has_state; /* of a trigger */
    uint64_t state;
} sgm_track;

/* Some channels and samples. */
typedef struct sgm_stretch {
    sgm_view x;
    int64_t channel, position; /* of its first row and sample */
} sgm_stretch;

typedef struct sgm_finder {
    const sgm_solver *solver;
    const sgm_search *search;
    sgm_queue *queue;
    sgm_track *tracks;
    atomic_bool is_out_of_memory;
    sgm_view staged; /* the samples of which the queue's scratch holds a copy */
    /* On the CPU: the least and the greatest of each whole block of `summed`; NaN if it has one. */
    void *ranges;
    sgm_stretch summed;
    /* Optional: hears of the samples that have been marked, in pieces of up to `wanted_bytes`. */
    const sgm_call *call;
    int64_t wanted_bytes;
    double samples_done;
} sgm_finder;

/* Release the finder even if this fails. */
sgm_status sgm_finder_init(sgm_finder *finder, const sgm_solver *solver, sgm_queue *queue);
void sgm_finder_release(sgm_finder *finder);

/* Threads cannot fail, so they leave word; this turns it into a status. */
sgm_status sgm_finder_status(const sgm_finder *finder);

/* Adds the events at some samples of a stretch. It holds one more to each side, except where the
 * signal ends. */
sgm_status sgm_finder_scan(sgm_finder *finder, const sgm_stretch *stretch, sgm_range samples);

/* Takes a channel's next mark. Threads may do so for different channels. */
void sgm_finder_note(sgm_finder *finder, int64_t channel, int64_t position, double before,
                     double value, double after);

/* Applies the distance as far as it is certain, when all samples before `scanned` have been. At the
 * signal's end that is SGM_MAX_POSITION. */
sgm_status sgm_finder_space(sgm_finder *finder, sgm_range channels, int64_t scanned);

/* The position before which one channel's events, or those of all, are then certain. */
int64_t sgm_finder_certain_in(const sgm_finder *finder, int64_t channel, int64_t scanned);
int64_t sgm_finder_certain(const sgm_finder *finder, int64_t scanned);

/* Finds the prominences and widths of the new peaks in a stretch's channels, if those are needed.
 * The stretch holds the samples within their `wlen`, unless those are all of one plateau. */
sgm_status sgm_finder_measure(sgm_finder *finder, const sgm_stretch *stretch);

/* Moves the certain events before `end` that meet the conditions to a list, channel by channel. */
sgm_status sgm_finder_take(sgm_finder *finder, sgm_range channels, int64_t end, sgm_events *list);

/* The same for all that are certain, straight to a table in host memory. */
void sgm_finder_take_to_table(sgm_finder *finder, sgm_range channels, sgm_event_table *table);

/* Sorts the rows from `first` on: by sample and then channel, or the other way round. */
void sgm_sort_by_time(const sgm_search *search, sgm_events *list, int64_t first);
void sgm_sort_by_channel(const sgm_search *search, sgm_events *list);

/* Appends those of some rows in the order of time that no nearby peak excludes. */
sgm_status sgm_keep_exclusive(const sgm_search *search, const sgm_events *list, sgm_range rows,
                              sgm_events *kept);

#endif
