/* What resample and deskew make of a signal's description. */
#include "pipeline/pipeline.h"
#include "support/harness.h"

#include <math.h>

#define CHANNELS 4
#define SAMPLES 300
#define TURN (2 * M_PI * 1000 / 30000)

static const double skews[CHANNELS] = {0, 1.0 / 13, 11.0 / 13, 0};

/* The last channel is digital. */
static sgm_signal *probe_signal(sgm_type type, double rate)
{
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(type, CHANNELS, SAMPLES, rate, &signal));
    for (int c = 0; c < CHANNELS; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.skew = skews[c];
        channel.kind = c == CHANNELS - 1 ? SGM_CHANNEL_DIGITAL : SGM_CHANNEL_SIGNAL;
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
    }
    return signal;
}

static sgm_pipeline *pipeline_of(sgm_device *device, sgm_type type, double rate, const char *stages)
{
    sgm_signal *signal = probe_signal(type, rate);
    sgm_pipeline *pipeline = NULL;
    assert_ok(sgm_pipeline_create(device, signal, stages, NULL, &pipeline));
    sgm_signal_free(signal);
    return pipeline;
}

static void run_whole(const sgm_pipeline *pipeline, sgm_type type, const float *x, float *y)
{
    sgm_stream *stream = NULL;
    assert_ok(sgm_stream_create(pipeline, NULL, &stream));
    const sgm_array input = sgm_planar(x, type, CHANNELS, SAMPLES);
    const sgm_array output = sgm_planar(y, type, CHANNELS, SAMPLES);
    int64_t first = 0;
    int64_t rest = 0;
    assert_ok(sgm_stream_push(stream, &input, &output, &first));
    const sgm_array tail = sgm_slice(output, 1, first, SAMPLES - first);
    assert_ok(sgm_stream_flush(stream, &tail, &rest));
    assert_int_equal(first + rest, SAMPLES);
    sgm_stream_free(stream);
}

static void deskew_gives_each_channel_the_unshifted_tone(void **state)
{
    if (!is_cpu(*state) && !is_full_run())
        skip();
    for (int parts = 1; parts <= 2; parts++) {
        static float x[2 * CHANNELS * SAMPLES];
        static float y[2 * CHANNELS * SAMPLES];
        const sgm_type type = parts == 1 ? SGM_F32 : SGM_C64;
        for (int i = 0; i < parts * CHANNELS * SAMPLES; i++) {
            const int t = i / parts % SAMPLES;
            x[i] = (float)sin(TURN * (t + skews[i / parts / SAMPLES]) + i % parts);
        }
        sgm_pipeline *pipeline = pipeline_of(*state, type, 30000, "deskew");
        run_whole(pipeline, type, x, y);
        for (int i = 0; i < parts * CHANNELS * SAMPLES; i++) {
            const int t = i / parts % SAMPLES;
            if (skews[i / parts / SAMPLES] == 0)
                assert_true(y[i] == x[i]);
            else if (t >= 16 && t < SAMPLES - 16)
                assert_true(fabs(y[i] - sin(TURN * t + i % parts)) < 5e-5);
        }
        sgm_pipeline_free(pipeline);
    }
}

static void deskew_is_applied_once(void **state)
{
    sgm_pipeline *pipeline = pipeline_of(*state, SGM_F32, 30000, "deskew");
    const sgm_signal *output = sgm_pipeline_output(pipeline);
    for (int c = 0; c < CHANNELS; c++)
        assert_true(sgm_signal_channel(output, c)->skew == 0);
    sgm_pipeline *again = NULL;
    assert_refused(sgm_pipeline_create(*state, output, "deskew", NULL, &again), SGM_ERROR_ARGUMENT,
                   "deskewed already");

    /* The channels of one group may all happen to have no skew. */
    const sgm_pace pace = {.chunk = 64, .longest = 64, .head = 1, .group = 1, .span = 64};
    assert_ok(sgm_pipeline_create_group(pipeline, &pace, (sgm_range){0, 1}, &again));
    sgm_pipeline_free(again);
    sgm_pipeline_free(pipeline);
}

static void resampling_records_the_true_rate_and_rescales_skews(void **state)
{
    sgm_pipeline *pipeline = pipeline_of(*state, SGM_F32, 30000.06, "resample:2500");
    const sgm_signal *output = sgm_pipeline_output(pipeline);
    assert_true(fabs(sgm_signal_rate(output) - 2500.005) < 1e-9);
    assert_int_equal(sgm_signal_length(output), SAMPLES / 12);
    assert_true(fabs(sgm_signal_channel(output, 2)->skew - 11.0 / 13 / 12) < 1e-15);
    sgm_pipeline_free(pipeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deskew_gives_each_channel_the_unshifted_tone),
        cmocka_unit_test(deskew_is_applied_once),
        cmocka_unit_test(resampling_records_the_true_rate_and_rescales_skews),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
