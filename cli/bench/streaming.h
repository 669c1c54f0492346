/* For a row whose input goes through stages before its plan: their stream, and its result. */
#ifndef CLI_STREAMING_H
#define CLI_STREAMING_H

#include "bench/rows.h"
#include "sigmill/stream.h"

typedef struct streaming {
    sgm_pipeline *pipeline;
    sgm_stream *stream;
    sgm_array result; /* planar, on the device */
} streaming;

/* Close it also after a failure. */
outcome open_streaming(sgm_device *device, const problem *task, streaming *stages);
void close_streaming(const streaming *stages);

/* Takes all of the input through the stages, once the queue is done with their last result. */
sgm_status run_streaming(const streaming *stages, sgm_queue *queue, const sgm_array *input);

#endif
