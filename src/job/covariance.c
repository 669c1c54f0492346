/* A recording's covariance, and the matrices that are fitted to it. */
#include "ops/covariance/covariance.h"

#include "base/error.h"
#include "job/job.h"
#include "pipeline/stages/whiten.h"

typedef struct covariance_sink {
    sgm_sink sink;
    sgm_covariance *covariance;
} covariance_sink;

static sgm_status add_chunk(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk,
                            int64_t position)
{
    (void)position;
    const sgm_array block = sgm_view_array(chunk);
    return sgm_covariance_add(((covariance_sink *)sink)->covariance, queue, &block);
}

sgm_status sgm_job_covariance(sgm_recording *recording, sgm_pipeline *pipeline,
                              const sgm_job_options *options, int64_t ddof, double *matrix,
                              double *means)
{
    sgm_job job = {.recording = recording, .pipeline = pipeline};
    SGM_TRY(sgm_job_check(&job, options));
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    if (sgm_type_is_complex(signal->type))
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "a covariance takes real signals, and this one is %s; put real, imag or "
                        "abs before it",
                        sgm_type_name(signal->type));
    SGM_TRY(sgm_check_covariance_count(sgm_range_size(job.outputs), ddof));
    const sgm_array like =
        sgm_planar(NULL, signal->type, signal->channel_count,
                   sgm_min(sgm_range_size(job.outputs), SGM_MAX_BINDING_ELEMENTS));
    sgm_covariance_options asked = SGM_COVARIANCE_DEFAULTS;
    asked.ddof = ddof;
    covariance_sink own = {{add_chunk}, NULL};
    SGM_TRY(sgm_covariance_create(pipeline->device, &like, &asked, &own.covariance));
    sgm_status status = sgm_job_run_into(&job, &own.sink);
    if (status == SGM_OK)
        status = sgm_covariance_read(own.covariance, matrix, means);
    sgm_covariance_free(own.covariance);
    return status;
}

/* Shows stretches of a job's outputs to a stage of another pipeline. */
typedef struct tutor {
    sgm_sink sink;
    sgm_stage *stage;
    sgm_job_options asked;
    int stretch, stretches;
} tutor;

static sgm_status show_chunk(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk,
                             int64_t position)
{
    (void)position;
    sgm_stage *stage = ((tutor *)sink)->stage;
    return stage->methods->learn(stage, queue, chunk);
}

static bool report_stretch(void *user, double share)
{
    const tutor *own = user;
    return own->asked.progress(own->asked.user,
                               ((double)own->stretch + share) / (double)own->stretches);
}

static sgm_status show_stretches(sgm_job job, sgm_stage *stage)
{
    const sgm_range part = job.outputs;
    const bool is_short = sgm_range_size(part) <= (int64_t)SGM_FIT_STRETCHES * SGM_FIT_SAMPLES;
    tutor own = {{show_chunk}, stage, job.options, 0, is_short ? 1 : SGM_FIT_STRETCHES};
    job.options.progress = own.asked.progress ? report_stretch : NULL;
    job.options.user = &own;
    for (; own.stretch < own.stretches; own.stretch++) {
        job.outputs = is_short ? part : sgm_fit_stretch(part, own.stretch);
        SGM_TRY(sgm_job_run_into(&job, &own.sink));
    }
    return SGM_OK;
}

static sgm_status fit_lone_stage(const sgm_job *job, sgm_pipeline *fitted, double *matrix,
                                 int64_t *rows)
{
    if (fitted->stage_count != 1 || !sgm_stage_fits_matrix(&fitted->stages[0]))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the stage is '%.60s'; it must be one whiten or pca",
                        fitted->text);
    SGM_TRY(show_stretches(*job, &fitted->stages[0]));
    *rows = sgm_pipeline_output(fitted)->channel_count;
    return sgm_stage_fitted_matrix(&fitted->stages[0], matrix);
}

sgm_status sgm_job_fit_matrix(sgm_recording *recording, sgm_pipeline *pipeline,
                              const sgm_job_options *options, const char *stage, double *matrix,
                              int64_t *rows)
{
    SGM_REQUIRE(matrix);
    SGM_REQUIRE(rows);
    sgm_job job = {.recording = recording, .pipeline = pipeline};
    SGM_TRY(sgm_job_check(&job, options));
    sgm_pipeline *fitted = NULL;
    SGM_TRY(
        sgm_pipeline_create(pipeline->device, sgm_pipeline_output(pipeline), stage, NULL, &fitted));
    const sgm_status status = fit_lone_stage(&job, fitted, matrix, rows);
    sgm_pipeline_free(fitted);
    return status;
}
