/* Min/max envelopes, which are what a plot of a long signal shows. */
#ifndef SIGMILL_ENVELOPE_H
#define SIGMILL_ENVELOPE_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* Give either `columns` or `bucket`. Positions count from the start of the recording. */
typedef struct sgm_envelope_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t start;   /* where column 0 begins; may be negative */
    int64_t columns; /* even columns, fewer than 2^31: x begins at start + x * length / columns */
    int64_t length;  /* the samples that even columns share; -1 for all up to the input's end */
    int64_t bucket;  /* buckets: column x begins at start + x * bucket */
} sgm_envelope_options;

/* clang-format off */
#define SGM_ENVELOPE_DEFAULTS {sizeof(sgm_envelope_options), NULL, SGM_TUNE_AUTO, 0, 0, -1, 0}
/* clang-format on */

/* Plans the envelope of arrays like `input`, which is int16, float32 or float64.
 *
 * The output is [channels..., columns, 2] with min and max adjacent, in float64 for float64 and
 * float32 otherwise. It receives the columns from the call's output_position on. The input holds
 * the samples from input_position on, and columns are clipped to it. NaN is skipped, infinities
 * are values, and a column without a value is [NaN, NaN]. */
SGM_API sgm_status sgm_envelope_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_envelope_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
