/* Conversion between sample types and layouts, with a gain and an offset for each channel. */
#ifndef SIGMILL_CONVERT_H
#define SIGMILL_CONVERT_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

typedef struct sgm_convert_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    const double *gains;   /* one for each channel, or NULL for 1; the plan keeps a copy */
    const double *offsets; /* likewise, or NULL for 0 */
} sgm_convert_options;

/* clang-format off */
#define SGM_CONVERT_DEFAULTS {sizeof(sgm_convert_options), NULL, SGM_TUNE_AUTO, NULL, NULL}
/* clang-format on */

/* What a conversion puts in a call's `counts`, which has room for SGM_CONVERT_COUNTS. */
enum {
    SGM_CONVERT_CLIPPED, /* values that lay outside the output's range */
    SGM_CONVERT_NANS,    /* NaNs that became 0 */
    SGM_CONVERT_COUNTS,
};

/* Plans output = input * gain + offset between any two real types and layouts, in one pass.
 *
 * It computes in float64 if either type calls for that (see sgm_compute_type), else in float32.
 * An integer output is rounded half to even and saturates, and NaN becomes 0. The two arrays have
 * one shape; they may be the very same elements, but may not overlap otherwise. */
SGM_API sgm_status sgm_convert_plan(sgm_device *device, const sgm_array *input,
                                    const sgm_array *output, const sgm_convert_options *options,
                                    sgm_plan **plan);

SGM_END_DECLS

#endif
