/* Pipelines: stages written as text, made ready for one kind of signal. */
#ifndef SIGMILL_PIPELINE_H
#define SIGMILL_PIPELINE_H

#include "sigmill/device.h"
#include "sigmill/signal.h"

SGM_BEGIN_DECLS

#define SGM_MAX_STAGES 256

typedef struct sgm_stage_option {
    const char *name;
    const char *values;   /* the form of its value: "N", or the choices as "zero|causal" */
    const char *fallback; /* its default, or NULL if it has none */
    const char *help;
} sgm_stage_option;

typedef struct sgm_stage_info {
    const char *name;
    const char *arguments; /* as in a usage line: "LO,HI" */
    const char *help;
    const sgm_stage_option *const *options; /* ends with NULL */
} sgm_stage_info;

/* The table of stages; NULL past its end. */
SGM_API const sgm_stage_info *sgm_stage_describe(int index);

/* Once fitted, a pipeline never changes, so threads may share it, each with its own stream. */
typedef struct sgm_pipeline sgm_pipeline;

typedef struct sgm_pipeline_options {
    size_t size;
    /* How many input samples a channel will pass through, for "auto" and the tuner. 0 means the
     * signal's length. */
    int64_t expected_length;
    /* Bytes that one stream's buffers may take; 0 means 2 GiB. Where stages reach too far for
     * that, a source is read in groups of channels; what still needs more is refused. */
    int64_t memory_limit;
    /* For stages that others have written: the most taps that their FIR filters and resamplers may
     * have in all, which bounds the time to design them. 0 sets no such limit. */
    int64_t tap_limit;
} sgm_pipeline_options;

/* clang-format off */
#define SGM_PIPELINE_DEFAULTS {sizeof(sgm_pipeline_options), 0, 0, 0}
/* clang-format on */

/* `stages` holds stages apart by white space, each as name:arg,arg,key=value; with none, the
 * pipeline only turns stored values into physical ones. No file is ever opened. */
SGM_API sgm_status sgm_pipeline_create(sgm_device *device, const sgm_signal *input,
                                       const char *stages, const sgm_pipeline_options *options,
                                       sgm_pipeline **pipeline);

/* Free its streams first. */
SGM_API void sgm_pipeline_free(sgm_pipeline *pipeline);

/* What comes out: physical values, in the type that the input is computed in. */
SGM_API const sgm_signal *sgm_pipeline_output(const sgm_pipeline *pipeline);

/* The device that it runs on, never "auto". */
SGM_API sgm_device *sgm_pipeline_device(const sgm_pipeline *pipeline);

/* The bytes that its options gave, or else the default. */
SGM_API int64_t sgm_pipeline_memory_limit(const sgm_pipeline *pipeline);

/* The input that `count` outputs from `first` on depend on, which is what sgm_stream_read() takes
 * for them. It has the recursive filters' margins, and ends with a signal of known length. */
SGM_API sgm_status sgm_pipeline_reach(const sgm_pipeline *pipeline, int64_t first, int64_t count,
                                      int64_t *input_first, int64_t *input_count);

/* Random access to a pipeline's input, whose description gives its length. */
typedef struct sgm_source {
    size_t size;
    /* Fills the host array `block`, [channels, n] of the signal's type, from sample `first` on. */
    sgm_status (*read)(void *user, int64_t first, const sgm_array *block);
    void *user;
    sgm_layout layout; /* the layout of block that it fills fastest */
} sgm_source;

/* clang-format off */
#define SGM_SOURCE_DEFAULTS {sizeof(sgm_source), NULL, NULL, SGM_PLANAR}
/* clang-format on */

/* Fits the stages that learn from the data, on 20 evenly spaced stretches of 10,000 samples (on
 * all of a shorter signal). With no such stage left it reads nothing. A pipeline whose fit failed
 * halfway, here or below, can only be freed. */
SGM_API sgm_status sgm_pipeline_fit(sgm_pipeline *pipeline, const sgm_source *source);

/* The same on a whole signal in memory, [channels, length] on the host or the device. */
SGM_API sgm_status sgm_pipeline_fit_array(sgm_pipeline *pipeline, const sgm_array *input);

/* The place, from 0, of the first stage that has yet to be fitted; -1 if the pipeline can run. */
SGM_API int sgm_pipeline_next_to_fit(const sgm_pipeline *pipeline);

/* What the stage at this place has learnt, as row-major [rows, columns], which lives as long as the
 * pipeline; NULL if it has learnt nothing. For whiten and pca that is the weights, with a row for
 * each result and a column for each mixed channel. For a reference with exclude=bad it is one row,
 * with 1 for each channel that is left out and 0 for the others. */
SGM_API const double *sgm_pipeline_get_fit(const sgm_pipeline *pipeline, int stage, int64_t *rows,
                                           int64_t *columns);

/* Gives the next stage to be fitted what a like stage has learnt, on any device and signal with as
 * many channels. It then runs exactly as that one does. */
SGM_API sgm_status sgm_pipeline_set_fit(sgm_pipeline *pipeline, int stage, const double *values,
                                        int64_t rows, int64_t columns);

SGM_END_DECLS

#endif
