/* Sinks: where a pipeline's output goes, a chunk at a time, while it is still on the device. */
#ifndef SGM_PIPELINE_SINK_H
#define SGM_PIPELINE_SINK_H

#include "ops/envelope/envelope.h"

/* The first member of each sink's own struct. */
typedef struct sgm_sink sgm_sink;
struct sgm_sink {
    /* `chunk` is planar, and holds the outputs from `position` on. It is overwritten by later work
     * on the queue. */
    sgm_status (*fold)(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position);
};

/* Merges the envelope of each chunk into a host array, so chunks may come in any order. */
typedef struct sgm_envelope_sink {
    sgm_sink sink;
    sgm_envelope_options options;
    sgm_view result; /* a column is one sample of width 2; a complex channel has two rows */
    sgm_plan *plan;
    void *partial; /* one chunk's columns */
    int64_t partial_columns;
} sgm_envelope_sink;

/* Divides the outputs in `range` evenly among the result's columns, and empties those. */
void sgm_envelope_sink_init(sgm_envelope_sink *sink, sgm_range range, const sgm_view *result);
void sgm_envelope_sink_release(sgm_envelope_sink *sink);

#endif
