/* References: subtracting, at each instant, the mean or the median of some channels. */
#ifndef SIGMILL_REFERENCE_H
#define SIGMILL_REFERENCE_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* The most channels that all rings may hold, added up. */
#define SGM_MAX_RING_MEMBERS (1 << 24)

/* The group of a channel that neither enters a reference nor is changed. */
#define SGM_NO_GROUP (-1)

typedef enum sgm_reference_statistic {
    SGM_REFERENCE_MEAN,
    SGM_REFERENCE_MEDIAN, /* of an even count, the mean of the middle two */
} sgm_reference_statistic;

/* The arrays have an entry for each channel, and are only read while the plan is made. */
typedef struct sgm_reference_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    sgm_reference_statistic statistic;
    /* A channel's reference is taken from those with the same number, which is 0 or more, or
     * SGM_NO_GROUP. NULL makes them all one group. */
    const int64_t *groups;
    /* These enter no reference, but have theirs subtracted. May be NULL. */
    const bool *excluded;
    /* x, y and z of each channel. If given, a channel's reference is taken from its ring: those of
     * its group that are further from it than `inner`, and no further than `outer`. */
    const double *positions;
    double inner, outer;
} sgm_reference_options;

/* clang-format off */
#define SGM_REFERENCE_DEFAULTS \
    {sizeof(sgm_reference_options), NULL, SGM_TUNE_AUTO, SGM_REFERENCE_MEDIAN, NULL, NULL, NULL, \
     0.0, 0.0}
/* clang-format on */

/* Plans a reference for arrays like `input`, which is float32 or float64 [channels, samples] with 1
 * to 65,536 channels. A group or a ring with no channel to take a reference from is refused.
 *
 * The output has the input's type and sizes, and may not overlap it. A reference is NaN at the
 * instants when any channel that enters it is; to a median, infinities are values. */
SGM_API sgm_status sgm_reference_plan(sgm_device *device, const sgm_array *input,
                                      const sgm_reference_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
