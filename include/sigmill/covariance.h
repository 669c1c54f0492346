/* The covariance of channels, and what is made from it: principal components and whitening.
 *
 * A matrix that is passed as `double *` is row-major host memory without gaps. */
#ifndef SIGMILL_COVARIANCE_H
#define SIGMILL_COVARIANCE_H

#include "sigmill/job.h"
#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* The most channels of a covariance, and the largest side of an eigenproblem. */
#define SGM_MAX_COVARIANCE_CHANNELS 4096

/* The most channels of a neighbourhood in local whitening. */
#define SGM_MAX_WHITENING_NEIGHBOURS 256

typedef struct sgm_covariance_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t ddof; /* the sums of n samples are divided by n - ddof; numpy.cov has 1 */
    bool means;   /* a call has a second output */
} sgm_covariance_options;

/* clang-format off */
#define SGM_COVARIANCE_DEFAULTS {sizeof(sgm_covariance_options), NULL, SGM_TUNE_AUTO, 0, false}
/* clang-format on */

/* Plans the covariance of one array like `input`, which is float32 or float64 [channels, samples].
 * A call with no more than `ddof` samples is refused.
 *
 * The output is [channels, channels] of the input's type, and exactly symmetric. With `means`, a
 * second one is [channels, 2]: a mean is the sum of its pair, which keeps the digits that one
 * number would lose to a large offset. A NaN or an infinity spoils its channel's mean, row and
 * column, and nothing else. */
SGM_API sgm_status sgm_covariance_plan(sgm_device *device, const sgm_array *input,
                                       const sgm_covariance_options *options, sgm_plan **plan);

/* The covariance of any number of blocks, which is summed up in float64. One thread at a time may
 * use it. */
typedef struct sgm_covariance sgm_covariance;

/* For blocks with the type and the channels of `like`. The options' `means` is not used. */
SGM_API sgm_status sgm_covariance_create(sgm_device *device, const sgm_array *like,
                                         const sgm_covariance_options *options,
                                         sgm_covariance **covariance);
SGM_API void sgm_covariance_free(sgm_covariance *covariance);

/* Adds a block of any length, from the host or the device, and waits for `queue`, which may be
 * NULL. Only sums leave the device. */
SGM_API sgm_status sgm_covariance_add(sgm_covariance *covariance, sgm_queue *queue,
                                      const sgm_array *block);

/* Adds all that `other` has seen, which keeps it too. Its device and its type may differ. */
SGM_API sgm_status sgm_covariance_merge(sgm_covariance *covariance, sgm_covariance *other);

/* The samples of a channel so far. */
SGM_API int64_t sgm_covariance_count(const sgm_covariance *covariance);

/* Gives the [channels, channels] and the [channels] so far; either may be NULL. It is refused
 * until there are more than `ddof` samples. */
SGM_API sgm_status sgm_covariance_read(sgm_covariance *covariance, double *matrix, double *means);

/* The next three run on the host, and read only the upper triangle, which must be finite. They load
 * LAPACKE, and are SGM_ERROR_UNSUPPORTED where it is not installed. */

/* The eigenvalues of a symmetric [side, side], rising as in numpy.linalg.eigh. Row i of `vectors`,
 * which may be `matrix` itself, is the unit vector of value i. Its entry of the largest magnitude
 * is positive. */
SGM_API sgm_status sgm_symmetric_eigen(const double *matrix, int64_t side, double *values,
                                       double *vectors);

/* The first `count` principal components. Of a covariance with a ddof of 1, these are
 * scikit-learn's components_ [count, channels], explained_variance_ [count] and
 * explained_variance_ratio_ [count]. The last two may be NULL. */
SGM_API sgm_status sgm_pca(const double *covariance, int64_t channels, int64_t count,
                           double *components, double *variances, double *ratios);

typedef struct sgm_whitening_options {
    size_t size;
    /* This share of the channels' mean variance is added to each eigenvalue: 0 to 1. */
    double epsilon;
    /* 0 whitens all channels together. Otherwise a channel's row comes from whitening so many
     * nearest channels, counting itself; of two at one distance, the earlier is nearer. */
    int64_t neighbours;
    const double *positions; /* x, y and z of each channel, which `neighbours` needs */
    /* Of the samples. A covariance that is singular to this precision, even with `epsilon`, is
     * refused. */
    sgm_type precision;
} sgm_whitening_options;

/* clang-format off */
#define SGM_WHITENING_DEFAULTS {sizeof(sgm_whitening_options), 1e-6, 0, NULL, SGM_F64}
/* clang-format on */

/* The ZCA whitening [channels, channels], which is the inverse square root of the covariance and
 * may not overlap it. A channel without variance is left out: its row and its column are zeros. */
SGM_API sgm_status sgm_whitening_matrix(const double *covariance, int64_t channels,
                                        const sgm_whitening_options *options, double *matrix);

/* The jobs are not in the minimal build. */

/* The covariance [channels, channels] and the means [channels] of all of the job's part of a real
 * signal, with its digital channels. Either may be NULL. */
SGM_API sgm_status sgm_job_covariance(sgm_recording *recording, sgm_pipeline *pipeline,
                                      const sgm_job_options *options, int64_t ddof, double *matrix,
                                      double *means);

/* The matrix that `stage`, the text of one `whiten` or `pca`, would apply after the pipeline. It is
 * fitted on the sample of the job's part that sgm_pipeline_fit() takes of a whole signal. `matrix`
 * has room for [channels, channels], and receives [*rows, channels]. */
SGM_API sgm_status sgm_job_fit_matrix(sgm_recording *recording, sgm_pipeline *pipeline,
                                      const sgm_job_options *options, const char *stage,
                                      double *matrix, int64_t *rows);

SGM_END_DECLS

#endif
