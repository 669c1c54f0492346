/* The stages that are fitted to the channels' covariance, for a job that only wants the matrix. */
#ifndef SGM_PIPELINE_STAGES_WHITEN_H
#define SGM_PIPELINE_STAGES_WHITEN_H

#include "pipeline/stage.h"

/* Whether it is a `whiten` or a `pca`. */
bool sgm_stage_fits_matrix(const sgm_stage *stage);

/* The [outputs, inputs] of such a stage that has learnt, and has not been prepared. A channel that
 * passes through has a weight of 1. */
sgm_status sgm_stage_fitted_matrix(const sgm_stage *stage, double *matrix);

#endif
