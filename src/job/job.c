#include "job/job.h"

#include "base/progress.h"
#include "io/rounding.h"
#include "job/pipe.h"
#include "job/relay.h"
#include "pipeline/parts.h"
#include "pipeline/spectrum_sink.h"
#include "plan/call.h"

/* The samples of all channels in a block of a file, unless the chunk is larger. A planar file is
 * visited once for each channel of a block, so blocks are larger than the CPU's chunks. */
#define BLOCK_SAMPLES (4 * SGM_MIB)

/* With few channels, shorter blocks still make large reads, and overlap sooner. */
#define MOST_BLOCK_LENGTH (256 * SGM_KIB)

/* A GPU waits for the files in any case, and larger chunks would only make their blocks larger. */
#define MOST_CHUNK_SAMPLES (16 * SGM_MIB)

typedef struct file_sink {
    sgm_sink sink;
    sgm_converter encoder;
    sgm_relay relay;
    sgm_view block; /* the one being filled */
    int64_t filled;
} file_sink;

static sgm_status write_file(void *writer, int64_t first, const sgm_array *block)
{
    (void)first;
    return sgm_writer_write(writer, block);
}

sgm_status sgm_job_check(sgm_job *own, const sgm_job_options *options)
{
    SGM_REQUIRE(own->recording);
    SGM_REQUIRE(own->pipeline);
    own->options = (sgm_job_options)SGM_JOB_DEFAULTS;
    SGM_TRY(sgm_read_options(&own->options, sizeof own->options, options));
    const sgm_signal *stored = sgm_recording_signal(own->recording);
    SGM_TRY(sgm_pipeline_check_input(own->pipeline, stored));

    const int64_t length = stored->length == SGM_UNKNOWN_LENGTH
                               ? SGM_MAX_POSITION
                               : sgm_pipeline_output(own->pipeline)->length;
    const int64_t first = own->options.first;
    const int64_t count = own->options.count;
    if (first < 0 || first > length || count < -1 || count > length - first)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "first is %" PRId64 " and count %" PRId64
                        "; they must lie within the output's %" PRId64 " samples",
                        first, count, length);
    own->outputs = (sgm_range){first, count < 0 ? length : first + count};
    return SGM_OK;
}

static sgm_status report(const sgm_job *own, int64_t position, sgm_range whole)
{
    const sgm_job_options *options = &own->options;
    const double share = (double)(position - whole.begin) / (double)sgm_range_size(whole);
    return sgm_report(options->progress, options->user, share);
}

static sgm_status read_and_report(void *user, int64_t first, const sgm_array *block)
{
    const sgm_job *own = user;
    if (own->flow.aimed)
        SGM_TRY(report(own, own->flow.delivered, own->outputs));
    return sgm_recording_read(own->recording, first, block);
}

static sgm_source source_of(sgm_job *own)
{
    return (sgm_source){sizeof(sgm_source), read_and_report, own,
                        sgm_recording_layout(own->recording)};
}

/* Release the flow even if this fails. */
static sgm_status open_flow(sgm_job *own)
{
    sgm_pipeline *pipeline = own->pipeline;
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "this job needs the length of a pipe; spool the recording first");
    const sgm_source source = source_of(own);
    SGM_TRY(sgm_pipeline_fit(pipeline, &source));
    sgm_pace pace = pipeline->read;
    while (pace.chunk * pipeline->input->channel_count > MOST_CHUNK_SAMPLES)
        pace.chunk /= 2;
    SGM_TRY(sgm_pace_with_chunk(pipeline, own->options.chunk, &pace));
    return sgm_flow_init(&own->flow, pipeline, pipeline->stage_count, &pace);
}

static sgm_view block_shape(const sgm_job *own, const sgm_signal *signal)
{
    const int64_t chunk = own->flow.pace.chunk;
    const int64_t wanted = sgm_min(BLOCK_SAMPLES / signal->channel_count, MOST_BLOCK_LENGTH);
    return (sgm_view){
        .type = signal->type,
        .width = 1,
        .rows = signal->channel_count,
        .samples = own->options.chunk > 0 ? chunk : sgm_max(wanted / chunk, 1) * chunk,
    };
}

/* A chunk at a time, so that a slow pipeline still reports and can be cancelled. */
static sgm_status feed_block(sgm_job *own, const sgm_view *block, sgm_range inputs, sgm_sink *sink)
{
    for (int64_t first = 0; first < block->samples; first += own->flow.pace.chunk) {
        const sgm_range some = {first, sgm_min(first + own->flow.pace.chunk, block->samples)};
        const sgm_view part = sgm_view_part(block, (sgm_range){0, block->rows}, some);
        SGM_TRY(sgm_flow_feed(&own->flow, &part, sink));
        SGM_TRY(report(own, own->flow.links[0].end, inputs));
    }
    return SGM_OK;
}

/* Groups go back and forth in the file, so nothing reads ahead for them. */
static sgm_status run_in_groups(sgm_job *own, sgm_sink *sink)
{
    const sgm_source source = source_of(own);
    SGM_TRY(sgm_flow_read(&own->flow, &source, own->outputs, sink));
    return own->flow.aimed ? report(own, own->outputs.end, own->outputs) : SGM_OK;
}

static sgm_status run(sgm_job *own, sgm_sink *sink)
{
    if (own->flow.pace.head > 0)
        return run_in_groups(own, sink);
    sgm_range inputs;
    SGM_TRY(sgm_flow_aim(&own->flow, own->outputs, sink, &inputs));
    sgm_source file = SGM_SOURCE_DEFAULTS;
    sgm_recording_source(own->recording, &file);
    sgm_relay reader = {
        .transfer = file.read,
        .file = own->recording,
        .range = inputs,
        .shape = block_shape(own, own->pipeline->input),
        .layout = sgm_recording_layout(own->recording),
    };
    sgm_status status = sgm_relay_start(&reader);
    for (int64_t i = 0; status == SGM_OK && i < reader.count; i++) {
        sgm_view block;
        status = sgm_relay_take(&reader, &block);
        if (status == SGM_OK)
            status = feed_block(own, &block, reader.range, sink);
        if (status == SGM_OK)
            sgm_relay_pass(&reader);
    }
    return sgm_relay_stop(&reader, status);
}

static sgm_status fold_into_file(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk,
                                 int64_t position)
{
    (void)position;
    file_sink *own = (file_sink *)sink;
    const sgm_range rows = {0, chunk->rows};
    for (int64_t first = 0; first < chunk->samples;) {
        if (own->filled == 0)
            SGM_TRY(sgm_relay_take(&own->relay, &own->block));
        const int64_t count = sgm_min(chunk->samples - first, own->block.samples - own->filled);
        const sgm_view from = sgm_view_part(chunk, rows, (sgm_range){first, first + count});
        const sgm_view to =
            sgm_view_part(&own->block, rows, (sgm_range){own->filled, own->filled + count});
        SGM_TRY(sgm_converter_run(&own->encoder, queue, &from, &to));
        first += count;
        own->filled = (own->filled + count) % own->block.samples;
        if (own->filled == 0)
            sgm_relay_pass(&own->relay);
    }
    return SGM_OK;
}

static sgm_status run_into_file(sgm_job *own, sgm_writer *writer, file_sink *file)
{
    const sgm_signal *stored = sgm_writer_signal(writer);
    const int64_t channels = sgm_pipeline_output(own->pipeline)->channel_count;
    if (stored->channel_count != channels || stored->length != sgm_range_size(own->outputs))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the writer expects %" PRId64 " channels of %" PRId64
                        " samples; the job gives %" PRId64 " of %" PRId64,
                        stored->channel_count, stored->length, channels,
                        sgm_range_size(own->outputs));
    SGM_TRY(sgm_pipeline_check_type(own->pipeline, stored->type, "the writer's signal"));
    SGM_TRY(open_flow(own));
    SGM_TRY(sgm_converter_init(&file->encoder, stored, true));
    file->relay = (sgm_relay){
        .transfer = write_file,
        .file = writer,
        .writes = true,
        .range = own->outputs,
        .shape = block_shape(own, stored),
        .layout = sgm_writer_layout(writer),
    };
    SGM_TRY(sgm_relay_start(&file->relay));
    return run(own, &file->sink);
}

sgm_status sgm_job_write(sgm_recording *recording, sgm_pipeline *pipeline,
                         const sgm_job_options *options, sgm_writer *writer)
{
    SGM_REQUIRE(writer);
    sgm_job own = {.recording = recording, .pipeline = pipeline};
    SGM_TRY(sgm_job_check(&own, options));
    if (pipeline->input->length == SGM_UNKNOWN_LENGTH)
        return sgm_pipe_job_write(recording, pipeline, &own.options, own.outputs, writer);
    file_sink file = {.sink = {fold_into_file}};
    const sgm_status status = sgm_relay_stop(&file.relay, run_into_file(&own, writer, &file));
    sgm_flow_release(&own.flow);
    sgm_converter_release(&file.encoder);
    sgm_writer_add_losses(writer, file.encoder.counts[SGM_CONVERT_CLIPPED],
                          file.encoder.counts[SGM_CONVERT_NANS]);
    return status;
}

sgm_status sgm_job_run_into(sgm_job *own, sgm_sink *sink)
{
    sgm_status status = open_flow(own);
    if (status == SGM_OK)
        status = run(own, sink);
    sgm_flow_release(&own->flow);
    return status;
}

sgm_status sgm_job_envelope(sgm_recording *recording, sgm_pipeline *pipeline,
                            const sgm_job_options *options, const sgm_array *output)
{
    sgm_job own = {.recording = recording, .pipeline = pipeline};
    SGM_TRY(sgm_job_check(&own, options));
    sgm_view result;
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    SGM_TRY(sgm_envelope_view(output, signal->type, signal->channel_count, &result));
    sgm_envelope_sink sink;
    sgm_envelope_sink_init(&sink, own.outputs, &result);
    const sgm_status status = sgm_job_run_into(&own, &sink.sink);
    sgm_envelope_sink_release(&sink);
    return status;
}

/* Checks an output of two or three axes, and gives it with three. */
static sgm_status spectra_array(const sgm_pipeline *pipeline, const sgm_array *output, int axes,
                                sgm_array *columns)
{
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    const sgm_type type = sgm_real_type(signal->type);
    SGM_TRY(sgm_check_shape(output, "the output"));
    if (output->axes != axes || output->size[0] != signal->channel_count ||
        output->stride[axes - 1] != 1 || output->type != type || output->buffer)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output must be a row-major host array of [%" PRId64 ", %sbins] in %s",
                        signal->channel_count, axes == 3 ? "columns, " : "", sgm_type_name(type));
    *columns = *output;
    if (axes == 2) {
        columns->axes = 3;
        columns->size[2] = columns->stride[1] = output->size[1];
        columns->size[1] = columns->stride[2] = 1;
    }
    return sgm_check_array(pipeline->device, columns, "the output", true);
}

static sgm_status run_into_spectra(sgm_job *own, const sgm_job_options *options,
                                   const sgm_spectrum_options *spectrum, const sgm_array *output,
                                   int axes)
{
    SGM_TRY(sgm_job_check(own, options));
    sgm_array columns;
    SGM_TRY(spectra_array(own->pipeline, output, axes, &columns));
    sgm_spectrum_sink sink;
    sgm_status status = sgm_spectrum_sink_init(&sink, own->pipeline, sgm_range_size(own->outputs),
                                               spectrum, &columns);
    if (status == SGM_OK)
        status = sgm_job_run_into(own, &sink.sink);
    sgm_spectrum_sink_release(&sink);
    return status;
}

sgm_status sgm_job_welch(sgm_recording *recording, sgm_pipeline *pipeline,
                         const sgm_job_options *options, const sgm_spectrum_options *spectrum,
                         const sgm_array *output)
{
    sgm_job own = {.recording = recording, .pipeline = pipeline};
    return run_into_spectra(&own, options, spectrum, output, 2);
}

sgm_status sgm_job_spectrogram(sgm_recording *recording, sgm_pipeline *pipeline,
                               const sgm_job_options *options, const sgm_spectrum_options *spectrum,
                               const sgm_array *output)
{
    sgm_job own = {.recording = recording, .pipeline = pipeline};
    return run_into_spectra(&own, options, spectrum, output, 3);
}
