#include "support/stream_case.h"

#include "pipeline/pipeline.h"

#include <math.h>
#include <stdlib.h>

/* Tiny chunks are only for signals that they do not take long over. */
#define MOST_CHUNKS 700

void replace_wanted(stream_case *own, exact *next)
{
    free(own->wanted);
    own->wanted = next;
}

static void hold_digital(stream_case *own, int64_t up, int64_t down, int64_t outputs)
{
    const exact *x = own->digital;
    exact *y = noise_values(outputs, 0);
    for (int64_t j = 0; j < outputs; j++) {
        y[j] = x[j * down / up];
        for (int64_t t = sgm_min((j + 1) * down / up, own->outputs) - 1; t >= j * down / up; t--)
            if (t > 0 && x[t] != x[t - 1])
                y[j] = x[t];
    }
    free(own->digital);
    own->digital = y;
}

void change_rate(stream_case *own, int64_t up, int64_t down)
{
    const int64_t outputs = (own->outputs * up + down - 1) / down;
    if (own->digital)
        hold_digital(own, up, down, outputs);
    own->outputs = outputs;
    own->rate *= (double)up / (double)down;
}

static sgm_status read_input(void *user, int64_t first, const sgm_array *block)
{
    stream_case *own = user;
    own->samples_read += block->size[1];
    own->touched = (sgm_range){sgm_min(own->touched.begin, first),
                               sgm_max(own->touched.end, first + block->size[1])};
    const sgm_array part = sgm_slice(own->input.array, 1, first, block->size[1]);
    return sgm_copy(own->device, NULL, &part, block);
}

static sgm_source source_of(stream_case *own)
{
    return (sgm_source){sizeof(sgm_source), read_input, own, (sgm_layout)random_between(0, 1)};
}

/* Pulses of all lengths, in the last channel. */
static void make_digital(stream_case *own)
{
    exact *row = own->wanted + (own->channels - 1) * own->samples;
    own->digital = noise_values(own->samples, 0);
    for (int64_t t = 0; t < own->samples; t++)
        row[t] = own->digital[t] = t == 0 || one_in(5) ? (exact)random_between(-2, 2) : row[t - 1];
}

/* The least memory that the stages make do with, or some more: short steps, and groups. */
static void cramp(sgm_pipeline *pipeline, int64_t least_chunk)
{
    pipeline->memory_limit = 1000;
    do {
        pipeline->memory_limit += random_between(1, pipeline->memory_limit);
        sgm_pace_pick(pipeline);
    } while (sgm_pace_check(pipeline, &pipeline->read) != SGM_OK ||
             pipeline->read.chunk < least_chunk ||
             (pipeline->pushed.chunk < least_chunk &&
              sgm_pace_check(pipeline, &pipeline->pushed) == SGM_OK));
}

sgm_signal *make_input(stream_case *own, double rate)
{
    own->stored = own->type == SGM_F32 ? SGM_I16 : SGM_F64;
    own->outputs = own->samples;
    own->input =
        guarded_make(own->device, own->stored, own->channels, own->samples, 1, random_placement());
    own->wanted = noise_values(own->channels * own->samples, 1000);
    own->rate = 1;
    if (one_in(2))
        make_digital(own);
    guarded_put(&own->input, own->wanted);

    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(own->stored, own->channels, own->samples, rate, &signal));
    for (int64_t c = 0; c < own->channels; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.gain = (double)(c + 1) / 1024;
        channel.offset = (double)c / 8;
        if (own->digital && c == own->channels - 1)
            channel.kind = SGM_CHANNEL_DIGITAL;
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
        for (int64_t t = c * own->samples; t < (c + 1) * own->samples; t++)
            own->wanted[t] = own->wanted[t] * channel.gain + channel.offset;
    }
    return signal;
}

static void check_channel(const stream_case *own, const exact *got, const exact *wanted,
                          int64_t count)
{
    if (own->largest_error == 0)
        check_close(got, wanted, count, accuracy_of(own->type), 30 * fmax(own->noise_gain, 1));
    for (int64_t i = 0; own->largest_error > 0 && i < count; i++)
        check(fabsl(got[i] - wanted[i]) <= own->largest_error,
              "value %ld of %ld is %.9Lg, and should be %.9Lg", (long)i, (long)count, got[i],
              wanted[i]);
}

static void check_outputs(const stream_case *own, guarded *output, int64_t first)
{
    const int64_t parts = sgm_part_count(own->type);
    const int64_t count = output->samples * parts;
    const int64_t filtered = own->channels - (own->digital != NULL);
    exact *got = guarded_take(output);
    for (int64_t c = 0; c < filtered; c++)
        check_channel(own, got + c * count, own->wanted + (c * own->outputs + first) * parts,
                      count);
    for (int64_t i = 0; own->digital && i < count; i++)
        check(got[filtered * count + i] == (i % parts ? 0 : own->digital[first + i / parts]),
              "digital output %ld is wrong", (long)(first + i / parts));
    free(got);
}

/* Asks for the room that is needed, then takes exactly that. With no block, it flushes. */
static int64_t push(const stream_case *own, sgm_stream *stream, const sgm_array *block,
                    int64_t first)
{
    const sgm_array none = sgm_planar(NULL, own->type, own->channels, 0);
    int64_t count = -1;
    sgm_status status = block ? sgm_stream_push(stream, block, &none, &count)
                              : sgm_stream_flush(stream, &none, &count);
    assert_int_equal(status, count > 0 ? SGM_ERROR_TOO_SMALL : SGM_OK);
    if (count == 0)
        return 0;
    guarded output =
        guarded_make(own->device, own->type, own->channels, count, 1, random_placement());
    assert_ok(block ? sgm_stream_push(stream, block, &output.array, &count)
                    : sgm_stream_flush(stream, &output.array, &count));
    assert_int_equal(count, output.samples);
    assert_true(first + count <= own->outputs);
    check_outputs(own, &output, first);
    return count;
}

static void push_in_blocks(const stream_case *own, sgm_stream *stream)
{
    int64_t produced = 0;
    for (int64_t first = 0; first < own->samples;) {
        const int64_t size = sgm_min(random_between(0, one_in(2) ? 3 : 200), own->samples - first);
        const sgm_array block = sgm_slice(own->input.array, 1, first, size);
        produced += push(own, stream, &block, produced);
        first += size;
        const int64_t latency = sgm_stream_latency(stream);
        check((double)produced + 1e-6 >= (double)(first - latency) * own->rate,
              "%ld inputs gave %ld outputs, with a latency of %ld", (long)first, (long)produced,
              (long)latency);
    }
    assert_int_equal(produced + push(own, stream, NULL, produced), own->outputs);
}

static void read_range(stream_case *own, sgm_stream *stream, int64_t first, int64_t count)
{
    const sgm_source source = source_of(own);
    guarded output =
        guarded_make(own->device, own->type, own->channels, count, 1, random_placement());
    assert_ok(sgm_stream_read(stream, &source, first, &output.array));
    check_outputs(own, &output, first);
}

static void run_excerpt(stream_case *own, sgm_stream *stream, sgm_range inputs, sgm_range outputs)
{
    const sgm_array input = sgm_slice(own->input.array, 1, inputs.begin, sgm_range_size(inputs));
    guarded output = guarded_make(own->device, own->type, own->channels, sgm_range_size(outputs), 1,
                                  random_placement());
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output.array;
    call.input_position = inputs.begin;
    call.output_position = outputs.begin;
    assert_ok(sgm_stream_run(stream, &call));
    check_outputs(own, &output, outputs.begin);
}

static void check_reach(stream_case *own, sgm_stream *stream, int64_t first, int64_t count)
{
    int64_t begin = 0;
    int64_t size = 0;
    assert_ok(sgm_pipeline_reach(own->pipeline, first, count, &begin, &size));
    own->touched = (sgm_range){own->samples, 0};
    sgm_stream_reset(stream);
    read_range(own, stream, first, count);
    assert_int_equal(size, sgm_max(sgm_range_size(own->touched), 0));
    assert_true(size == 0 || begin == own->touched.begin);
    if (one_in(2))
        run_excerpt(own, stream, (sgm_range){begin, begin + size},
                    (sgm_range){first, first + count});
}

static void read_in_ranges(stream_case *own, sgm_stream *stream)
{
    own->samples_read = 0;
    for (int64_t first = 0, count = 0; first < own->outputs; first += count) {
        count = sgm_min(random_between(0, one_in(2) ? 3 : 300), own->outputs - first);
        read_range(own, stream, first, count);
    }
    check(own->samples_read <= own->samples || own->pipeline->read.head > 0,
          "reading in order read %ld samples", (long)own->samples_read);
    for (int i = 0; i < 6; i++) {
        const int64_t first =
            i == 0 ? sgm_max(own->outputs - 1, 0) : random_between(0, own->outputs);
        (i % 2 ? check_reach : read_range)(
            own, stream, first,
            random_between(i == 0 && own->outputs, sgm_min(own->outputs - first, 50)));
    }
}

bool check_blocks_and_ranges(stream_case *own)
{
    static const int64_t chunks[] = {1, 7, 64, 333};
    sgm_pipeline *pipeline = own->pipeline;
    sgm_stream_options options = SGM_STREAM_DEFAULTS;
    const int64_t most_chunks = is_cpu(own->device) ? MOST_CHUNKS : MOST_CHUNKS / 10;
    if (one_in(2))
        cramp(pipeline, own->samples / most_chunks);
    else
        options.chunk = one_in(5) ? 0 : sgm_max(random_of(chunks), own->samples / most_chunks);
    const sgm_source source = source_of(own);
    assert_ok(sgm_pipeline_fit(pipeline, &source));
    assert_int_equal(sgm_signal_length(sgm_pipeline_output(pipeline)), own->outputs);

    sgm_stream *stream = NULL;
    assert_ok(sgm_stream_create(pipeline, &options, &stream));
    if (sgm_pace_check(pipeline, &pipeline->pushed) == SGM_OK)
        push_in_blocks(own, stream);
    sgm_stream_reset(stream);
    read_in_ranges(own, stream);

    const bool grouped = pipeline->read.head > 0;
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    guarded_free(&own->input);
    free(own->wanted);
    free(own->digital);
    return grouped;
}
