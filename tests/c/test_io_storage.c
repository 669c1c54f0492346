/* The type and scale that an output gets, and what a format cannot hold. */
#include "io_files.h"

#include "base/sizes.h"

#include <math.h>

typedef struct conversion {
    const char *from;
    sgm_type from_type;
    const char *to;
    sgm_type asked;
    double scale;
    sgm_type type; /* what is expected, from here on */
    double gain, offset;
} conversion;

static const conversion conversions[] = {
    {"a.wav", SGM_I16, "b.wav", SGM_NO_TYPE, 0, SGM_I16, 0x1p-15, 0},
    {"a.wav", SGM_I16, "b.dat", SGM_NO_TYPE, 0, SGM_I16, 0x1p-15, 0},
    {"a.wav", SGM_I16, "b.npy", SGM_NO_TYPE, 0, SGM_F32, 1, 0},
    {"a.wav", SGM_I16, "b.npy", SGM_I16, 0, SGM_I16, 0x1p-15, 0},
    {"a.wav", SGM_I16, "b.wav", SGM_I24, 0, SGM_I24, 0x1p-23, 0},
    {"a.wav", SGM_I16, "b.ogg", SGM_NO_TYPE, 0, SGM_F32, 1, 0},
    {"a.wav", SGM_U8, "b.wav", SGM_NO_TYPE, 0, SGM_U8, 0x1p-7, -1},
    {"a.wav", SGM_U8, "b.flac", SGM_NO_TYPE, 0, SGM_I16, 0x1p-15, 0},
    {"a.wav", SGM_I32, "b.flac", SGM_NO_TYPE, 0, SGM_I24, 0x1p-23, 0},
    {"a.wav", SGM_I32, "b.npy", SGM_NO_TYPE, 0, SGM_F64, 1, 0},
    {"a.wav", SGM_F32, "b.dat", SGM_I16, 0, SGM_I16, 0x1p-15, 0},
    {"a.dat", SGM_I16, "b.wav", SGM_NO_TYPE, 0, SGM_I16, 1, 0},
    {"a.dat", SGM_I16, "b.wav", SGM_F32, 0, SGM_F32, 1, 0},
    {"a.dat", SGM_I16, "b.ogg", SGM_NO_TYPE, 0, SGM_F32, 32768, 0},
    {"a.dat", SGM_I16, "b.dat", SGM_NO_TYPE, 0.25, SGM_I16, 0.25, 0},
    {"a.dat", SGM_I16, "b.wav", SGM_U8, 2, SGM_U8, 2, -256},
    {"a.npy", SGM_U16, "b.wav", SGM_NO_TYPE, 0, SGM_I24, 1, 0},
    {"a.npy", SGM_I64, "b.wav", SGM_NO_TYPE, 0, SGM_I32, 1, 0},
    {"a.npy", SGM_F64, "b.wav", SGM_NO_TYPE, 0, SGM_F64, 1, 0},
    {"a.npy", SGM_F32, "b.wav", SGM_I16, 0, SGM_I16, 0x1p-15, 0},
    {"a.npy", SGM_F32, "b.flac", SGM_NO_TYPE, 0, SGM_I24, 0x1p-23, 0},
    {"a.npy", SGM_F32, "b.dat", SGM_I16, 0, SGM_I16, 1, 0},
    {"a.npy", SGM_C64, "b.dat", SGM_NO_TYPE, 0, SGM_C64, 1, 0},
};

/* What a pipeline makes of the source: physical values, in its unit unless another is given. */
static sgm_signal *computed_from(const sgm_recording *source, const char *unit)
{
    const sgm_signal *stored = sgm_recording_signal(source);
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(sgm_compute_type(sgm_signal_type(stored)), 1, 4, 8000, &signal));
    sgm_channel channel = SGM_CHANNEL_DEFAULTS;
    channel.unit = unit ? unit : sgm_signal_channel(stored, 0)->unit;
    assert_ok(sgm_signal_set_channel(signal, 0, &channel));
    return signal;
}

static void assert_converts(const conversion *c, const char *new_unit)
{
    put_noise(c->from, c->from_type, 1, 4);
    sgm_recording *source = open_file(c->from, c->from_type, 1);
    sgm_signal *signal = computed_from(source, new_unit);
    const sgm_writer_options options = {
        .size = sizeof options, .type = c->asked, .scale = c->scale, .source = source};
    sgm_writer *writer = NULL;
    assert_ok(sgm_writer_open(c->to, signal, 4, &options, &writer));
    const sgm_type type = sgm_signal_type(sgm_writer_signal(writer));
    const sgm_channel *channel = sgm_signal_channel(sgm_writer_signal(writer), 0);
    if (type != c->type || channel->gain != c->gain || channel->offset != c->offset)
        fail_msg("%s %s to %s gives %s * %g + %g", sgm_type_name(c->from_type), c->from, c->to,
                 sgm_type_name(type), channel->gain, channel->offset);
    sgm_writer_close(writer);
    sgm_signal_free(signal);
    sgm_recording_close(source);
}

static void outputs_keep_the_type_and_scale_of_their_source(void **state)
{
    (void)state;
    for (int i = 0; i < SGM_COUNT_OF(conversions); i++)
        assert_converts(&conversions[i], NULL);
}

static void a_new_unit_gets_floats(void **state)
{
    (void)state;
    assert_converts(&(conversion){"a.wav", SGM_I16, "b.dat", SGM_NO_TYPE, 0, SGM_F32, 1, 0}, "rad");
}

static void a_scale_leaves_digital_channels_alone(void **state)
{
    (void)state;
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_I16, 2, 4, 0, &signal));
    sgm_channel sync = SGM_CHANNEL_DEFAULTS;
    sync.kind = SGM_CHANNEL_DIGITAL;
    assert_ok(sgm_signal_set_channel(signal, 1, &sync));
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.scale = 0.5;
    sgm_writer *writer = NULL;
    assert_ok(sgm_writer_open("a.dat", signal, 4, &options, &writer));
    assert_true(sgm_signal_channel(sgm_writer_signal(writer), 0)->gain == 0.5);
    assert_true(sgm_signal_channel(sgm_writer_signal(writer), 1)->gain == 1);
    sgm_writer_close(writer);
    sgm_signal_free(signal);
}

typedef struct refusal {
    const char *path;
    sgm_type type, asked;
    int64_t channels, length;
    double rate, scale;
    sgm_status status;
    const char *words;
} refusal;

static const refusal refusals[] = {
    {"a.doc", SGM_F32, SGM_NO_TYPE, 1, 4, 8000, 0, SGM_ERROR_UNSUPPORTED, " .npy .wav"},
    {"a.wav", SGM_F32, SGM_NO_TYPE, 1, 4, 0, 0, SGM_ERROR_UNSUPPORTED, "give one with --rate"},
    {"a.wav", SGM_F32, SGM_NO_TYPE, 1, 4, 30000.06, 0, SGM_ERROR_UNSUPPORTED, "not 30000.06"},
    {"a.wav", SGM_F32, SGM_NO_TYPE, 1, 4, 5e9, 0, SGM_ERROR_LIMIT, "rates up to"},
    {"a.wav", SGM_F32, SGM_NO_TYPE, 1025, 4, 8000, 0, SGM_ERROR_LIMIT, "1024 channels"},
    {"a.wav", SGM_C64, SGM_NO_TYPE, 1, 4, 8000, 0, SGM_ERROR_UNSUPPORTED, "complex signal"},
    {"a.flac", SGM_F32, SGM_NO_TYPE, 9, 4, 8000, 0, SGM_ERROR_LIMIT, "8 channels, not 9"},
    {"a.flac", SGM_F32, SGM_NO_TYPE, 1, 4, 97656, 0, SGM_ERROR_UNSUPPORTED, "multiples of 10"},
    {"a.flac", SGM_F32, SGM_F32, 1, 4, 8000, 0, SGM_ERROR_UNSUPPORTED, "from int8, int16, int24"},
    {"a.aiff", SGM_F32, SGM_NO_TYPE, 1, SGM_GIB, 8000, 0, SGM_ERROR_LIMIT, "up to 4 GiB"},
    {"a.npy", SGM_F32, SGM_I24, 1, 4, 0, 0, SGM_ERROR_UNSUPPORTED, "cannot hold int24"},
    {"a.npy", SGM_C64, SGM_F32, 1, 4, 0, 0, SGM_ERROR_ARGUMENT, "choose a complex --dtype"},
    {"a.npy", SGM_F32, SGM_NO_TYPE, 1, 4, 0, NAN, SGM_ERROR_ARGUMENT, "--scale is nan"},
    {"a.npy", SGM_F32, SGM_NO_TYPE, 1, -2, 0, 0, SGM_ERROR_ARGUMENT, "or unknown"},
    {"a.npy", SGM_F32, SGM_NO_TYPE, 99, INT64_MAX / 99, 0, 0, SGM_ERROR_LIMIT, "the length is"},
};

static void what_a_format_cannot_hold_is_refused(void **state)
{
    (void)state;
    for (int i = 0; i < SGM_COUNT_OF(refusals); i++) {
        const refusal *r = &refusals[i];
        sgm_signal *signal = NULL;
        assert_ok(sgm_signal_create(r->type, r->channels, 0, r->rate, &signal));
        const sgm_writer_options options = {
            .size = sizeof options, .type = r->asked, .scale = r->scale};
        sgm_writer *writer = NULL;
        assert_refused(sgm_writer_open(r->path, signal, r->length, &options, &writer), r->status,
                       r->words);
        assert_null(writer);
        sgm_signal_free(signal);
    }
    assert_int_equal(visit_files(false), 0);
}

typedef struct limit {
    const char *path;
    int channels;
    double rate;
} limit;

static void files_at_their_limits_read_back(void **state)
{
    (void)state;
    static const limit limits[] = {
        {"a.wav", 1, 2147483647}, {"a.w64", 1, 2147483647}, {"a.caf", 1, 2147483647},
        {"a.aiff", 1024, 1e9},    {"a.flac", 8, 655350},    {"a.flac", 1, 1},
        {"a.ogg", 255, 200000},   {"a.ogg", 1, 1},          {"a.ogg", 2, 360},
        {"a.aiff", 1, 1},
    };
    static const float silence[1024 * 10];
    for (int i = 0; i < SGM_COUNT_OF(limits); i++) {
        sgm_signal *signal = NULL;
        sgm_writer *writer = NULL;
        assert_ok(sgm_signal_create(SGM_I16, limits[i].channels, 10, limits[i].rate, &signal));
        assert_ok(sgm_writer_open(limits[i].path, signal, 10, NULL, &writer));
        const sgm_type type = sgm_signal_type(sgm_writer_signal(writer));
        const sgm_array block = sgm_planar(silence, type, limits[i].channels, 10);
        assert_ok(sgm_writer_write(writer, &block));
        assert_ok(sgm_writer_finish(writer));
        sgm_recording *recording = open_file(limits[i].path, type, limits[i].channels);
        assert_true(sgm_signal_rate(sgm_recording_signal(recording)) == limits[i].rate);
        assert_int_equal(sgm_signal_length(sgm_recording_signal(recording)), 10);
        sgm_recording_close(recording);
        sgm_writer_close(writer);
        sgm_signal_free(signal);
        visit_files(true);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(outputs_keep_the_type_and_scale_of_their_source),
        file_test(a_new_unit_gets_floats),
        file_test(a_scale_leaves_digital_channels_alone),
        file_test(what_a_format_cannot_hold_is_refused),
        file_test(files_at_their_limits_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
