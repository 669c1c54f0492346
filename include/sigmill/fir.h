/* FIR filters. */
#ifndef SIGMILL_FIR_H
#define SIGMILL_FIR_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

#define SGM_MAX_TAPS (1 << 24)

/* What lies past the ends of a signal, shown to the left of `a b c`. The last three keep folding
 * when the filter is longer than the signal. */
typedef enum sgm_edge {
    SGM_EDGE_ZEROS,   /* 0 0 */
    SGM_EDGE_NEAREST, /* a a */
    SGM_EDGE_REFLECT, /* b a */
    SGM_EDGE_MIRROR,  /* c b */
    SGM_EDGE_ODD,     /* 2a-c 2a-b */
} sgm_edge;

typedef enum sgm_phase {
    SGM_CAUSAL,  /* y[t] = sum of h[k] x[t - k], as scipy.signal.lfilter */
    SGM_CENTRED, /* y[t] = sum of h[k] x[t + (K - 1) / 2 - k], as convolve(mode="same") */
} sgm_phase;

typedef struct sgm_fir_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    const double *taps; /* finite; the plan keeps a copy */
    int64_t tap_count;
    sgm_phase phase;
    sgm_edge edge;
    bool reverse; /* use the taps last first, which makes the convolution a correlation */
} sgm_fir_options;

/* clang-format off */
#define SGM_FIR_DEFAULTS \
    {sizeof(sgm_fir_options), NULL, SGM_TUNE_AUTO, NULL, 0, SGM_CAUSAL, SGM_EDGE_ZEROS, false}
/* clang-format on */

/* Plans a filter along the last axis of arrays like `input`, which is float32 or float64.
 *
 * The output has the input's type and channels, and may not overlap it. It receives the results
 * from the call's output_position on, so it may be any part of the filtered input. A NaN or an
 * infinity spoils just the outputs whose taps touch it. */
SGM_API sgm_status sgm_fir_plan(sgm_device *device, const sgm_array *input,
                                const sgm_fir_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
