/* The covariance of channels: what the operation's files share.
 *
 * Products of raw samples would lose the variance to a large offset. So each stretch of samples is
 * taken about its centres, which are rough means from a few spots. What the means differ from those
 * is summed beside the products, and corrected for. A stretch then joins the earlier ones by the
 * update of Chan, Golub and LeVeque. */
#ifndef SGM_COVARIANCE_COVARIANCE_H
#define SGM_COVARIANCE_COVARIANCE_H

#include "plan/operation.h"
#include "sigmill/covariance.h"

/* A piece's `sizes`. */
enum {
    SGM_SAMPLES_BEFORE, /* in the call's earlier pieces, whose results the outputs hold */
    SGM_DIVISOR,        /* of the whole call */
};

/* Spots lie at irregular places in even shares of a stretch, so that no periodic pulse can meet
 * them all. This multiplier scatters them. */
#define SGM_SPOT_SCATTER 2654435761U

/* The [channels, 2] that hold the means so far: the piece's second output, or else scratch. */
sgm_status sgm_running_means(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                             sgm_view *means);

/* Checks an array of samples, and gives its view. `channels` may be -1 for any. */
sgm_status sgm_covariance_input(const sgm_array *input, sgm_type type, int64_t channels,
                                sgm_view *view);

sgm_status sgm_check_covariance_channels(int64_t channels);
sgm_status sgm_check_covariance_count(int64_t samples, int64_t ddof);

extern const sgm_candidate *const sgm_covariance_cpu_candidates[];
extern const sgm_candidate *const sgm_covariance_gpu_candidates[];
extern const char sgm_covariance_centres_kernel[];
extern const char sgm_covariance_products_kernel[];
extern const char sgm_covariance_merge_kernel[];

#endif
