/* Operators across channels. */
#ifndef SIGMILL_SPATIAL_H
#define SIGMILL_SPATIAL_H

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

SGM_END_DECLS

#endif
