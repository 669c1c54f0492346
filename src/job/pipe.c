#include "job/pipe.h"

#include "base/memory.h"
#include "base/progress.h"
#include "io/rounding.h"
#include "pipeline/pipeline.h"
#include "sigmill/stream.h"

#include <math.h>

/* The samples of all channels in a block, before or after the stages, whichever are more. */
#define BLOCK_SAMPLES (2 * SGM_MIB)

typedef struct pipe_job {
    sgm_writer *writer;
    sgm_stream *stream;
    sgm_range outputs;
    int64_t position; /* of the next output */
    sgm_array input, output;
    int64_t clipped_before, nans_before; /* in what lies ahead of the outputs */
} pipe_job;

static sgm_status make_block(const sgm_signal *signal, int64_t length, sgm_array *block)
{
    free(block->data);
    void *data =
        sgm_allocate_samples(length, sgm_type_size(signal->type) * (size_t)signal->channel_count);
    *block = sgm_interleaved(data, signal->type, signal->channel_count, length);
    return data ? SGM_OK : SGM_ERROR_MEMORY;
}

static int64_t block_length(const sgm_pipeline *pipeline, int64_t chunk)
{
    double widest = (double)pipeline->input->channel_count;
    double growth = 1;
    for (int i = 0; i < pipeline->stage_count; i++) {
        const sgm_stage *stage = &pipeline->stages[i];
        growth *= (double)stage->reach.up / (double)stage->reach.down;
        widest = fmax(widest, growth * (double)stage->output->channel_count);
    }
    const int64_t usual = (int64_t)ceil(BLOCK_SAMPLES / widest);
    return chunk > 0 ? sgm_min(chunk, usual) : usual;
}

/* A NULL block ends the signal. */
static sgm_status feed(pipe_job *own, const sgm_array *block, int64_t most, int64_t *produced)
{
    const sgm_array room = sgm_slice(own->output, 1, 0, sgm_min(most, own->output.size[1]));
    return block ? sgm_stream_push(own->stream, block, &room, produced)
                 : sgm_stream_flush(own->stream, &room, produced);
}

/* Takes nothing, with SGM_ERROR_TOO_SMALL, if that would give more than `most` outputs. */
static sgm_status pass_on(pipe_job *own, const sgm_array *block, int64_t most)
{
    int64_t produced = 0;
    sgm_status status = feed(own, block, most, &produced);
    if (status == SGM_ERROR_TOO_SMALL && produced <= most) {
        SGM_TRY(make_block(sgm_writer_signal(own->writer), produced, &own->output));
        status = feed(own, block, most, &produced);
    }
    SGM_TRY(status);
    const int64_t first = sgm_clamp(own->outputs.begin - own->position, 0, produced);
    const int64_t end = sgm_clamp(own->outputs.end - own->position, first, produced);
    own->position += produced;
    if (own->position <= own->outputs.begin)
        sgm_stream_losses(own->stream, &own->clipped_before, &own->nans_before);
    const sgm_array wanted = sgm_slice(own->output, 1, first, end - first);
    return sgm_writer_write(own->writer, &wanted);
}

/* Input that spans an end of the wanted outputs is halved until it does not, so that what is
 * clipped outside them is not counted. */
static sgm_status pass_on_input(pipe_job *own, int64_t count)
{
    for (int64_t done = 0, step = count; done < count && own->position < own->outputs.end;) {
        const int64_t cut =
            own->position < own->outputs.begin ? own->outputs.begin : own->outputs.end;
        const sgm_array part = sgm_slice(own->input, 1, done, step);
        const sgm_status status = pass_on(own, &part, step > 1 ? cut - own->position : INT64_MAX);
        if (status == SGM_ERROR_TOO_SMALL) {
            step /= 2;
            continue;
        }
        SGM_TRY(status);
        done += step;
        step = count - done;
    }
    return SGM_OK;
}

static sgm_status run(pipe_job *own, sgm_recording *recording, const sgm_pipeline *pipeline,
                      const sgm_job_options *options)
{
    sgm_stream_options chosen = SGM_STREAM_DEFAULTS;
    chosen.chunk = options->chunk;
    chosen.encoding = sgm_writer_signal(own->writer);
    if (chosen.encoding->length != SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the writer expects %" PRId64 " samples; from a pipe, its length must be "
                        "unknown",
                        chosen.encoding->length);
    if (pipeline->prepared < pipeline->stage_count)
        return sgm_fail(
            SGM_ERROR_UNSUPPORTED,
            "stage %d is fitted on all of a recording, which a pipe cannot give in "
            "advance; save the input to a file, or use matrix:@FILE or a list of channels",
            pipeline->prepared + 1);
    SGM_TRY(sgm_stream_create(pipeline, &chosen, &own->stream));
    SGM_TRY(make_block(pipeline->input, block_length(pipeline, options->chunk), &own->input));
    SGM_TRY(make_block(chosen.encoding, 1, &own->output));
    for (bool ended = false; !ended;) {
        int64_t count = 0;
        SGM_TRY(sgm_recording_receive(recording, &own->input, &count, &ended));
        /* Asked after the wait, since what interrupts us may also have ended the pipe early. */
        SGM_TRY(sgm_report(options->progress, options->user, 0));
        SGM_TRY(pass_on_input(own, count));
        if (own->position >= own->outputs.end)
            return SGM_OK;
    }
    return pass_on(own, NULL, INT64_MAX);
}

sgm_status sgm_pipe_job_write(sgm_recording *recording, const sgm_pipeline *pipeline,
                              const sgm_job_options *options, sgm_range outputs, sgm_writer *writer)
{
    pipe_job own = {.writer = writer, .outputs = outputs};
    const sgm_status status = run(&own, recording, pipeline, options);
    int64_t all_clipped = 0;
    int64_t all_nans = 0;
    if (own.stream)
        sgm_stream_losses(own.stream, &all_clipped, &all_nans);
    sgm_writer_add_losses(writer, all_clipped - own.clipped_before, all_nans - own.nans_before);
    sgm_stream_free(own.stream);
    free(own.input.data);
    free(own.output.data);
    return status;
}
