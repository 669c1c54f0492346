/* The driver of pipelines. A flow takes input in blocks of any size, runs each stage on what has
 * become known, and hands the results to a sink. Live streams, ranges of a file and fitting all use
 * it, and differ only in how they aim it. */
#ifndef SGM_PIPELINE_FLOW_H
#define SGM_PIPELINE_FLOW_H

#include "pipeline/converter.h"
#include "pipeline/pipeline.h"
#include "pipeline/sink.h"

/* The samples that wait ahead of one stage, or of the sink. Positions count in that signal. */
typedef struct sgm_link {
    sgm_buffer *buffer;
    sgm_view room;     /* all of the buffer */
    int64_t base, end; /* it holds these positions, from the start of the buffer */
    int64_t limit;     /* nothing from here on is wanted yet */
    int64_t length;    /* of the whole signal; SGM_MAX_POSITION until that is known */
    sgm_buffer *state; /* of the stage */
    bool fresh;
} sgm_link;

typedef struct sgm_flow {
    const sgm_pipeline *pipeline;
    int stage_count; /* it runs the pipeline's stages from the pace's head up to this one */
    sgm_pace pace;
    sgm_queue *queue;
    sgm_converter decoder;
    sgm_link *links;   /* one more than the stages */
    int64_t delivered; /* the next output for the sink; earlier ones only warm stages up */
    bool aimed;
    /* If it has rows, the outputs from that position on are computed straight into this planar view
     * on the device, and the sink gets none. */
    sgm_view target;
    int64_t target_position;
    void *block; /* host memory for reading a source, made on demand */
    /* The flow that this one is a group of. It keeps the buffers from one group to the next, in the
     * links of its head, since fresh memory costs as much as filtering it. */
    struct sgm_flow *whole;
} sgm_flow;

/* Release the flow even if this fails. That leaves a flow of zeros, which may be released too. */
sgm_status sgm_flow_init(sgm_flow *flow, const sgm_pipeline *pipeline, int stage_count,
                         const sgm_pace *pace);
sgm_status sgm_flow_init_group(sgm_flow *flow, const sgm_pipeline *group, sgm_flow *whole);
void sgm_flow_release(sgm_flow *flow);

/* Goes back to the start of a signal of unknown length, all of whose outputs are wanted. */
void sgm_flow_reset(sgm_flow *flow);

/* Asks for a range of outputs of the signal that the pipeline describes, and returns the input that
 * the first stage after the head needs for them. If the last range ended where this begins, its
 * samples and state are kept, and the sink may get outputs at once. */
sgm_status sgm_flow_aim(sgm_flow *flow, sgm_range outputs, sgm_sink *sink, sgm_range *inputs);

/* Takes the next stored samples, in a flow without a head. Each stage runs when it has a worthwhile
 * step, or all that the flow is aimed at. */
sgm_status sgm_flow_feed(sgm_flow *flow, const sgm_view *block, sgm_sink *sink);

/* The same in two halves, for a head's outputs: gives the room for up to a span of them, and goes
 * on once the caller has filled that. */
sgm_status sgm_flow_make_room(sgm_flow *flow, int64_t count, sgm_view *room);
sgm_status sgm_flow_advance(sgm_flow *flow, sgm_sink *sink);

/* Passes on what has been fed, without waiting for worthwhile steps. */
sgm_status sgm_flow_drain(sgm_flow *flow, sgm_sink *sink);

/* Says that the signal ends with what has been fed, and passes on the rest. */
sgm_status sgm_flow_end(sgm_flow *flow, sgm_sink *sink);

/* How many outputs there will have been in all, after `inputs` more samples and a drain, or the
 * end. */
int64_t sgm_flow_yield(const sgm_flow *flow, int64_t inputs, bool ends);

/* Aims the flow, and feeds it from a source, by way of its head if it has one. */
sgm_status sgm_flow_read(sgm_flow *flow, const sgm_source *source, sgm_range outputs,
                         sgm_sink *sink);

/* The sample that stages are fitted on, as sigmill/pipeline.h states it. */
#define SGM_FIT_STRETCHES 20
#define SGM_FIT_SAMPLES 10000

/* One stretch of the sample of some outputs. Those past the end of a short part are empty. */
sgm_range sgm_fit_stretch(sgm_range part, int index);

/* sgm_flow_read() of all of that sample. */
sgm_status sgm_flow_read_sample(sgm_flow *flow, const sgm_source *source, sgm_range part,
                                sgm_sink *sink);

/* Completes a caller's source, and checks that it can serve the pipeline. */
sgm_status sgm_flow_check_source(const sgm_pipeline *pipeline, const sgm_source *given,
                                 sgm_source *source);

/* Some of a signal that is in memory already, and is fed from where it lies. */
typedef struct sgm_excerpt {
    int64_t first;         /* the position of its first sample */
    sgm_progress progress; /* may be NULL */
    void *user;
    sgm_range outputs; /* of which the progress is a share */
    sgm_view samples;
    sgm_array checked;
    int64_t unreported;
} sgm_excerpt;

/* Completes an excerpt that has its first four fields, and must hold the `needed` samples. Its
 * source has no `read`, and is only for sgm_flow_read(). */
sgm_status sgm_excerpt_source(const sgm_pipeline *pipeline, const sgm_array *input,
                              sgm_range needed, sgm_excerpt *excerpt, sgm_source *source);

/* Reads a block, and sees to it that a failure has a message. */
sgm_status sgm_source_fill(const sgm_source *source, int64_t first, const sgm_view *block);

#endif
