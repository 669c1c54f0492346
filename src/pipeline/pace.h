/* How much of a signal passes through each stage at once, and the memory that this takes. */
#ifndef SGM_PIPELINE_PACE_H
#define SGM_PIPELINE_PACE_H

#include "sigmill/pipeline.h"

/* Where they can, steps end at a multiple of this, and new samples start at one in a buffer. That
 * suits vectors and a GPU's loads. */
#define SGM_LINK_GRAIN 32

/* Sizes are in samples a channel. */
typedef struct sgm_pace {
    int64_t chunk;   /* what is fed at once, and the step of a stage with a short reach */
    int64_t longest; /* the most outputs that a stage with a long reach gathers for a step */
    /* The first `head` stages, if any, take `group` channels at a time, each from the source anew,
     * until the next stage has `span` more samples of all channels. */
    int head;
    int64_t group, span;
} sgm_pace;

/* Sets the pipeline's paces, for its device, its stages' reach and its memory limit. */
void sgm_pace_pick(sgm_pipeline *pipeline);

/* A pace with the chunk that a caller asked for; 0 changes nothing. */
sgm_status sgm_pace_with_chunk(const sgm_pipeline *pipeline, int64_t chunk, sgm_pace *pace);

/* The outputs that stage `index` waits for while more input is on its way, and the most that it
 * gives in a step. */
int64_t sgm_pace_least(const sgm_pipeline *pipeline, const sgm_pace *pace, int index);
int64_t sgm_pace_most(const sgm_pipeline *pipeline, const sgm_pace *pace, int index);

/* A stage gives the outputs of pushed blocks in multiples of this. */
int64_t sgm_pace_batch(const sgm_pipeline *pipeline, const sgm_pace *pace, int index);

/* The samples that a flow holds room for, ahead of stage `index` or of the sink. */
int64_t sgm_pace_room(const sgm_pipeline *pipeline, const sgm_pace *pace, int index);

/* As sgm_stream_latency() has it. */
int64_t sgm_pace_latency(const sgm_pipeline *pipeline, const sgm_pace *pace);

/* Refuses a pace whose flow would pass the memory limit. */
sgm_status sgm_pace_check(const sgm_pipeline *pipeline, const sgm_pace *pace);

/* Refuses stages that would pass it at any pace. This needs no device. */
sgm_status sgm_pace_check_slowest(const sgm_pipeline *pipeline);

#endif
