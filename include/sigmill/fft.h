/* Fourier transforms of any length, and the analytic signal. */
#ifndef SIGMILL_FFT_H
#define SIGMILL_FFT_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

#define SGM_MAX_FFT_LENGTH (1 << 28)

/* Of n real values, the bins 0 ... n / 2 say everything. They are called the half spectrum. */
typedef enum sgm_fft_kind {
    SGM_FFT_COMPLEX,   /* SciPy's fft, and inverse ifft */
    SGM_FFT_FROM_REAL, /* to the half spectrum: rfft, and inverse ihfft. Or to all n bins */
    SGM_FFT_TO_REAL,   /* from the half spectrum: hfft, and inverse irfft */
} sgm_fft_kind;

/* Which direction is divided by n, as in SciPy. */
typedef enum sgm_norm {
    SGM_NORM_BACKWARD, /* the inverse */
    SGM_NORM_ORTHO,    /* both, by the square root of n */
    SGM_NORM_FORWARD,
} sgm_norm;

typedef struct sgm_fft_options {
    size_t size;
    /* Forces a candidate by name on the last of the axes, and on the others that it suits. NULL
     * lets the tuner pick. */
    const char *candidate;
    sgm_tune tune;
    sgm_fft_kind kind;
    sgm_norm norm;
    bool inverse;    /* the exponent is +2 pi i j k / n */
    const int *axes; /* negative ones count from the end; the last one listed is the halved one */
    int axis_count;  /* 0 transforms the last axis alone */
} sgm_fft_options;

/* clang-format off */
#define SGM_FFT_DEFAULTS \
    {sizeof(sgm_fft_options), NULL, SGM_TUNE_AUTO, SGM_FFT_COMPLEX, SGM_NORM_BACKWARD, false, NULL, 0}
/* clang-format on */

/* Plans a transform from arrays like `input` to arrays like `output`, of one precision. Calls must
 * have these sizes, but may have any strides. The axes that are not transformed are a batch.
 *
 * A complex operand whose type is complex64 or complex128 is one array. With float32 or float64 it
 * is two, the real parts and then the imaginary parts. The output may be the very elements of the
 * input. A real transform along the last axis works in place if both arrays' rows begin at the same
 * addresses. Otherwise the input is left as it was. */
SGM_API sgm_status sgm_fft_plan(sgm_device *device, const sgm_array *input, const sgm_array *output,
                                const sgm_fft_options *options, sgm_plan **plan);

/* The least length from `length` on that has no prime factor over 7. Such lengths are the fastest.
 * Gives 0 unless `length` is 1 to 2^60. */
SGM_API int64_t sgm_fft_fast_length(int64_t length);

typedef struct sgm_analytic_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
} sgm_analytic_options;

/* clang-format off */
#define SGM_ANALYTIC_DEFAULTS {sizeof(sgm_analytic_options), NULL, SGM_TUNE_AUTO}
/* clang-format on */

/* Plans the analytic signal along the last axis, as scipy.signal.hilbert gives it. The input is
 * float32 or float64, and calls must have its length. The output is complex, of the same shape. */
SGM_API sgm_status sgm_analytic_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_analytic_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
