/* Random pipelines, in random blocks and ranges, against the whole signal done plainly. */
#include "support/reference.h"
#include "support/test_stages.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TAPS 40

typedef struct stream_case {
    sgm_device *device;
    sgm_type stored, type;
    int64_t channels, samples;
    guarded input;
    int64_t samples_read;
    sgm_range touched;
    char text[4096];
    exact *wanted;
    int64_t outputs;
    double rate;    /* the output's over the input's */
    exact *digital; /* what is wanted of the last channel, if that is digital */
    sgm_pipeline *pipeline;
} stream_case;

#define SAY(own, ...)                                                                    \
    snprintf((own)->text + strlen((own)->text), sizeof(own)->text - strlen((own)->text), \
             __VA_ARGS__)

static void replace_wanted(stream_case *own, exact *next)
{
    free(own->wanted);
    own->wanted = next;
}

static void add_fir(stream_case *own)
{
    static const char *const edges[] = {"zeros", "nearest", "reflect", "mirror", "odd"};
    double taps[MOST_TAPS];
    sgm_fir_options options = SGM_FIR_DEFAULTS;
    options.taps = taps;
    options.tap_count = random_between(1, MOST_TAPS);
    options.phase = (sgm_phase)random_between(SGM_CAUSAL, SGM_CENTRED);
    options.edge = (sgm_edge)random_between(SGM_EDGE_ZEROS, SGM_EDGE_ODD);
    SAY(own, " fir:");
    for (int k = 0; k < options.tap_count; k++) {
        taps[k] = (double)random_between(-16, 16) / 32;
        SAY(own, "%g,", taps[k]);
    }
    SAY(own, "phase=%s,edge=%s", options.phase == SGM_CAUSAL ? "causal" : "zero",
        edges[options.edge]);
    replace_wanted(own, reference_fir(own->wanted, own->channels, own->outputs, &options));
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

static void add_ratio(stream_case *own)
{
    const int64_t up = random_between(1, 4);
    const int64_t down = random_between(1, 9);
    const int64_t outputs = (own->outputs * up + down - 1) / down;
    SAY(own, " ratio:%ld,%ld", (long)up, (long)down);
    exact *y = noise_values(own->channels * outputs, 0);
    for (int64_t j = 0; j < own->channels * outputs; j++) {
        const exact *row = own->wanted + j / outputs * own->outputs;
        const int64_t i = j % outputs * down / up;
        y[j] = row[i] + (i + 1 < own->outputs ? 2 * row[i + 1] : 0);
    }
    if (own->digital)
        hold_digital(own, up, down, outputs);
    own->outputs = outputs;
    own->rate *= (double)up / (double)down;
    replace_wanted(own, y);
}

static void add_rims(stream_case *own)
{
    const int64_t reach = random_between(1, one_in(4) ? 2000 : 60);
    SAY(own, " rims:%ld", (long)reach);
    exact *y = noise_values(own->channels * own->outputs, 0);
    for (int64_t j = 0; j < own->channels * own->outputs; j++) {
        const int64_t t = j % own->outputs;
        y[j] = (t >= reach ? own->wanted[j - reach] : 0) -
               (t + reach < own->outputs ? own->wanted[j + reach] : 0);
    }
    replace_wanted(own, y);
}

static void add_stage(stream_case *own)
{
    static const char *const in_place[] = {" gain:-1.5", " leak:0.5", " centre"};
    const int64_t kind = random_between(0, own->type == SGM_F64 ? 7 : 2);
    if (kind < 2 || kind > 4) {
        (kind < 2 ? add_fir : kind == 5 ? add_rims : add_ratio)(own);
        return;
    }
    SAY(own, "%s", in_place[kind - 2]);
    for (int64_t c = 0; c < own->channels; c++) {
        exact *row = own->wanted + c * own->outputs;
        exact mean = 0;
        for (int64_t t = 0; t < own->outputs; t++)
            mean += row[t] / (exact)own->outputs;
        for (int64_t t = 0; t < own->outputs; t++)
            row[t] = kind == 2   ? -1.5 * row[t]
                     : kind == 4 ? row[t] - mean
                                 : row[t] + (t ? row[t - 1] / 2 : 0);
    }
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
static void cramp(sgm_pipeline *pipeline)
{
    pipeline->memory_limit = 1000;
    do {
        pipeline->memory_limit += random_between(1, pipeline->memory_limit);
        sgm_pace_pick(pipeline);
    } while (sgm_pace_check(pipeline, &pipeline->read) != SGM_OK);
}

static void make_case(stream_case *own)
{
    static const int64_t channels[] = {1, 2, 5};
    static const int64_t samples[] = {0, 1, 2, 13, 100, 700};
    own->type = one_in(2) && sgm_device_describe(own->device)->has_float64 ? SGM_F64 : SGM_F32;
    own->stored = own->type == SGM_F32 ? SGM_I16 : SGM_F64;
    own->channels = random_of(channels);
    own->outputs = own->samples = random_of(samples);
    own->input =
        guarded_make(own->device, own->stored, own->channels, own->samples, 1, random_placement());
    own->wanted = noise_values(own->channels * own->samples, 1000);
    own->rate = 1;
    if (one_in(2))
        make_digital(own);
    guarded_put(&own->input, own->wanted);

    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(own->stored, own->channels, own->samples, 1000, &signal));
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
    for (int64_t stages = random_between(0, 4); stages > 0; stages--)
        add_stage(own);
    describe_case("%s %ld x %ld:%s", sgm_type_name(own->stored), (long)own->channels,
                  (long)own->samples, own->text);
    assert_ok(create_test_pipeline(own->device, signal, own->text, &own->pipeline));
    sgm_signal_free(signal);
    if (one_in(2))
        cramp(own->pipeline);
    const sgm_source source = source_of(own);
    assert_ok(sgm_pipeline_fit(own->pipeline, &source));
    assert_int_equal(sgm_signal_length(sgm_pipeline_output(own->pipeline)), own->outputs);
}

static void check_outputs(const stream_case *own, guarded *output, int64_t first)
{
    const int64_t count = output->samples;
    exact *got = guarded_take(output);
    const int64_t filtered = own->channels - (own->digital != NULL);
    for (int64_t c = 0; c < filtered; c++)
        check_close(got + c * count, own->wanted + c * own->outputs + first, count,
                    accuracy_of(own->type), 30);
    for (int64_t t = 0; own->digital && t < count; t++)
        check(got[filtered * count + t] == own->digital[first + t], "digital output %ld is wrong",
              (long)(first + t));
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

static void blocks_and_ranges_equal_the_whole_signal(void **state)
{
    static const int64_t chunks[] = {0, 1, 7, 64, 333};

    int grouped = 0;
    for (int i = 0; i < case_count(is_cpu(*state) ? 400 : 30); i++) {
        stream_case own = {.device = *state};
        make_case(&own);
        const bool can_push = sgm_pace_check(own.pipeline, &own.pipeline->pushed) == SGM_OK;
        grouped += own.pipeline->read.head > 0;
        sgm_stream_options options = SGM_STREAM_DEFAULTS;
        options.chunk = own.pipeline->memory_limit < SGM_GIB ? 0 : random_of(chunks);
        sgm_stream *stream = NULL;
        assert_ok(sgm_stream_create(own.pipeline, &options, &stream));
        if (can_push)
            push_in_blocks(&own, stream);
        sgm_stream_reset(stream);
        read_in_ranges(&own, stream);
        sgm_stream_free(stream);
        sgm_pipeline_free(own.pipeline);
        guarded_free(&own.input);
        free(own.wanted);
        free(own.digital);
    }
    assert_true(grouped > 0 || !is_cpu(*state) || is_emulated());
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_and_ranges_equal_the_whole_signal)};
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
