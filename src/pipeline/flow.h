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
    int stage_count; /* the pipeline's first stages, which it runs */
    int64_t chunk;
    sgm_queue *queue;
    sgm_converter decoder;
    sgm_link *links;   /* one more than the stages */
    int64_t delivered; /* the next output for the sink; earlier ones only warm stages up */
    bool aimed;
    void *block; /* host memory for reading a source, made on demand */
} sgm_flow;

/* A `chunk` of 0 is the pipeline's own. Release the flow even if this fails. */
sgm_status sgm_flow_init(sgm_flow *flow, const sgm_pipeline *pipeline, int stage_count,
                         int64_t chunk);
void sgm_flow_release(sgm_flow *flow);

/* Goes back to the start of a signal of unknown length, all of whose outputs are wanted. */
void sgm_flow_reset(sgm_flow *flow);

/* Asks for a range of outputs of the signal that the pipeline describes, and returns the input to
 * feed for them. If the last range ended where this begins, its samples and state are kept. */
sgm_range sgm_flow_aim(sgm_flow *flow, sgm_range outputs);

/* Takes the next stored samples, if any, and passes on all that can be. */
sgm_status sgm_flow_feed(sgm_flow *flow, const sgm_view *block, sgm_sink *sink);

/* Says that the signal ends with what has been fed, and passes on the rest. */
sgm_status sgm_flow_end(sgm_flow *flow, sgm_sink *sink);

/* How many outputs there will have been in all, after `inputs` more samples and perhaps the end. */
int64_t sgm_flow_yield(const sgm_flow *flow, int64_t inputs, bool ends);

/* Aims the flow, and feeds it from a source. */
sgm_status sgm_flow_read(sgm_flow *flow, const sgm_source *source, sgm_range outputs,
                         sgm_sink *sink);

/* Completes a caller's source, and checks that it can serve the pipeline. */
sgm_status sgm_flow_check_source(const sgm_pipeline *pipeline, const sgm_source *given,
                                 sgm_source *source);

#endif
