/* A recording's physical values in float64, without the rounding of a float32 pipeline. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "shell/report.h"
#include "sigmill/job.h"

/* The rows of a block of values: one for each channel, or two for each complex one, with the real
 * part first. */
int64_t value_rows(const sgm_signal *signal);

/* The type of a complex signal's parts, or a real signal's own. */
sgm_type value_type(const sgm_signal *signal);

/* Describes those rows as a real signal, and names a complex channel's "ch0 real" and "ch0 imag".
 * Free it, also after a failure. */
outcome describe_rows(const sgm_signal *signal, sgm_signal **rows);

/* Hands `visit` each planar block of [rows, n] values in the job's part, whose count is not -1. */
outcome visit_values(sgm_device *device, sgm_recording *recording, const sgm_job_options *job,
                     void (*visit)(void *user, const sgm_array *block), void *user);

#endif
