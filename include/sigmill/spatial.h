/* Operators across channels, and finding the channels that are to be kept out of them. */
#ifndef SIGMILL_SPATIAL_H
#define SIGMILL_SPATIAL_H

#include "sigmill/job.h"
#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* The most weights other than 0 that a channel matrix may have. */
#define SGM_MAX_WEIGHTS (1 << 24)

/* The arrays are only read while the plan is made. */
typedef struct sgm_channel_matrix_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t rows;          /* the output's channels, 1 to 65,536; 0 means as many as the input's */
    const double *weights; /* finite; row-major [rows, channels] unless `starts` is given */
    /* A sparse matrix, as SciPy's csr_array has it in indptr and indices: row r has the weights
     * from starts[r] up to starts[r + 1], each for the channel at the same place in `columns`.
     * These come in any order, and the weights of a channel that comes twice add up. */
    const int64_t *starts;
    const int64_t *columns;
} sgm_channel_matrix_options;

/* clang-format off */
#define SGM_CHANNEL_MATRIX_DEFAULTS \
    {sizeof(sgm_channel_matrix_options), NULL, SGM_TUNE_AUTO, 0, NULL, NULL, NULL}
/* clang-format on */

/* Plans y = W x at each instant, for arrays like `input`, which is float32 or float64 [channels,
 * samples] with 1 to 65,536 channels. The output is [rows, samples] of the same type, and may not
 * overlap the input. Dense and sparse candidates serve a matrix in either form.
 *
 * A weight of 0 is no weight: a NaN or an infinity spoils only the outputs that have another weight
 * for its channel, whichever candidate runs. A row without weights gives zeros. */
SGM_API sgm_status sgm_channel_matrix_plan(sgm_device *device, const sgm_array *input,
                                           const sgm_channel_matrix_options *options,
                                           sgm_plan **plan);

/* The bad ones are SGM_CHANNEL_DEAD and those after it. */
typedef enum sgm_channel_state {
    SGM_CHANNEL_GOOD,
    SGM_CHANNEL_SKIPPED, /* auxiliary, digital, or in another unit than most signal channels */
    SGM_CHANNEL_DEAD,
    SGM_CHANNEL_NOISY,
    SGM_CHANNEL_NON_FINITE, /* it has a NaN or an infinity */
} sgm_channel_state;

/* The caller's arrays, each with an entry for each channel, or NULL if it is not wanted. */
typedef struct sgm_channel_health {
    size_t size;
    sgm_channel_state *states;
    /* A standard deviation that spikes, offsets and brief artefacts hardly move: the median over
     * the stretches of each one's MAD / 0.6745. NaN if the channel has no finite value. */
    double *levels;
    /* The level over the median of the levels above 0, among channels that are not skipped. NaN if
     * the channel is skipped, or there is no such level. */
    double *ratios;
} sgm_channel_health;

/* clang-format off */
#define SGM_CHANNEL_HEALTH_DEFAULTS {sizeof(sgm_channel_health), NULL, NULL, NULL}
/* clang-format on */

/* A channel is dead if its ratio is under `dead_below`, and noisy if it is over `noisy_above`;
 * those limits need three levels above 0 to go by. A level of 0 is always dead. */
typedef struct sgm_health_options {
    size_t size;
    double dead_below, noisy_above;
} sgm_health_options;

/* clang-format off */
#define SGM_HEALTH_DEFAULTS {sizeof(sgm_health_options), 0.3, 3.0}
/* clang-format on */

/* Fills the arrays of `health` for the channels of `samples`: float32 or float64 [channels,
 * 16 or more], on the host or the device. It looks at the stretches that sgm_pipeline_fit() takes.
 * `signal` gives the channels' kinds and units, and may be NULL. */
SGM_API sgm_status sgm_judge_channels(sgm_device *device, const sgm_array *samples,
                                      const sgm_signal *signal, const sgm_health_options *options,
                                      const sgm_channel_health *health);

/* The same for the job's part of a pipeline's real output. Not in the minimal build. */
SGM_API sgm_status sgm_job_judge_channels(sgm_recording *recording, sgm_pipeline *pipeline,
                                          const sgm_job_options *options,
                                          const sgm_health_options *limits,
                                          const sgm_channel_health *health);

SGM_END_DECLS

#endif
