/* Convolution and correlation of many channels with one kernel, as in scipy.signal. */
#ifndef SIGMILL_CONVOLVE_H
#define SIGMILL_CONVOLVE_H

#include "sigmill/fir.h"

SGM_BEGIN_DECLS

/* Which results are kept, of a signal of n samples and a kernel of K taps. */
typedef enum sgm_convolve_mode {
    SGM_CONVOLVE_FULL,  /* all n + K - 1 */
    SGM_CONVOLVE_SAME,  /* n, from result (K - 1) / 2 on */
    SGM_CONVOLVE_VALID, /* the |n - K| + 1 for which the shorter lies wholly within the longer */
} sgm_convolve_mode;

typedef struct sgm_convolve_options {
    size_t size;
    const char *candidate; /* forces one of the FIR's candidates; NULL lets the tuner pick */
    sgm_tune tune;
    const double *taps; /* the kernel, which is finite; the plan keeps a copy */
    int64_t tap_count;  /* up to SGM_MAX_TAPS, or half of that for a complex signal */
    bool complex_taps;  /* each tap is two values: the real part, then the imaginary part */
    sgm_convolve_mode mode;
} sgm_convolve_options;

/* clang-format off */
#define SGM_CONVOLVE_DEFAULTS \
    {sizeof(sgm_convolve_options), NULL, SGM_TUNE_AUTO, NULL, 0, false, SGM_CONVOLVE_FULL}
/* clang-format on */

/* How many results each channel has. An empty signal has none, and nor have arguments that a plan
 * would refuse. */
SGM_API int64_t sgm_convolve_length(int64_t samples, int64_t tap_count, sgm_convolve_mode mode);

/* Plan one of these along the last axis of arrays like `input`, with zeros past its ends:
 *
 *     convolution   full[t] = sum of x[t - k] h[k]
 *     correlation   full[t] = sum of x[t - (K - 1) + k] conj(h[k])
 *
 * The input is float32, float64, complex64 or complex128, and a call takes whole signals of any
 * length. The output has the input's precision and channels, and is complex if the input or the
 * kernel is. It may not overlap the input. It receives the mode's results from the call's
 * output_position on, so it may be any part of them. A NaN or an infinity spoils just the outputs
 * whose taps touch it. */
SGM_API sgm_status sgm_convolve_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_convolve_options *options, sgm_plan **plan);
SGM_API sgm_status sgm_correlate_plan(sgm_device *device, const sgm_array *input,
                                      const sgm_convolve_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
