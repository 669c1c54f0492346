/* The job for a recording that comes through a pipe: each block is pushed through a stream as it
 * comes. The pipes' own buffers overlap that with the work of the programs at their other ends. */
#ifndef SGM_JOB_PIPE_H
#define SGM_JOB_PIPE_H

#include "base/sizes.h"
#include "sigmill/job.h"

/* sgm_job_write() for a checked job. It stops reading once the `outputs` are written. */
sgm_status sgm_pipe_job_write(sgm_recording *recording, const sgm_pipeline *pipeline,
                              const sgm_job_options *options, sgm_range outputs,
                              sgm_writer *writer);

#endif
