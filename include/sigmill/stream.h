/* Streams: a signal passing through a pipeline, block by block or range by range. */
#ifndef SIGMILL_STREAM_H
#define SIGMILL_STREAM_H

#include "sigmill/pipeline.h"
#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* Holds the samples and the state between blocks, on the pipeline's device. It serves one thread at
 * a time. Once it has given an output, a stream on a CPU device of one thread neither allocates nor
 * locks. After a failure other than a refused argument or SGM_ERROR_TOO_SMALL, reset it. */
typedef struct sgm_stream sgm_stream;

typedef struct sgm_stream_options {
    size_t size;
    /* Samples a channel that pass through the stages at once; 0 picks sizes for the device and
     * the stages. It sets speed, memory and latency, not results. */
    int64_t chunk;
    /* Gives the outputs as this signal would store them, with its gains and offsets undone; NULL
     * gives physical values. */
    const sgm_signal *encoding;
} sgm_stream_options;

/* clang-format off */
#define SGM_STREAM_DEFAULTS {sizeof(sgm_stream_options), 0, NULL}
/* clang-format on */

SGM_API sgm_status sgm_stream_create(const sgm_pipeline *pipeline,
                                     const sgm_stream_options *options, sgm_stream **stream);
SGM_API void sgm_stream_free(sgm_stream *stream);

/* The most input samples by which the output lags: after n have been pushed, at least n - latency
 * of them have come out, at the output's rate. It counts what the stages look ahead, and not a
 * causal filter's own delay. A zero-phase recursive filter or a wide running median runs only once
 * for about each half of its look-ahead, or each chunk if that is less, and that counts too. */
SGM_API int64_t sgm_stream_latency(const sgm_stream *stream);

/* Takes the next block, [channels, n] of the signal's type with any n, and writes the outputs that
 * have become known to the start of `output`, [channels, room] of any type that is real or complex
 * as the signal is. Either array may be on the host or the device, and they may not overlap. With
 * too little room nothing is taken, the status is SGM_ERROR_TOO_SMALL and *produced is the room
 * needed. A signal of known length takes no more samples than that. */
SGM_API sgm_status sgm_stream_push(sgm_stream *stream, const sgm_array *block,
                                   const sgm_array *output, int64_t *produced);

/* Ends the signal, and writes the outputs that waited for later samples, as a push does. */
SGM_API sgm_status sgm_stream_flush(sgm_stream *stream, const sgm_array *output, int64_t *produced);

/* Forgets the signal, so that the next block starts a new one. */
SGM_API void sgm_stream_reset(sgm_stream *stream);

/* Fills `output` with the outputs from `first` on, as they are in the whole signal's result,
 * reading only the input that they depend on. A read that starts where the last one ended
 * continues it. Reset the stream between reading and pushing, and before reading another source. */
SGM_API sgm_status sgm_stream_read(sgm_stream *stream, const sgm_source *source, int64_t first,
                                   const sgm_array *output);

/* The same for samples in memory, on the host or the device, after a reset. The call's one input
 * holds the signal from `input_position` on, and at least what sgm_pipeline_reach() names for its
 * one output, which is filled from `output_position` on. It first waits for the call's queue, if
 * there is one, and returns when the output is whole. It counts nothing. */
SGM_API sgm_status sgm_stream_run(sgm_stream *stream, const sgm_call *call);

/* What integer outputs have lost since the last reset: values clipped, and NaNs written as 0. */
SGM_API void sgm_stream_losses(const sgm_stream *stream, int64_t *clipped, int64_t *nans);

SGM_END_DECLS

#endif
