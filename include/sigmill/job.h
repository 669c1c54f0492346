/* Jobs: a recording through a pipeline, with reading, computing and writing overlapped.
 * Memory depends on the chunk and the stages' reach, never on the length. Not in the minimal build.
 */
#ifndef SIGMILL_JOB_H
#define SIGMILL_JOB_H

#include "sigmill/pipeline.h"
#include "sigmill/recording.h"
#include "sigmill/spectrum.h"

SGM_BEGIN_DECLS

typedef struct sgm_job_options {
    size_t size;
    /* The part of the pipeline's output that is wanted; a count of -1 means up to its end. Stages
     * still see the samples around it, so the part equals that part of the whole result. */
    int64_t first;
    int64_t count;
    int64_t chunk;         /* samples a channel read at once; 0 picks a size for the device */
    sgm_progress progress; /* may be NULL */
    void *user;
} sgm_job_options;

/* clang-format off */
#define SGM_JOB_DEFAULTS {sizeof(sgm_job_options), 0, -1, 0, NULL, NULL}
/* clang-format on */

/* Writes the result. The pipeline was made for the recording's signal, and is fitted if it needs
 * that; the caller then finishes the writer. sgm_writer_losses() counts what integers lost.
 *
 * This is the one job that takes a pipe's recording as it comes. The writer's length is then
 * unknown, the part ends where the signal does if that is sooner, and the progress is always 0. */
SGM_API sgm_status sgm_job_write(sgm_recording *recording, sgm_pipeline *pipeline,
                                 const sgm_job_options *options, sgm_writer *writer);

/* Fills `output` with the result's envelope in even columns. It is a row-major host array of
 * [channels, columns, 2], real and of the result's precision. A complex channel takes two rows, of
 * which the first is its real part's. */
SGM_API sgm_status sgm_job_envelope(sgm_recording *recording, sgm_pipeline *pipeline,
                                    const sgm_job_options *options, const sgm_array *output);

/* Fills `output` with Welch's average of the result, as sgm_welch_plan() would. It is a row-major
 * host array of [channels, bins], real and of the result's precision; sgm_spectrum_shape() counts
 * the bins. The rate in `spectrum` counts only if the signal has none, and segments can be neither
 * centred nor padded. A median is the one job whose memory grows with the length: it is refused if
 * the samples and their spectra would pass the pipeline's memory limit. */
SGM_API sgm_status sgm_job_welch(sgm_recording *recording, sgm_pipeline *pipeline,
                                 const sgm_job_options *options,
                                 const sgm_spectrum_options *spectrum, const sgm_array *output);

/* Likewise for [channels, columns, bins]. Of n segments, column x averages those from
 * x * n / columns on, rounded down; with n columns, each segment has its own. */
SGM_API sgm_status sgm_job_spectrogram(sgm_recording *recording, sgm_pipeline *pipeline,
                                       const sgm_job_options *options,
                                       const sgm_spectrum_options *spectrum,
                                       const sgm_array *output);

SGM_END_DECLS

#endif
