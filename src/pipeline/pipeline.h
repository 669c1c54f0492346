/* The inside of a pipeline. */
#ifndef SGM_PIPELINE_PIPELINE_H
#define SGM_PIPELINE_PIPELINE_H

#include "pipeline/pace.h"
#include "pipeline/stage.h"

struct sgm_pipeline {
    sgm_device *device;
    sgm_signal *input;       /* as it is stored */
    sgm_signal *physical;    /* as the first stage gets it */
    int64_t expected_length; /* or SGM_UNKNOWN_LENGTH */
    int64_t memory_limit;
    sgm_tap_budget taps;
    sgm_pace pushed, read; /* only the second can have groups */
    const sgm_stage_class *const *classes;
    char *text; /* of the stages, which are made anew for each group */
    int stage_count;
    int prepared; /* the stages before this are ready to run; this one waits to be fitted */
    bool half_fitted;
    bool has_given_fit; /* one that need not follow from the recording that it runs on */
    bool is_group;
    sgm_stage stages[];
};

/* sgm_pipeline_create(), with any table of stages, which must outlive the pipeline. */
sgm_status sgm_pipeline_create_from(const sgm_stage_class *const *classes, sgm_device *device,
                                    const sgm_signal *input, const char *stages,
                                    const sgm_pipeline_options *options, sgm_pipeline **pipeline);

/* What stage `index` gets; past the last stage, what comes out. */
const sgm_signal *sgm_pipeline_signal(const sgm_pipeline *pipeline, int index);

/* The stages that run in groups, for the channels of one. They are `pushed` at the group's pace. */
sgm_status sgm_pipeline_create_group(const sgm_pipeline *whole, const sgm_pace *pace,
                                     sgm_range channels, sgm_pipeline **group);

/* Finds the next stage at or after *text, and gives its length: 0 if there is none. */
size_t sgm_next_stage(const char **text);

/* Refuses a recording's signal that is not the one that the pipeline was made for. */
sgm_status sgm_pipeline_check_input(const sgm_pipeline *pipeline, const sgm_signal *stored);

/* Refuses a type for the pipeline's output that is real where the output is complex, or the
 * reverse. `name` is for the message. */
sgm_status sgm_pipeline_check_type(const sgm_pipeline *pipeline, sgm_type type, const char *name);

/* Refuses a range that is not within the output. */
sgm_status sgm_pipeline_check_range(const sgm_pipeline *pipeline, int64_t first, int64_t count);

/* Prepares the next stage, which has learnt what it needs, and those after it that need nothing. */
sgm_status sgm_pipeline_prepare_fitted(sgm_pipeline *pipeline);

#endif
