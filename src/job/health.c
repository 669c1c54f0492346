/* The job that judges a recording's channels. */
#include "pipeline/health.h"
#include "base/progress.h"

#include "base/error.h"
#include "job/job.h"

typedef struct inspection {
    sgm_sink sink;
    sgm_inspector inspector;
    const sgm_job *job;
} inspection;

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    inspection *own = (inspection *)sink;
    const sgm_job *job = own->job;
    SGM_TRY(sgm_inspector_add(&own->inspector, queue, chunk));
    const double share = (double)(position + chunk->samples - job->outputs.begin) /
                         (double)sgm_range_size(job->outputs);
    return sgm_report(job->options.progress, job->options.user, share);
}

/* Release the job's flow even if this fails. */
static sgm_status inspect(sgm_job *job, inspection *own)
{
    sgm_pipeline *pipeline = job->pipeline;
    sgm_source given = SGM_SOURCE_DEFAULTS;
    sgm_recording_source(job->recording, &given);
    sgm_source source;
    SGM_TRY(sgm_flow_check_source(pipeline, &given, &source));
    SGM_TRY(sgm_pipeline_fit(pipeline, &source));
    sgm_pace pace = pipeline->read;
    SGM_TRY(sgm_pace_with_chunk(pipeline, job->options.chunk, &pace));
    SGM_TRY(sgm_flow_init(&job->flow, pipeline, pipeline->stage_count, &pace));
    return sgm_flow_read_sample(&job->flow, &source, job->outputs, &own->sink);
}

sgm_status sgm_job_judge_channels(sgm_recording *recording, sgm_pipeline *pipeline,
                                  const sgm_job_options *options, const sgm_health_options *limits,
                                  const sgm_channel_health *health)
{
    SGM_REQUIRE(health);
    sgm_job job = {.recording = recording, .pipeline = pipeline};
    SGM_TRY(sgm_job_check(&job, options));
    sgm_health_options checked;
    SGM_TRY(sgm_read_health_options(limits, &checked));
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    if (sgm_type_is_complex(signal->type))
        return sgm_fail(
            SGM_ERROR_UNSUPPORTED,
            "the signal is %s, and only real channels are judged; add real, imag or abs",
            sgm_type_name(signal->type));
    inspection own = {.sink = {fold}, .job = &job};
    sgm_status status = inspect(&job, &own);
    sgm_flow_release(&job.flow);
    if (status == SGM_OK)
        status = sgm_inspector_judge(&own.inspector, signal, &checked, health);
    sgm_inspector_release(&own.inspector);
    return status;
}
