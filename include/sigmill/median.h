/* The running median. */
#ifndef SIGMILL_MEDIAN_H
#define SIGMILL_MEDIAN_H

#include "sigmill/fir.h"

SGM_BEGIN_DECLS

#define SGM_MAX_MEDIAN_WIDTH ((1 << 20) - 1)

typedef struct sgm_median_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t width; /* of the window that is centred on each sample: an odd number */
    sgm_edge edge;
} sgm_median_options;

/* clang-format off */
#define SGM_MEDIAN_DEFAULTS {sizeof(sgm_median_options), NULL, SGM_TUNE_AUTO, 3, SGM_EDGE_REFLECT}
/* clang-format on */

/* Plans a running median along the last axis of arrays like `input`, which is float32 or float64,
 * as scipy.ndimage.median_filter.
 *
 * The output has the input's type and channels, and may not overlap it. It receives the results
 * from the call's output_position on, so it may be any part of the filtered input. An output is NaN
 * if its window holds one; infinities are values. */
SGM_API sgm_status sgm_median_plan(sgm_device *device, const sgm_array *input,
                                   const sgm_median_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
