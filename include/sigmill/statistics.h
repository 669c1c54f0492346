/* Statistics of each channel: moments, exact quantiles, robust levels and histograms.
 *
 * NaN and infinities are left out of everything, so each result is NumPy's for x[isfinite(x)]. A
 * channel without a finite value has a count of 0, an empty histogram, and NaN for all else.
 *
 * The plans take float32 or float64, in any layout, and ignore a call's positions. Their outputs
 * end with an axis that has no gaps. */
#ifndef SIGMILL_STATISTICS_H
#define SIGMILL_STATISTICS_H

#include "sigmill/job.h"
#include "sigmill/plan.h"

#include <math.h>

SGM_BEGIN_DECLS

#define SGM_MAX_QUANTILES 1024
#define SGM_MAX_BINS 65536

/* The median of |x| for Gaussian noise whose standard deviation is 1. */
#define SGM_NOISE_DIVISOR 0.6745

typedef enum sgm_moment_field {
    SGM_MOMENT_COUNT, /* of the finite values */
    SGM_MOMENT_MEAN,
    SGM_MOMENT_VARIANCE, /* whose divisor is the count */
    SGM_MOMENT_RMS,
    SGM_MOMENT_MIN,
    SGM_MOMENT_MAX,
    SGM_MOMENT_COUNT_REST, /* what rounding to the type took from the count, */
    SGM_MOMENT_MEAN_REST,  /* and from the mean */
    SGM_MOMENT_FIELDS,
} sgm_moment_field;

typedef struct sgm_moments_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
} sgm_moments_options;

/* clang-format off */
#define SGM_MOMENTS_DEFAULTS {sizeof(sgm_moments_options), NULL, SGM_TUNE_AUTO}
/* clang-format on */

/* Plans the moments of arrays like `input`. The output is [channels..., SGM_MOMENT_FIELDS] of the
 * input's type. An offset costs the variance no accuracy. */
SGM_API sgm_status sgm_moments_plan(sgm_device *device, const sgm_array *input,
                                    const sgm_moments_options *options, sgm_plan **plan);

/* One channel's moments so far, which are also all the state of a stream. It starts as zeros. */
typedef struct sgm_moments {
    int64_t count;
    double mean, variance, rms, min, max;
    double mean_rest;
} sgm_moments;

/* Runs a plan of sgm_moments_plan() on a block of any length, and merges the result into `moments`,
 * which has one entry for each channel. `queue` may be NULL; the call waits in any case. */
SGM_API sgm_status sgm_moments_add(const sgm_plan *plan, sgm_queue *queue, const sgm_array *block,
                                   sgm_moments *moments);

/* The moments of the values of both. */
SGM_API sgm_moments sgm_moments_merge(sgm_moments a, sgm_moments b);

typedef enum sgm_quantile_kind {
    SGM_QUANTILES, /* numpy.quantile(x, shares) */
    SGM_MAD,       /* median(|x - median(x)|), with no scale factor */
    SGM_NOISE,     /* median(|x|) / SGM_NOISE_DIVISOR */
} sgm_quantile_kind;

typedef struct sgm_quantile_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    sgm_quantile_kind kind;
    /* For SGM_QUANTILES: from 0 to 1, in any order. With none, the one result is the median. */
    const double *shares;
    int64_t share_count;
} sgm_quantile_options;

/* clang-format off */
#define SGM_QUANTILE_DEFAULTS \
    {sizeof(sgm_quantile_options), NULL, SGM_TUNE_AUTO, SGM_QUANTILES, NULL, 0}
/* clang-format on */

/* Plans exact order statistics of arrays like `input`, which is left as it is. The output is
 * [channels..., share_count] of the input's type, or [channels..., 1] without shares. Share p lies
 * at p * (count - 1) among the sorted values, and is interpolated linearly. */
SGM_API sgm_status sgm_quantile_plan(sgm_device *device, const sgm_array *input,
                                     const sgm_quantile_options *options, sgm_plan **plan);

typedef struct sgm_histogram_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t bins;
    double low, high;     /* finite; if they are equal, each moves out by 0.5 */
    const double *ranges; /* [channels, 2]: each channel's own low and high; or NULL */
} sgm_histogram_options;

/* clang-format off */
#define SGM_HISTOGRAM_DEFAULTS \
    {sizeof(sgm_histogram_options), NULL, SGM_TUNE_AUTO, 10, NAN, NAN, NULL}
/* clang-format on */

/* Plans numpy.histogram() of arrays like `input`, with edges in float64. The output is
 * [channels..., bins] of int64. A bin holds its lower edge, and the last its upper one too; values
 * outside are in no bin. */
SGM_API sgm_status sgm_histogram_plan(sgm_device *device, const sgm_array *input,
                                      const sgm_histogram_options *options, sgm_plan **plan);

/* What a job is to find. Each result is host memory with one entry for each row, or NULL if it is
 * not wanted. A real channel is one row, and a complex one two, with the real part first. */
typedef struct sgm_statistics {
    size_t size;
    sgm_moments *moments;
    double *medians, *mads, *noise;

    const double *shares;
    int64_t share_count;
    double *quantiles; /* [rows, share_count] */

    int64_t bins;
    double low, high; /* both NAN for each row's own min and max, or 0 and 1 if it has no value */
    int64_t *counts;  /* [rows, bins] */
    double *edges;    /* [rows, bins + 1]; only with the counts */
} sgm_statistics;

/* clang-format off */
#define SGM_STATISTICS_DEFAULTS \
    {sizeof(sgm_statistics), NULL, NULL, NULL, NULL, NULL, 0, NULL, 10, NAN, NAN, NULL, NULL}
/* clang-format on */

/* Statistics of a recording through a pipeline, in memory that does not depend on the length. Not
 * in the minimal build. The results share their passes over the recording: moments take one, and
 * exact quantiles two or three in float32 and twice that in float64; the MAD takes as many again.
 * The progress covers all of them. */
SGM_API sgm_status sgm_job_statistics(sgm_recording *recording, sgm_pipeline *pipeline,
                                      const sgm_job_options *options, const sgm_statistics *wanted);

SGM_END_DECLS

#endif
