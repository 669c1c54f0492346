/* Which channels the spatial stages mix, and how they describe the results. */
#include "support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    CHANNELS = 7
};

/* Two shanks whose channels alternate, with a trigger and an ECG among them. */
static sgm_signal *small_probe(void)
{
    static const char *const names[CHANNELS] = {"A", "TRIG", "B-x", "C", "ECG", "D", "E"};
    static const int shanks[CHANNELS] = {0, 0, 1, 0, 0, 1, 0};
    static const double heights[CHANNELS] = {0, 0, 0, 10, 0, 10, 40};
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_F32, CHANNELS, 1, 1000, &signal));
    for (int c = 0; c < CHANNELS; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.name = names[c];
        channel.kind = c == 1   ? SGM_CHANNEL_DIGITAL
                       : c == 4 ? SGM_CHANNEL_AUXILIARY
                                : SGM_CHANNEL_SIGNAL;
        channel.unit = c == 1 ? "" : c == 4 ? "mV" : "uV";
        channel.has_position = channel.kind == SGM_CHANNEL_SIGNAL;
        channel.position[1] = heights[c];
        channel.shank = shanks[c];
        assert_ok(sgm_signal_set_channel(signal, c, &channel));
    }
    return signal;
}

/* `wanted` has each output's name, value and unit. */
static void check_stage(sgm_device *device, const char *text, const char *wanted)
{
    float x[CHANNELS] = {1, 64, 2, 4, 500, 8, 16};
    float y[2 * CHANNELS] = {0};
    sgm_signal *signal = small_probe();
    sgm_pipeline *pipeline = NULL;
    sgm_stream *stream = NULL;
    assert_ok(sgm_pipeline_create(device, signal, text, NULL, &pipeline));
    assert_ok(sgm_stream_create(pipeline, NULL, &stream));
    const sgm_signal *result = sgm_pipeline_output(pipeline);
    const sgm_array input = sgm_planar(x, SGM_F32, CHANNELS, 1);
    const sgm_array output = sgm_planar(y, SGM_F32, sgm_signal_channels(result), 1);
    int64_t produced = 0;
    assert_ok(sgm_stream_push(stream, &input, &output, &produced));
    char got[256] = "";
    for (int64_t c = 0; c < output.size[0]; c++) {
        const sgm_channel *channel = sgm_signal_channel(result, c);
        snprintf(got + strlen(got), sizeof got - strlen(got), "%s%s=%.5g%s", c ? " " : "",
                 channel->name, y[c], channel->unit);
        assert_int_equal(channel->kind == SGM_CHANNEL_DIGITAL, strcmp(channel->name, "TRIG") == 0);
    }
    check(strcmp(got, wanted) == 0, "%s gives %s, not %s", text, got, wanted);
    sgm_stream_free(stream);
    sgm_pipeline_free(pipeline);
    sgm_signal_free(signal);
}

static void a_matrix_is_for_all_or_the_analog_or_the_main_channels(void **state)
{
    check_stage(*state, "matrix:1,1,1,0,1,1", "mix0=31 TRIG=64");
    check_stage(*state, "matrix:1,1,1,1,1,0,0,0,0,2,columns=5",
                "mix0=31uV mix1=32uV TRIG=64 ECG=500mV");
    check_stage(*state, "matrix:1,0,0,0,0,0,1,0,1,0,0,0,0,0,0,0,0,0,1,0,0,unit=sd",
                "mix0=17sd TRIG=64 ECG=500mV");
    check_stage(*state,
                "matrix:0,1,0,0,0,1,0,0,0,0,0,0,2,0,0,0,0,0,0,0,1,0,0,0,1,columns=5,unit=sd",
                "A=2sd TRIG=64 B-x=1sd C=8sd ECG=500mV D=0sd E=17sd");
}

static void a_chain_stays_on_its_shank_and_pairs_go_by_names(void **state)
{
    check_stage(*state, "bipolar", "A-C=-3uV B-x-D=-6uV C-E=-12uV TRIG=64 ECG=500mV");
    check_stage(*state, "bipolar:pairs=E-B-x+B-x-0+5-3 gain:2",
                "E-B-x=28uV B-x-A=2uV D-C=8uV TRIG=64 ECG=1000mV");
}

static void a_laplacian_weights_its_neighbours_by_nearness(void **state)
{
    check_stage(*state, "laplacian",
                "A=-5.4uV TRIG=64 B-x=-6uV C=-0.75uV ECG=500mV D=6uV E=13.286uV");
    check_stage(*state, "laplacian:neighbours=1",
                "A=-3uV TRIG=64 B-x=-6uV C=3uV ECG=500mV D=6uV E=12uV");
    check_stage(*state, "laplacian:neighbours=1,exclude=3",
                "A=-15uV TRIG=64 B-x=-6uV C=3uV ECG=500mV D=6uV E=15uV");
    /* Both of C's neighbours are now as near. */
    check_stage(*state, "positions:0,0,1,9,1,2 laplacian:neighbours=1",
                "A=-3uV TRIG=64 B-x=-6uV C=-4.5uV ECG=500mV D=6uV E=12uV");
}

static void bad_stages_are_refused(void **state)
{
    static const char *const cases[][2] = {
        {"matrix:1,2,3,4", "4 numbers do not make rows"},
        {"matrix:1,2,3,4,columns=2", "2 columns, and 6 channels"},
        {"matrix:1,1,1,1,1,1,1", "(TRIG), which is digital"},
        {"matrix:0,1,0,0,0,0,0", "no channel to mix"},
        {"matrix:1e39,1,1,1,1,1", "finite in float32"},
        {"bipolar:pairs=A-F", "'A-F' is not two channels"},
        {"bipolar:pairs=A-C+", "'' is not two channels"},
        {"bipolar:pairs=0-7", "from 0 to 6"},
        {"bipolar:pairs=A-TRIG", "has a digital channel"},
        {"bipolar:pairs=A-ECG", "has two units"},
        {"bipolar:pairs=A-0", "one channel twice"},
        {"bipolar:pairs=A-C bipolar", "a chain needs two"},
        {"laplacian:method=spline", "lie in a plane"},
        {"laplacian:method=spline,radius=0", "radius 0"},
        {"laplacian:exclude=2", "(D) has no neighbour"},
        {"positions:0,0,0,0,1,2 laplacian", "A and C have the same position"},
        {"positions:1,2,3,4,5,6,7", "each of the 6 channels"},
        {"matrix:1,0,0,0,0,0,0,1,0,0,0,0 laplacian", "(mix0) has none; put positions"},
    };
    sgm_signal *signal = small_probe();
    sgm_pipeline *pipeline = NULL;
    for (int i = 0; i < SGM_COUNT_OF(cases); i++)
        assert_refused(sgm_pipeline_create(*state, signal, cases[i][0], NULL, &pipeline),
                       SGM_ERROR_ARGUMENT, cases[i][1]);
    sgm_signal_free(signal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_is_for_all_or_the_analog_or_the_main_channels),
        cmocka_unit_test(a_chain_stays_on_its_shank_and_pairs_go_by_names),
        cmocka_unit_test(a_laplacian_weights_its_neighbours_by_nearness),
        cmocka_unit_test(bad_stages_are_refused),
    };
    return run_on_devices(tests, SGM_COUNT_OF(tests));
}
