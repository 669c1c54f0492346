/* What the jobs share: a recording through a pipeline into a sink. */
#ifndef SGM_JOB_JOB_H
#define SGM_JOB_JOB_H

#include "pipeline/flow.h"
#include "sigmill/job.h"

typedef struct sgm_job {
    sgm_recording *recording;
    sgm_pipeline *pipeline;
    sgm_job_options options;
    sgm_range outputs;
    sgm_flow flow;
} sgm_job;

/* Checks a job that has its recording and pipeline, and gives it its options and outputs. */
sgm_status sgm_job_check(sgm_job *job, const sgm_job_options *options);

/* One pass over the job's outputs, which reach the sink in order. It may be repeated. */
sgm_status sgm_job_run_into(sgm_job *job, sgm_sink *sink);

#endif
