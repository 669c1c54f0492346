/* The chosen channels of a stretch of events, as planar float64 on the device that computes. */
#ifndef SGM_CYTOMETRY_STAGE_H
#define SGM_CYTOMETRY_STAGE_H

#include "cytometry/events.h"
#include "sigmill/plan.h"

typedef struct sgm_event_stage {
    const sgm_event_array *events;
    sgm_device *device;
    /* Chosen channels that are neighbours are converted together. Each such group's plan is at the
     * index of its first channel. */
    sgm_plan **converters;
    sgm_buffer *buffer;
    int64_t room; /* in events */
    sgm_range held;
} sgm_event_stage;

/* `device` is not "auto". Close the stage even if this fails. */
sgm_status sgm_event_stage_open(sgm_event_stage *stage, sgm_device *device,
                                const sgm_event_array *events);
void sgm_event_stage_close(sgm_event_stage *stage);

/* How many events are best taken at once. */
int64_t sgm_event_stage_batch(const sgm_event_stage *stage);

/* The array lasts until the next call. Events that are there already are not fetched again. */
sgm_status sgm_event_stage_load(sgm_event_stage *stage, sgm_range range, sgm_array *loaded);

#endif
