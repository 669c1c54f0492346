/* Changing the chosen channels of events in place, a block at a time, on the host's threads. */
#ifndef SGM_CYTOMETRY_TRANSFORM_H
#define SGM_CYTOMETRY_TRANSFORM_H

#include "cytometry/events.h"

/* Makes `count` new values of one channel from a block, [chosen channels, SGM_EVENT_BLOCK]. */
typedef void (*sgm_event_transform)(const void *parameters, const double *block, int64_t channel,
                                    int64_t count, double *values);

sgm_status sgm_transform_open(const sgm_array *array, const int64_t *channels, int64_t count,
                              sgm_event_array *events);

sgm_status sgm_transform_run(sgm_device *device, const sgm_event_array *events,
                             sgm_event_transform transform, const void *parameters);

#endif
