/* The stages that are fitted to the channels' covariance. */
#include "base/error.h"
#include "pipeline/stages/matrix.h"

static sgm_status configure(sgm_stage *stage, const sgm_arguments *arguments)
{
    (void)stage;
    (void)arguments;
    return sgm_fail(SGM_ERROR_UNSUPPORTED, "TO BE WRITTEN");
}

static const sgm_stage_option *const options[] = {NULL};

const sgm_stage_class sgm_whiten_stage = {{"whiten", "", "", options}, 0, 0, 0, configure};
const sgm_stage_class sgm_pca_stage = {{"pca", "", "", options}, 0, 0, 0, configure};
