/* Changing the sample rate by a ratio of whole numbers, as in scipy.signal.
 *
 * Each plan works along the last axis of float32 or float64 arrays like `input`. The output has the
 * input's type and channels, and may not overlap it. It receives the results from the call's
 * output_position on, so it may be any part of them. Result j lies at sample j * down / up of a
 * recording, of which the input is the part from input_position on; the edge mode applies past the
 * ends of that part. A NaN or an infinity spoils just the outputs whose taps touch it.
 *
 * The functions that give lengths return 0 for an empty signal, and for arguments out of range. */
#ifndef SIGMILL_RESAMPLE_H
#define SIGMILL_RESAMPLE_H

#include "sigmill/fir.h"

SGM_BEGIN_DECLS

/* The most that `up` and `down` may be, in their lowest terms. */
#define SGM_MAX_FACTOR (1 << 20)

typedef struct sgm_upfirdn_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    const double *taps; /* finite; the plan keeps a copy */
    int64_t tap_count;
    int64_t up, down;
    sgm_edge edge;
} sgm_upfirdn_options;

/* clang-format off */
#define SGM_UPFIRDN_DEFAULTS \
    {sizeof(sgm_upfirdn_options), NULL, SGM_TUNE_AUTO, NULL, 0, 1, 1, SGM_EDGE_ZEROS}
/* clang-format on */

/* y[j] = sum of h[j * down - k * up] x[k]: zeros go between the samples, the taps filter that, and
 * every down-th result is kept. */
SGM_API sgm_status sgm_upfirdn_plan(sgm_device *device, const sgm_array *input,
                                    const sgm_upfirdn_options *options, sgm_plan **plan);

/* ((samples - 1) * up + tap_count - 1) / down + 1. */
SGM_API int64_t sgm_upfirdn_length(int64_t samples, int64_t tap_count, int64_t up, int64_t down);

/* The low-pass filter of a resampler. Frequencies are fractions of the lower rate. */
typedef enum sgm_quality {
    SGM_QUALITY_STANDARD, /* SciPy's: flat to 0.42, and 53 dB down from 0.58 */
    SGM_QUALITY_HIGH,     /* flat to 0.455, and 120 dB down from 0.5, so that nothing aliases */
} sgm_quality;

typedef struct sgm_resample_poly_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t up, down;
    sgm_quality quality;
    sgm_edge edge;
    /* A filter of your own in place of the quality's, as an array for SciPy's `window` is: it has a
     * gain of 1, at `up` times the input's rate with the ratio in its lowest terms. May be NULL. */
    const double *taps;
    int64_t tap_count;
} sgm_resample_poly_options;

/* clang-format off */
#define SGM_RESAMPLE_POLY_DEFAULTS \
    {sizeof(sgm_resample_poly_options), NULL, SGM_TUNE_AUTO, 1, 1, SGM_QUALITY_STANDARD, \
     SGM_EDGE_ZEROS, NULL, 0}
/* clang-format on */

/* Multiplies the rate by up / down, with no delay. A ratio of 1 copies the signal. */
SGM_API sgm_status sgm_resample_poly_plan(sgm_device *device, const sgm_array *input,
                                          const sgm_resample_poly_options *options,
                                          sgm_plan **plan);

/* samples * up / down, rounded up. */
SGM_API int64_t sgm_resample_poly_length(int64_t samples, int64_t up, int64_t down);

typedef enum sgm_decimate_filter {
    SGM_DECIMATE_IIR, /* Chebyshev I, with 0.05 dB of ripple up to 0.4 of the new rate */
    SGM_DECIMATE_FIR, /* a Hamming window, cut off at half the new rate */
} sgm_decimate_filter;

typedef struct sgm_decimate_options {
    size_t size;
    const char *candidate; /* forces one of the filter's candidates; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t factor;
    int64_t order; /* 0 is SciPy's: 8, or for a FIR 20 * factor, which is one less than its taps */
    sgm_decimate_filter filter;
    bool zero_phase;
} sgm_decimate_options;

/* clang-format off */
#define SGM_DECIMATE_DEFAULTS \
    {sizeof(sgm_decimate_options), NULL, SGM_TUNE_AUTO, 0, 0, SGM_DECIMATE_IIR, true}
/* clang-format on */

/* Filters, and keeps every factor-th result: sgm_resample_poly_length(samples, 1, factor) of them.
 * With the IIR filter a call takes whole signals, and a NaN spreads as it does in iir.h. */
SGM_API sgm_status sgm_decimate_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_decimate_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
