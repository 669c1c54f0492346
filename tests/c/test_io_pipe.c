/* Recordings and writers on descriptors, as a program that embeds the library uses them. */
#include "io_files.h"

#include "base/sizes.h"
#include "sigmill/job.h"

typedef struct line {
    int ends[2];
    sgm_recording *recording;
} line;

/* Two channels of int24, which take three bytes each. */
static line open_line(void)
{
    line made = {0};
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.raw_type = SGM_I24;
    options.raw_channels = 2;
    assert_int_equal(pipe(made.ends), 0);
    assert_ok(sgm_recording_open_pipe(made.ends[0], "the line", &options, &made.recording));
    assert_int_equal(close(made.ends[0]), 0);
    return made;
}

static void send(const line *to, const char *bytes, size_t size)
{
    assert_int_equal(write(to->ends[1], bytes, size), size);
}

static void an_instant_may_come_in_pieces(void **state)
{
    (void)state;
    const line own = open_line();
    assert_ok(sgm_recording_select(own.recording, (int64_t[]){1}, 1));
    int32_t values[4] = {0};
    const sgm_array block = sgm_planar(values, SGM_I24, 1, 4);
    int64_t count = -1;
    bool ended = true;
    send(&own, "\1\0\0\2", 4);
    assert_ok(sgm_recording_receive(own.recording, &block, &count, &ended));
    assert_true(count == 0 && !ended);
    send(&own, "\0\0\3\0\0\xfe\xff\xff\5", 9);
    assert_int_equal(close(own.ends[1]), 0);
    while (count == 0)
        assert_ok(sgm_recording_receive(own.recording, &block, &count, &ended));
    assert_true(count == 2 && values[0] == 2 && values[1] == -2);
    assert_ok(sgm_recording_receive(own.recording, &block, &count, &ended));
    assert_true(count == 0 && ended);
    assert_non_null(strstr(sgm_recording_warning(own.recording, 0), "1 spare byte is left out"));
    assert_null(sgm_recording_warning(own.recording, 1));
    sgm_recording_close(own.recording);
}

static void random_access_needs_a_spool(void **state)
{
    (void)state;
    const line own = open_line();
    send(&own, "\1\0\0\2\0\0\3\0\0\4\0\0", 12);
    assert_int_equal(close(own.ends[1]), 0);
    int32_t values[2] = {0};
    const sgm_array block = sgm_planar(values, SGM_I24, 2, 1);
    assert_refused(sgm_recording_read(own.recording, 1, &block), SGM_ERROR_ARGUMENT, "spool it");

    sgm_device *device = NULL;
    sgm_pipeline *pipeline = NULL;
    float columns[4];
    const sgm_array envelope = sgm_dense(columns, SGM_F32, 3, (int64_t[]){2, 1, 2});
    assert_ok(sgm_device_open("cpu", &device));
    assert_ok(
        sgm_pipeline_create(device, sgm_recording_signal(own.recording), "", NULL, &pipeline));
    assert_refused(sgm_job_envelope(own.recording, pipeline, NULL, &envelope), SGM_ERROR_ARGUMENT,
                   "spool");
    sgm_pipeline_free(pipeline);
    sgm_device_close(device);

    assert_ok(sgm_recording_spool(own.recording));
    assert_int_equal(sgm_signal_length(sgm_recording_signal(own.recording)), 2);
    assert_ok(sgm_recording_read(own.recording, 1, &block));
    assert_true(values[0] == 3 && values[1] == 4);
    assert_refused(sgm_recording_receive(own.recording, &block, &(int64_t){0}, &(bool){false}),
                   SGM_ERROR_ARGUMENT, "was spooled");
    sgm_recording_close(own.recording);
}

static void every_format_takes_an_unknown_length(void **state)
{
    (void)state;
    static const char *const names[] = {"a.npy", "a.wav", "a.flac", "a.dat"};
    const sgm_array noise = make_noise(SGM_I16, 3, 1001);
    const sgm_array back = make_noise(SGM_I16, 3, 1001);
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(SGM_I16, 3, SGM_UNKNOWN_LENGTH, 8000, &signal));
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.type = SGM_I16;
    for (int i = 0; i < SGM_COUNT_OF(names); i++) {
        sgm_writer *writer = NULL;
        assert_ok(sgm_writer_open(names[i], signal, SGM_UNKNOWN_LENGTH, &options, &writer));
        assert_ok(sgm_writer_write(writer, &noise));
        assert_ok(sgm_writer_finish(writer));
        assert_int_equal(sgm_signal_length(sgm_writer_signal(writer)), 1001);
        sgm_writer_close(writer);
        sgm_recording *recording = open_file(names[i], SGM_I16, 3);
        memset(back.data, 0, sizeof(int16_t[3][1001]));
        assert_ok(sgm_recording_read(recording, 0, &back));
        assert_memory_equal(back.data, noise.data, sizeof(int16_t[3][1001]));
        assert_null(sgm_recording_warning(recording, 0));
        sgm_recording_close(recording);
    }
    sgm_signal_free(signal);
    free(noise.data);
    free(back.data);
}

static void bad_descriptors_and_formats_are_refused(void **state)
{
    (void)state;
    sgm_recording *recording = NULL;
    sgm_signal *signal = NULL;
    sgm_writer *writer = NULL;
    assert_refused(sgm_recording_open_pipe(-1, "in", NULL, &recording), SGM_ERROR_FILE, "in: ");
    assert_ok(sgm_signal_create(SGM_I16, 1, 0, 8000, &signal));
    assert_refused(sgm_writer_open_pipe(-1, "out", "raw", signal, 0, NULL, &writer), SGM_ERROR_FILE,
                   "out: ");
    assert_refused(sgm_writer_open_pipe(-1, "out", "flac", signal, 0, NULL, &writer),
                   SGM_ERROR_SYNTAX, "raw, wav or csv");
    sgm_signal_free(signal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(an_instant_may_come_in_pieces),
        file_test(random_access_needs_a_spool),
        file_test(every_format_takes_an_unknown_length),
        file_test(bad_descriptors_and_formats_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
