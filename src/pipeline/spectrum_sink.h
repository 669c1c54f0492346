/* The sink that averages the power of a signal's segments, in one column (Welch) or in several.
 *
 * It gathers samples on the device into batches of segments that depend on neither the chunks nor
 * the threads, and only a batch's average comes to the host. */
#ifndef SGM_PIPELINE_SPECTRUM_SINK_H
#define SGM_PIPELINE_SPECTRUM_SINK_H

#include "pipeline/pipeline.h"
#include "pipeline/sink.h"
#include "sigmill/spectrum.h"

/* A sum, and what rounding has taken from it. */
typedef struct sgm_running_sum {
    double sum, lost;
} sgm_running_sum;

typedef struct sgm_spectrum_sink {
    sgm_sink sink;
    sgm_array result; /* [channels, columns, bins] on the host */
    int64_t segment, hop, segments;
    int64_t batch; /* the most segments in one */
    sgm_plan *plan;

    sgm_buffer *buffer;
    sgm_view room;  /* all of the buffer */
    sgm_range held; /* the part of it that the next batch has so far */
    int64_t next;   /* that batch's first segment */
    int64_t column; /* and its column */

    void *partial;         /* a batch's average, [channels, bins] */
    sgm_running_sum *sums; /* the column's average so far, likewise */
} sgm_spectrum_sink;

/* Readies the sink for `length` of the pipeline's outputs, which must come in order. `result` is a
 * checked array with the axes above. Release the sink even if this fails. */
sgm_status sgm_spectrum_sink_init(sgm_spectrum_sink *sink, const sgm_pipeline *pipeline,
                                  int64_t length, const sgm_spectrum_options *options,
                                  const sgm_array *result);

/* Wait first for the queue that it was given chunks on. */
void sgm_spectrum_sink_release(sgm_spectrum_sink *sink);

#endif
