/* Recursive filters, as cascades of second-order sections. */
#ifndef SIGMILL_IIR_H
#define SIGMILL_IIR_H

#include "sigmill/design.h"
#include "sigmill/fir.h"

SGM_BEGIN_DECLS

/* The state of a causal filter before its first sample. */
typedef enum sgm_iir_start {
    SGM_START_ZEROS,
    SGM_START_STEADY, /* as if that sample had always been there: sosfilt_zi() times its value */
    SGM_START_GIVEN,  /* the call's second input */
} sgm_iir_start;

typedef struct sgm_iir_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int section_count;
    const double *sections; /* b0 b1 b2 a0 a1 a2 for each, which the plan copies */
    bool zero_phase;        /* forwards and then backwards: sosfiltfilt() in place of sosfilt() */
    /* For a causal filter. A state is SciPy's zi: float64, and [sections, channels..., 2]. */
    bool gives_state; /* the call's second output receives the state after the last sample */
    sgm_iir_start start;
    /* For zero phase: what extends each end, and by how many samples; -1 is SciPy's padlen. A
     * signal of n samples is extended by at most n - 1. */
    sgm_edge edge;
    int64_t padding;
    /* Run poles on or outside the unit circle, such as an integrator's. That needs float64, and
     * each channel is one thread's work. */
    bool allows_unstable;
} sgm_iir_options;

/* clang-format off */
#define SGM_IIR_DEFAULTS \
    {sizeof(sgm_iir_options), NULL, SGM_TUNE_AUTO, 0, NULL, false, false, SGM_START_ZEROS, \
     SGM_EDGE_ODD, -1, false}
/* clang-format on */

/* Plans a filter along the last axis of float32 or float64 arrays like `input`. The output has the
 * input's type. An unstable section is refused by default. Unless a state is taken or given, the
 * sections may run in another order, which rounds less.
 *
 * A causal filter's output has the input's shape, and may be its very elements; so may the two
 * states. A call that has a state returns when it is done. A NaN or an infinity spoils its channel
 * from there on.
 *
 * With zero phase, the call's positions can pick a part of the outputs, as for a FIR. A NaN or an
 * infinity spoils its whole channel; or, if the call is a part or is so large that it is cut in
 * time, at least the outputs within the margin. */
SGM_API sgm_status sgm_iir_plan(sgm_device *device, const sgm_array *input,
                                const sgm_iir_options *options, sgm_plan **plan);

/* After how many samples the filter has forgotten its past, as far as results in this precision
 * show. A part of a signal that is filtered with this margin equals that part of the whole. */
SGM_API sgm_status sgm_iir_margin(const double *sections, int section_count, sgm_type precision,
                                  int64_t *samples);

SGM_END_DECLS

#endif
