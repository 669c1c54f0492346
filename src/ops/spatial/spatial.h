/* Channel matrices: what the operation's files share. */
#ifndef SGM_SPATIAL_SPATIAL_H
#define SGM_SPATIAL_SPATIAL_H

#include "plan/operation.h"
#include "sigmill/spatial.h"

/* A matrix without its zeros, in one allocation. */
typedef struct sgm_weights {
    int64_t rows, channels, count;
    /* What a dense product takes: all but the first and last rows with one weight at most, and the
     * channels that those rows use. So a sync channel does not make 384 x 384 a tile larger. */
    sgm_range core_rows, core_channels;
    int64_t core_count; /* its weights */
    sgm_tune tune;      /* for that product's plan */
    /* Where each row's weights start and the last ones end, and then each weight's channel. */
    uint32_t *table;
    double values[];
} sgm_weights;

static inline int64_t sgm_core_size(const sgm_weights *weights)
{
    return sgm_range_size(weights->core_rows) * sgm_range_size(weights->core_channels);
}

/* A product lets a NaN cross its zeros, so its results then need a second look. */
static inline bool sgm_core_has_zeros(const sgm_weights *weights)
{
    return weights->core_count < sgm_core_size(weights);
}

/* Checks the options' matrix for a signal of that precision, and copies it. */
sgm_status sgm_weights_create(const sgm_channel_matrix_options *options, int64_t channels,
                              sgm_type precision, sgm_weights **weights);

/* Describes the problem for a checked input. The problem takes over the weights. */
sgm_problem sgm_channel_matrix_problem(const sgm_array *input, sgm_weights *weights);

/* A solver's tables. */
enum {
    SGM_TABLE_OF_PLACES,
    SGM_TABLE_OF_VALUES,
    SGM_TABLE_OF_CORE,
};

/* The `prepare` of the sparse candidates. */
sgm_status sgm_sparse_prepare(sgm_solver *solver);

/* What the dense candidates share. Estimates count in the time of one sparse weight, of which a
 * dense one takes `share`. */
const char *sgm_dense_declines(const sgm_solver *solver);
double sgm_dense_estimate(const sgm_solver *solver, double share, int64_t row_grain);
sgm_status sgm_dense_prepare(sgm_solver *solver);

/* Fills the core's rows of a piece's output. */
sgm_status sgm_dense_multiply(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece);

extern const sgm_candidate *const sgm_channel_matrix_cpu_candidates[];
extern const sgm_candidate *const sgm_channel_matrix_gpu_candidates[];
extern const char sgm_sparse_matrix_kernel[];

#endif
