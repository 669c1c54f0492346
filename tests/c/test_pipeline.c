/* Pipelines and streams: what they promise beside their numbers, which test_stream.c checks. */
#include "support/guarded.h"
#include "support/test_stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct rig {
    sgm_signal *signal;
    sgm_pipeline *pipeline;
    sgm_stream *stream;
} rig;

static rig make_rig(sgm_type type, int64_t channels, int64_t length)
{
    rig own = {0};
    assert_ok(sgm_signal_create(type, channels, length, 1000, &own.signal));
    return own;
}

static void start(rig *own, sgm_device *device, const char *stages, bool encodes)
{
    sgm_stream_options options = SGM_STREAM_DEFAULTS;
    options.encoding = encodes ? own->signal : NULL;
    assert_ok(sgm_pipeline_create(device, own->signal, stages, NULL, &own->pipeline));
    assert_ok(sgm_stream_create(own->pipeline, &options, &own->stream));
}

static void free_rig(const rig *own)
{
    sgm_stream_free(own->stream);
    sgm_pipeline_free(own->pipeline);
    sgm_signal_free(own->signal);
}

static void digital_channels_pass_through_untouched(void **state)
{
    rig own = make_rig(SGM_I16, 3, SGM_UNKNOWN_LENGTH);
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.gain = 0.195;
    channel.offset = -3;
    assert_ok(sgm_signal_set_channel(own.signal, 1, &channel));
    channel.gain = 1e-9;
    channel.kind = SGM_CHANNEL_DIGITAL;
    channel.name = "sync";
    assert_ok(sgm_signal_set_channel(own.signal, 2, &channel));
    start(&own, *state, "fir:1,0,0,phase=zero,edge=nearest gain:2 fir:0.5", true);
    assert_string_equal(sgm_signal_channel(sgm_pipeline_output(own.pipeline), 2)->name, "sync");

    const int16_t x[3][3] = {{1, 10, 64}, {2, 20, -32768}, {3, 32767, 0}};
    int16_t y[3][3];
    const sgm_array input = sgm_interleaved(x, SGM_I16, 3, 3);
    const sgm_array output = sgm_interleaved(y, SGM_I16, 3, 3);
    const sgm_array rest = sgm_slice(output, 1, 2, 1);
    int64_t count = 0;
    assert_ok(sgm_stream_push(own.stream, &input, &output, &count));
    assert_int_equal(count, 2);
    assert_ok(sgm_stream_flush(own.stream, &rest, &count));
    assert_memory_equal(y, ((const int16_t[]){2, 20, 64, 3, 32767, -32768, 3, 32767, 0}), sizeof y);
    assert_refused(sgm_stream_push(own.stream, &input, &output, &count), SGM_ERROR_ARGUMENT,
                   "flushed");
    free_rig(&own);
}

static void digital_channels_survive_changes_of_type_and_unit(void **state)
{
    rig own = make_rig(SGM_I16, 2, SGM_UNKNOWN_LENGTH);
    sgm_channel sync = SGM_CHANNEL_DEFAULTS;
    sync.kind = SGM_CHANNEL_DIGITAL;
    assert_ok(sgm_signal_set_channel(own.signal, 1, &sync));
    start(&own, *state, "mix:10 fm mix:20", false);
    const sgm_signal *result = sgm_pipeline_output(own.pipeline);
    assert_int_equal(sgm_signal_type(result), SGM_C64);
    assert_string_equal(sgm_signal_channel(result, 0)->unit, "rad");
    assert_string_equal(sgm_signal_channel(result, 1)->unit, "");

    float y[2][6];
    const sgm_array input = sgm_planar((const int16_t[]){1, 2, 3, 64, -32768, 5}, SGM_I16, 2, 3);
    const sgm_array output = sgm_planar(y, SGM_C64, 2, 3);
    int64_t count = 0;
    assert_ok(sgm_stream_push(own.stream, &input, &output, &count));
    assert_int_equal(count, 3);
    assert_memory_equal(y[1], ((const float[]){64, 0, -32768, 0, 5, 0}), sizeof y[1]);
    free_rig(&own);
}

static void losses_are_counted_and_refusals_lose_nothing(void **state)
{
    rig own = make_rig(SGM_F32, 1, SGM_UNKNOWN_LENGTH);
    start(&own, *state, "gain:1k", false);
    int16_t y[4];
    const sgm_array input = sgm_planar((const float[]){1, 40, NAN, -40}, SGM_F32, 1, 4);
    const sgm_array output = sgm_planar(y, SGM_I16, 1, 4);
    const sgm_array nowhere = sgm_planar(NULL, SGM_I16, 1, 4);
    int64_t counts[3];
    assert_refused(sgm_stream_push(own.stream, &output, &output, counts), SGM_ERROR_ARGUMENT,
                   "float32");
    assert_refused(sgm_stream_push(own.stream, &input, &nowhere, counts), SGM_ERROR_ARGUMENT,
                   "neither");
    assert_refused(sgm_stream_push(own.stream, &input, &input, counts), SGM_ERROR_ARGUMENT,
                   "overlaps");
    assert_ok(sgm_stream_push(own.stream, &input, &output, counts));
    sgm_stream_losses(own.stream, &counts[1], &counts[2]);
    assert_memory_equal(y, ((const int16_t[]){1000, 32767, 0, -32768}), sizeof y);
    assert_memory_equal(counts, ((const int64_t[]){4, 2, 1}), sizeof counts);
    free_rig(&own);
}

typedef struct ramp {
    int64_t read;
    bool fails;
} ramp;

static sgm_status read_ramp(void *user, int64_t first, const sgm_array *block)
{
    ramp *own = user;
    own->read += block->size[1];
    for (int64_t t = 0; t < block->size[1]; t++)
        ((double *)block->data)[t] = (double)(first + t);
    return own->fails ? SGM_ERROR_FILE : SGM_OK;
}

static void skip_without_float64(const sgm_device *device)
{
    if (!sgm_device_describe(device)->has_float64)
        skip();
}

static void a_range_reads_only_what_it_needs_at_any_position(void **state)
{
    skip_without_float64(*state);
    const int64_t length = INT64_C(1) << 45;
    rig own = make_rig(SGM_F64, 1, length);
    start(&own, *state, "fir:1,1,1,phase=zero", false);
    ramp seen = {0};
    const sgm_source source = {sizeof source, read_ramp, &seen, SGM_PLANAR};
    double y[2] = {0};
    const sgm_array output = sgm_planar(y, SGM_F64, 1, 2);
    assert_ok(sgm_stream_read(own.stream, &source, length - 2, &output));
    assert_true(y[0] == 3 * (double)(length - 2) && y[1] == (double)(2 * length - 3));
    assert_int_equal(seen.read, 3);
    assert_refused(sgm_stream_read(own.stream, &source, length - 1, &output), SGM_ERROR_ARGUMENT,
                   "within");
    seen.fails = true;
    assert_refused(sgm_stream_read(own.stream, &source, 5, &output), SGM_ERROR_FILE,
                   "from sample 4");
    assert_refused(sgm_stream_read(own.stream, &source, 5, &output), SGM_ERROR_ARGUMENT,
                   "reset it");
    free_rig(&own);
}

static void a_stage_is_fitted_on_an_even_sample(void **state)
{
    skip_without_float64(*state);
    rig own = make_rig(SGM_F64, 1, 19000000 + 10000);
    assert_ok(create_test_pipeline(*state, own.signal, "gain:2 centre", &own.pipeline));
    assert_refused(sgm_stream_create(own.pipeline, NULL, &own.stream), SGM_ERROR_ARGUMENT, "fit");
    ramp seen = {0};
    const sgm_source source = {sizeof source, read_ramp, &seen, SGM_PLANAR};
    assert_ok(sgm_pipeline_fit(own.pipeline, &source));
    assert_ok(sgm_pipeline_fit(own.pipeline, &source));
    assert_int_equal(seen.read, 200000);
    double y = 0;
    const sgm_array output = sgm_planar(&y, SGM_F64, 1, 1);
    assert_ok(sgm_stream_create(own.pipeline, NULL, &own.stream));
    assert_ok(sgm_stream_read(own.stream, &source, 0, &output));
    assert_true(y == -(19000000 + 9999));
    free_rig(&own);
}

static sgm_status run_between(const rig *own, sgm_array input, int64_t input_position,
                              sgm_array output, int64_t output_position, sgm_progress progress)
{
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = &input;
    call.outputs = &output;
    call.input_position = input_position;
    call.output_position = output_position;
    call.progress = progress;
    return sgm_stream_run(own->stream, &call);
}

static void a_fit_passes_to_another_pipeline(void **state)
{
    skip_without_float64(*state);
    double x[2][3] = {{1, 2, 6}, {10, 20, 30}};
    const sgm_array input = sgm_planar(x, SGM_F64, 2, 3);
    rig taught = make_rig(SGM_F64, 2, 3);
    assert_ok(create_test_pipeline(*state, taught.signal, "gain:2 centre", &taught.pipeline));
    assert_int_equal(sgm_pipeline_next_to_fit(taught.pipeline), 1);
    assert_null(sgm_pipeline_get_fit(taught.pipeline, 1, NULL, NULL));
    const sgm_array part = sgm_slice(input, 1, 0, 2);
    assert_refused(sgm_pipeline_fit_array(taught.pipeline, &part), SGM_ERROR_ARGUMENT, "hold");
    assert_ok(sgm_pipeline_fit_array(taught.pipeline, &input));
    assert_int_equal(sgm_pipeline_next_to_fit(taught.pipeline), -1);
    for (int stage = -1; stage < 3; stage++)
        assert_true(!sgm_pipeline_get_fit(taught.pipeline, stage, NULL, NULL) == (stage != 1));
    int64_t rows = 0;
    int64_t columns = 0;
    const double *means = sgm_pipeline_get_fit(taught.pipeline, 1, &rows, &columns);
    assert_true(rows == 1 && columns == 2 && means[0] == 6 && means[1] == 40);

    rig told = make_rig(SGM_F64, 2, 1);
    assert_ok(create_test_pipeline(*state, told.signal, "gain:2 centre", &told.pipeline));
    const double spoilt[] = {1, NAN};
    assert_refused(sgm_pipeline_set_fit(told.pipeline, 0, means, 1, 2), SGM_ERROR_ARGUMENT, "next");
    assert_refused(sgm_pipeline_set_fit(told.pipeline, 1, means, 2, 1), SGM_ERROR_ARGUMENT,
                   "[1, 2]");
    assert_refused(sgm_pipeline_set_fit(told.pipeline, 1, spoilt, 1, 2), SGM_ERROR_ARGUMENT,
                   "finite");
    assert_ok(sgm_pipeline_set_fit(told.pipeline, 1, means, 1, 2));
    assert_refused(sgm_pipeline_set_fit(told.pipeline, -1, means, 1, 2), SGM_ERROR_ARGUMENT,
                   "next");
    free_rig(&taught);
    double y[2] = {0};
    assert_ok(sgm_stream_create(told.pipeline, NULL, &told.stream));
    assert_ok(
        run_between(&told, sgm_slice(input, 1, 0, 1), 0, sgm_planar(y, SGM_F64, 2, 1), 0, NULL));
    assert_true(y[0] == -4 && y[1] == -20);
    free_rig(&told);
}

static bool refuse_to_go_on(void *user, double fraction)
{
    (void)user;
    assert_true(fraction >= 0 && fraction < 1);
    return false;
}

static void an_excerpt_must_hold_the_reach(void **state)
{
    const int64_t length = 5000000;
    rig own = make_rig(SGM_F32, 1, length);
    start(&own, *state, "fir:1,10,100", false);
    float x[] = {1, 2, 3, 4};
    const sgm_array input = sgm_planar(x, SGM_F32, 1, 4);
    float *y = calloc((size_t)length, sizeof *y);
    const sgm_array output = sgm_planar(y, SGM_F32, 1, 2);
    assert_refused(run_between(&own, input, 50, output, 51, NULL), SGM_ERROR_ARGUMENT, "from 49");
    assert_refused(run_between(&own, input, 50, output, 53, NULL), SGM_ERROR_ARGUMENT, "from 51");
    assert_refused(run_between(&own, input, -1, output, 0, NULL), SGM_ERROR_ARGUMENT, "within");
    assert_refused(run_between(&own, input, INT64_MAX, output, 0, NULL), SGM_ERROR_ARGUMENT,
                   "within");
    assert_refused(run_between(&own, input, 0, input, 0, NULL), SGM_ERROR_ARGUMENT, "overlaps");
    sgm_array constant = sgm_planar(x, SGM_F32, 1, length);
    constant.stride[1] = 0;
    if (is_cpu(*state))
        assert_refused(
            run_between(&own, constant, 0, sgm_planar(y, SGM_F32, 1, length), 0, refuse_to_go_on),
            SGM_ERROR_CANCELLED, "cancelled");
    assert_ok(run_between(&own, input, 50, output, 52, NULL));
    assert_true(y[0] == 123 && y[1] == 234);
    free(y);
    free_rig(&own);
}

static void data_crosses_once_however_many_stages(void **state)
{
    rig own = make_rig(SGM_I16, 4, SGM_UNKNOWN_LENGTH);
    start(&own, *state, "lowpass:100,taps=9,phase=causal gain:2 fir:1,2,3", false);
    guarded x = guarded_make(*state, SGM_I16, 4, 5000, 1, (placement){INTERLEAVED, false});
    guarded y = guarded_make(*state, SGM_F32, 4, 5000, 1, (placement){PLANAR, false});
    int64_t count = 0;
    int64_t before[2];
    int64_t after[2];
    assert_ok(sgm_stream_push(own.stream, &x.array, &y.array, &count));
    sgm_device_traffic(*state, &before[0], &before[1]);
    assert_ok(sgm_stream_push(own.stream, &x.array, &y.array, &count));
    sgm_device_traffic(*state, &after[0], &after[1]);
    const int64_t samples = before[0] > 0 ? 4 * 5000 : 0;
    assert_int_equal(after[0] - before[0], 2 * samples);
    assert_int_equal(after[1] - before[1], 4 * samples);
    guarded_free(&x);
    guarded_free(&y);
    free_rig(&own);
}

static void a_pulse_survives_a_fall_in_rate(void **state)
{
    skip_without_float64(*state);
    rig own = make_rig(SGM_F64, 1, 40);
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.kind = SGM_CHANNEL_DIGITAL;
    assert_ok(sgm_signal_set_channel(own.signal, 0, &channel));
    assert_ok(create_test_pipeline(*state, own.signal, "ratio:1,10", &own.pipeline));
    assert_ok(sgm_stream_create(own.pipeline, NULL, &own.stream));
    const double x[40] = {[13] = 64, 64};
    double y[4];
    const sgm_array input = sgm_planar(x, SGM_F64, 1, 40);
    const sgm_array output = sgm_planar(y, SGM_F64, 1, 4);
    int64_t count = 0;
    assert_ok(sgm_stream_push(own.stream, &input, &output, &count));
    assert_int_equal(count, 4);
    assert_memory_equal(y, ((const double[]){0, 64, 0, 0}), sizeof y);
    assert_refused(sgm_stream_push(own.stream, &input, &output, &count), SGM_ERROR_ARGUMENT,
                   "only 0 of the signal's length");
    free_rig(&own);
}

static void tiny_blocks_are_gathered_and_the_latency_says_so(void **state)
{
    static const struct {
        int64_t chunk, latency, steps;
    } cases[] = {{0, 131, 9}, {10, 109, 30}};
    skip_without_float64(*state);
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        rig own = make_rig(SGM_F64, 1, SGM_UNKNOWN_LENGTH);
        const sgm_stream_options options = {sizeof options, cases[i].chunk, NULL};
        assert_ok(create_test_pipeline(*state, own.signal, "rims:100", &own.pipeline));
        assert_ok(sgm_stream_create(own.pipeline, &options, &own.stream));
        double y[50];
        const sgm_array input = sgm_planar(&(double){1}, SGM_F64, 1, 1);
        const sgm_array output = sgm_planar(y, SGM_F64, 1, 50);
        int64_t worst = 0;
        rims_steps = 0;
        for (int64_t pushed = 0, lag = 0, count = 0; pushed < 400; pushed++) {
            assert_ok(sgm_stream_push(own.stream, &input, &output, &count));
            lag += 1 - count;
            worst = sgm_max(worst, lag);
        }
        assert_int_equal(rims_steps, cases[i].steps);
        assert_int_equal(worst, cases[i].latency);
        assert_int_equal(sgm_stream_latency(own.stream), worst);
        free_rig(&own);
    }
}

static rig far_reaching(sgm_device *device, int64_t length, const char *stages)
{
    rig own = make_rig(SGM_F32, 385, length);
    assert_ok(create_test_pipeline(device, own.signal, stages, &own.pipeline));
    assert_ok(sgm_pace_check(own.pipeline, &own.pipeline->read));
    return own;
}

static void long_reaches_fit_the_memory_limit(void **state)
{
    if (!is_cpu(*state))
        skip();
    /* Steps grow with the reach, and only those of the stage that has it. */
    rig own = far_reaching(*state, SGM_UNKNOWN_LENGTH, "rims:2000 gain:2");
    const sgm_pace *pace = &own.pipeline->read;
    assert_int_equal(sgm_pace_most(own.pipeline, pace, 0), 8 * 4000);
    assert_true(sgm_pace_most(own.pipeline, pace, 1) == pace->chunk && pace->head == 0);
    free_rig(&own);

    own = far_reaching(*state, INT64_C(1) << 40, "gain:2 rims:300k gain:2");
    pace = &own.pipeline->read;
    assert_true(pace->head == 2 && pace->span >= 300000 && pace->group >= 64);
    free_rig(&own);

    own = far_reaching(*state, SGM_UNKNOWN_LENGTH, "rims:300k");
    assert_true(own.pipeline->read.head == 0 && own.pipeline->read.longest >= 150000);
    free_rig(&own);

    own = far_reaching(*state, 1000, "rims:1e15");
    assert_in_range(sgm_pace_room(own.pipeline, &own.pipeline->read, 0), 1000, 1100);
    free_rig(&own);

    /* What only groups can do is refused to pushes, and the stream can still be read. */
    own = far_reaching(*state, INT64_C(1) << 40, "rims:3M");
    assert_ok(sgm_stream_create(own.pipeline, NULL, &own.stream));
    const sgm_array none = sgm_planar(NULL, SGM_F32, 385, 0);
    const sgm_source source = {sizeof source, read_ramp, NULL, SGM_PLANAR};
    assert_refused(sgm_stream_push(own.stream, &none, &none, &(int64_t){0}), SGM_ERROR_LIMIT,
                   "memory limit");
    sgm_stream_reset(own.stream);
    assert_ok(sgm_stream_read(own.stream, &source, 0, &none));
    free_rig(&own);
}

static void complex_signals_keep_their_parts_apart(void **state)
{
    rig own = make_rig(SGM_C64, 2, 2);
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.gain = 10;
    channel.offset = 1;
    assert_ok(sgm_signal_set_channel(own.signal, 1, &channel));
    assert_refused(create_test_pipeline(*state, own.signal, "leak:1", &own.pipeline),
                   SGM_ERROR_UNSUPPORTED, "takes real signals");
    start(&own, *state, "fir:1,100 gain:2", false);
    const float x[2][2][2] = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
    float y[2][2][2];
    const sgm_array input = sgm_interleaved(x, SGM_C64, 2, 2);
    const sgm_array output = sgm_planar(y, SGM_C64, 2, 2);
    const sgm_array real = sgm_planar(y, SGM_F32, 2, 2);
    int64_t count = 0;
    assert_refused(sgm_stream_push(own.stream, &input, &real, &count), SGM_ERROR_ARGUMENT,
                   "complex type");
    assert_ok(sgm_stream_push(own.stream, &input, &output, &count));
    assert_memory_equal(y, ((const float[]){2, 4, 210, 412, 62, 82, 6342, 8362}), sizeof y);
    free_rig(&own);
}

static void bad_stages_are_refused_by_name(void **state)
{
    static const struct {
        const char *text;
        sgm_status status;
        const char *words;
    } cases[] = {
        {"gain:2 wobble:3", SGM_ERROR_SYNTAX, "stage 'wobble:3': there is no such stage"},
        {"gain", SGM_ERROR_SYNTAX, "too few numbers; write gain:G"},
        {"gain:1,2", SGM_ERROR_SYNTAX, "too many numbers"},
        {"gain:", SGM_ERROR_SYNTAX, "'' is not a finite number"},
        {"gain:nan", SGM_ERROR_SYNTAX, "'nan' is not a finite number"},
        {"gain:2x", SGM_ERROR_SYNTAX, "'2x' is not"},
        {"gain:2,edge=odd", SGM_ERROR_SYNTAX, "no option 'edge'"},
        {"fir:@taps.txt", SGM_ERROR_SYNTAX, "'@taps.txt' is not"},
        {"fir:1,edge=wrap", SGM_ERROR_SYNTAX, "one of zeros|nearest"},
        {"fir:1,edge=odd,edge=odd", SGM_ERROR_SYNTAX, "given twice"},
        {"lowpass:500,taps=9", SGM_ERROR_ARGUMENT, "500"},
        {"highpass:100,taps=8", SGM_ERROR_ARGUMENT, "odd"},
        {"bandpass:200,100,taps=9", SGM_ERROR_ARGUMENT, "100"},
        {"lowpass:100,taps=2.5", SGM_ERROR_ARGUMENT, "whole number"},
        {"lowpass:100,taps=17M", SGM_ERROR_LIMIT, "16777216"},
        {"lowpass:100,taps=9,window=kaiser", SGM_ERROR_SYNTAX, "write kaiser:NUMBER"},
        {"lowpass:100,taps=9,window=hann:2", SGM_ERROR_SYNTAX, "no parameter"},
        {"lowpass:100,taps=16M", SGM_ERROR_LIMIT, "memory limit"},
        {"gaussian:1e9", SGM_ERROR_LIMIT, "taps"},
    };
    rig own = make_rig(SGM_F32, 400, SGM_UNKNOWN_LENGTH);
    for (int i = 0; i < SGM_COUNT_OF(cases); i++)
        assert_refused(sgm_pipeline_create(*state, own.signal, cases[i].text, NULL, &own.pipeline),
                       cases[i].status, cases[i].words);

    char many[7 * (SGM_MAX_STAGES + 1) + 1] = "";
    for (size_t i = 0; i <= SGM_MAX_STAGES; i++)
        memcpy(many + 7 * i, "gain:1 ", 8);
    assert_refused(sgm_pipeline_create(*state, own.signal, many, NULL, &own.pipeline),
                   SGM_ERROR_LIMIT, "256");
    assert_ok(sgm_pipeline_create(*state, own.signal, many + 7, NULL, &own.pipeline));
    free_rig(&own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digital_channels_pass_through_untouched),
        cmocka_unit_test(digital_channels_survive_changes_of_type_and_unit),
        cmocka_unit_test(losses_are_counted_and_refusals_lose_nothing),
        cmocka_unit_test(a_range_reads_only_what_it_needs_at_any_position),
        cmocka_unit_test(a_stage_is_fitted_on_an_even_sample),
        cmocka_unit_test(a_fit_passes_to_another_pipeline),
        cmocka_unit_test(an_excerpt_must_hold_the_reach),
        cmocka_unit_test(data_crosses_once_however_many_stages),
        cmocka_unit_test(a_pulse_survives_a_fall_in_rate),
        cmocka_unit_test(tiny_blocks_are_gathered_and_the_latency_says_so),
        cmocka_unit_test(long_reaches_fit_the_memory_limit),
        cmocka_unit_test(complex_signals_keep_their_parts_apart),
        cmocka_unit_test(bad_stages_are_refused_by_name),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
