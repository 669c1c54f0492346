#include "bench/streaming.h"

/* A probe's, as is the sync channel that comes last. */
#define RATE 30000

static sgm_status make_pipeline(sgm_device *device, const problem *task, sgm_pipeline **pipeline)
{
    const sgm_array *input = &task->input;
    sgm_channel sync = SGM_CHANNEL_DEFAULTS;
    sync.kind = SGM_CHANNEL_DIGITAL;
    sgm_signal *signal = NULL;
    sgm_status status =
        sgm_signal_create(input->type, input->size[0], input->size[1], RATE, &signal);
    if (status == SGM_OK)
        status = sgm_signal_set_channel(signal, input->size[0] - 1, &sync);
    if (status == SGM_OK)
        status = sgm_pipeline_create(device, signal, task->stages, NULL, pipeline);
    sgm_signal_free(signal);
    return status;
}

outcome open_streaming(sgm_device *device, const problem *task, streaming *stages)
{
    TRY(check(make_pipeline(device, task, &stages->pipeline)));
    TRY(check(sgm_stream_create(stages->pipeline, NULL, &stages->stream)));
    const sgm_signal *signal = sgm_pipeline_output(stages->pipeline);
    sgm_array *result = &stages->result;
    *result = sgm_planar(NULL, sgm_signal_type(signal), sgm_signal_channels(signal),
                         sgm_signal_length(signal));
    const size_t bytes = (size_t)(result->size[0] * result->size[1]) * sgm_type_size(result->type);
    return check(sgm_buffer_create(device, bytes, &result->buffer));
}

void close_streaming(const streaming *stages)
{
    sgm_stream_free(stages->stream);
    sgm_pipeline_free(stages->pipeline);
    sgm_buffer_free(stages->result.buffer);
}

sgm_status run_streaming(const streaming *stages, sgm_queue *queue, const sgm_array *input)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = input;
    call.outputs = &stages->result;
    call.queue = queue;
    return sgm_stream_run(stages->stream, &call);
}
