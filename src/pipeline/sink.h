/* Sinks: where a pipeline's output goes, a chunk at a time, while it is still on the device. */
#ifndef SGM_PIPELINE_SINK_H
#define SGM_PIPELINE_SINK_H

#include "ops/envelope/envelope.h"

/* The first member of each sink's own struct. */
typedef struct sgm_sink sgm_sink;
struct sgm_sink {
    /* `chunk` holds the outputs from `position` on, and from a flow it is planar. It is overwritten
     * by later work on the queue. */
    sgm_status (*fold)(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position);
};

/* The envelope of one chunk at a time, on the host. It starts zeroed but for its options. */
typedef struct sgm_reducer {
    sgm_envelope_options options;
    sgm_plan *plan;
    sgm_layout layout; /* that the plan is for */
    sgm_range columns; /* those that the last chunk touched */
    int64_t channels, parts, pair_bytes;
    char *pairs;
    int64_t room; /* in columns */
} sgm_reducer;

sgm_status sgm_reducer_run(sgm_reducer *reducer, sgm_queue *queue, const sgm_view *chunk,
                           int64_t position);
void sgm_reducer_release(sgm_reducer *reducer);

/* A row's pairs from that column on, in the chunk's compute type. A complex channel has two rows.
 */
static inline const void *sgm_reducer_pair(const sgm_reducer *reducer, int64_t row, int64_t column)
{
    const int64_t line = reducer->parts == 1 ? row : row % 2 * reducer->channels + row / 2;
    const int64_t index = line * sgm_range_size(reducer->columns) + column - reducer->columns.begin;
    return reducer->pairs + index * reducer->pair_bytes;
}

/* Merges the envelope of each chunk into a host array, so chunks may come in any order. */
typedef struct sgm_envelope_sink {
    sgm_sink sink;
    sgm_reducer reducer;
    sgm_view result; /* a column is one sample of width 2 */
    /* If set, the signal's row for each of the result's; a chunk's rows begin at `first_row`. */
    const int64_t *rows;
    int64_t first_row;
} sgm_envelope_sink;

/* Checks a caller's array for the envelope of so many channels of that type, and gives its view. */
sgm_status sgm_envelope_view(const sgm_array *output, sgm_type type, int64_t channels,
                             sgm_view *view);

/* Divides the outputs in `range` evenly among the result's columns, and empties those. */
void sgm_envelope_sink_init(sgm_envelope_sink *sink, sgm_range range, const sgm_view *result);
void sgm_envelope_sink_release(sgm_envelope_sink *sink);

#endif
