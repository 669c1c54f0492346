/* Arrays of events: checking them and the channels chosen of them, and reading them as float64. */
#ifndef SGM_CYTOMETRY_EVENTS_H
#define SGM_CYTOMETRY_EVENTS_H

#include "base/view.h"
#include "sigmill/cytometry.h"

/* Events are taken in blocks of this many, whose rows stay in cache from channel to channel. */
#define SGM_EVENT_BLOCK 256

typedef struct sgm_event_array {
    sgm_view all;
    const int64_t *chosen; /* NULL for every channel */
    int64_t count;         /* of the chosen channels */
} sgm_event_array;

sgm_status sgm_events_open(const sgm_array *array, const int64_t *channels, int64_t count,
                           sgm_event_array *events);

/* The same, for what cannot take a GPU's array. */
sgm_status sgm_events_open_on_host(const sgm_array *array, const int64_t *channels, int64_t count,
                                   sgm_event_array *events);

/* The array's index of a chosen channel. */
static inline int64_t sgm_events_row(const sgm_event_array *events, int64_t channel)
{
    return events->chosen ? events->chosen[channel] : channel;
}

/* The block that begins at `first`, and goes no further than `end`. */
static inline sgm_range sgm_event_block(int64_t first, int64_t end)
{
    return (sgm_range){first, sgm_min(first + SGM_EVENT_BLOCK, end)};
}

/* Of a chosen channel on the host. Only float32 and float64 can be written. */
void sgm_events_read(const sgm_event_array *events, int64_t channel, sgm_range range,
                     double *values);
void sgm_events_write(const sgm_event_array *events, int64_t channel, sgm_range range,
                      const double *values);

/* Refuses a value outside `least` to `most`, and NaN. */
sgm_status sgm_check_between(const char *name, double value, double least, double most);

#endif
