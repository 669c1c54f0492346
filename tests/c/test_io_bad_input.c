/* Files and options that are wrong give one clear line, and never a crash. */
#include "io_files.h"

#include "base/sizes.h"

static sgm_status try_open(const char *path, const sgm_recording_options *options)
{
    sgm_recording *recording = NULL;
    const sgm_status status = sgm_recording_open(path, options, &recording);
    assert_true((status == SGM_OK) == (recording != NULL));
    sgm_recording_close(recording);
    return status;
}

static void assert_warns(const char *path, const sgm_recording_options *options, const char *words)
{
    sgm_recording *recording = NULL;
    assert_ok(sgm_recording_open(path, options, &recording));
    assert_non_null(sgm_recording_warning(recording, 0));
    assert_non_null(strstr(sgm_recording_warning(recording, 0), words));
    assert_null(sgm_recording_warning(recording, 1));
    sgm_recording_close(recording);
}

static void what_is_no_recording_is_refused(void **state)
{
    (void)state;
    assert_refused(try_open("none.wav", NULL), SGM_ERROR_FILE, "none.wav: cannot open it");
    assert_refused(try_open(".", NULL), SGM_ERROR_FILE, "is a directory");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_refused(try_open("pipe", NULL), SGM_ERROR_FILE, "is a pipe");
    put_file("a.wav", "", 0);
    assert_refused(try_open("a.wav", NULL), SGM_ERROR_FORMAT, "a.wav: is empty");
    /* Small negative samples look like the start of an MPEG frame. */
    put_file("a.dat", (const int16_t[64]){-1025, -1, -1}, 128);
    assert_refused(try_open("a.dat", NULL), SGM_ERROR_FORMAT, "--raw TYPE --channel-count N");
}

static void a_wrong_raw_description_is_refused(void **state)
{
    (void)state;
    put_noise("a.dat", SGM_I16, 385, 10);
    sgm_recording_options options = options_for("a.dat", SGM_I16, 384);
    assert_refused(try_open("a.dat", &options), SGM_ERROR_FORMAT, "leave 20 spare bytes");
    options.raw_offset = 20;
    assert_ok(try_open("a.dat", &options));
    options.raw_offset = 7701;
    assert_refused(try_open("a.dat", &options), SGM_ERROR_ARGUMENT, "--raw-offset is 7701");
    options = options_for("a.dat", SGM_I16, 0);
    assert_refused(try_open("a.dat", &options), SGM_ERROR_ARGUMENT, "add --channel-count");
    options = options_for("a.dat", SGM_I16, 65537);
    assert_refused(try_open("a.dat", &options), SGM_ERROR_LIMIT, "1 to 65536");
    options = options_for("a.dat", SGM_NO_TYPE, 385);
    assert_refused(try_open("a.dat", &options), SGM_ERROR_ARGUMENT, "add --raw TYPE");
}

static void no_option_is_ignored(void **state)
{
    (void)state;
    put_noise("a.wav", SGM_I16, 2, 10);
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.rate = 8000;
    assert_ok(try_open("a.wav", &options));
    options.rate = 44100;
    assert_refused(try_open("a.wav", &options), SGM_ERROR_ARGUMENT, "8000 Hz, not 44100");
    options.rate = -1;
    assert_refused(try_open("a.wav", &options), SGM_ERROR_ARGUMENT, "--rate is -1");
    options.rate = 0;
    options.stream = "lfp";
    assert_refused(try_open("a.wav", &options), SGM_ERROR_ARGUMENT, "none called 'lfp'");
    options.stream = "0";
    options.time_axis = 0;
    assert_refused(try_open("a.wav", &options), SGM_ERROR_ARGUMENT, "leave out --time-axis");
    options = options_for(".dat", SGM_I16, 2);
    assert_warns("a.wav", &options, "starts with a header");
}

static void put_npy(const char *dictionary, size_t data_size)
{
    char bytes[512] = "\x93NUMPY\x01";
    bytes[8] = (char)strlen(dictionary);
    snprintf(bytes + 10, sizeof bytes - 10, "%s", dictionary);
    put_file("a.npy", bytes, 10 + strlen(dictionary) + data_size);
}

static void npy_headers_are_checked(void **state)
{
    (void)state;
    put_npy("{\"shape\":(2L,3L),\n \"descr\":\"<i2\",\"fortran_order\":True}", 12);
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    options.rate = 360;
    sgm_recording *recording = NULL;
    const char *key = NULL;
    const char *value = NULL;
    assert_ok(sgm_recording_open("a.npy", &options, &recording));
    assert_true(sgm_signal_rate(sgm_recording_signal(recording)) == 360);
    assert_int_equal(sgm_recording_layout(recording), SGM_INTERLEAVED);
    assert_true(sgm_recording_detail(recording, 0, &key, &value));
    assert_string_equal(key, "time_axis");
    assert_string_equal(value, "1");
    sgm_recording_close(recording);

    put_npy("{'descr':'<i2','fortran_order':False,'shape':(3,)}", 9);
    assert_warns("a.npy", NULL, "3 bytes after the array");
    options.time_axis = 1;
    assert_refused(try_open("a.npy", &options), SGM_ERROR_ARGUMENT, "shape (3,)");
    put_npy("{'descr':'<f8','fortran_order':False,'shape':(999999999999999999,60000)}", 80);
    assert_warns("a.npy", NULL, "is truncated");
    put_npy("{'descr':'<f8','fortran_order':False,'shape':(99999999999,99999999999,9)}", 80);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_LIMIT, "1 to 65536 channels");
    put_npy("{'descr':'<f8','fortran_order':False,'shape':(99999999999999999999999,)}", 0);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_FORMAT, "damaged");
    put_npy("{'descr':'<f8','shape':(1,)}", 8);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_FORMAT, "damaged");
    put_file("a.npy", "\x93NUMPY\x04\x00\x00\x00\x00\x00", 12);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_UNSUPPORTED, "version 4");
    put_file("a.npy", "\x93NUMPY\x02\x00\x00\x00\x00\x02", 12);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_FORMAT, "ends inside its .npy header");
    assert_int_equal(truncate("a.npy", 64 * SGM_MIB), 0);
    assert_refused(try_open("a.npy", NULL), SGM_ERROR_LIMIT, "16 MiB");
}

static void a_wav_whose_header_was_never_updated_warns(void **state)
{
    (void)state;
    put_noise("a.wav", SGM_I16, 2, 0);
    assert_int_equal(truncate("a.wav", 100000), 0);
    assert_warns("a.wav", NULL, "covers only 44 of its 100000 bytes");
}

static void bad_blocks_are_refused(void **state)
{
    (void)state;
    int16_t data[20];
    put_noise("a.dat", SGM_I16, 2, 10);
    sgm_recording *recording = open_file("a.dat", SGM_I16, 2);
    sgm_array block = sgm_planar(data, SGM_I16, 2, 10);
    assert_refused(sgm_recording_read(recording, 1, &block), SGM_ERROR_ARGUMENT, "inside its 10");
    assert_refused(sgm_recording_read(recording, -1, &block), SGM_ERROR_ARGUMENT, "from -1");
    block = sgm_planar(data, SGM_F32, 2, 5);
    assert_refused(sgm_recording_read(recording, 0, &block), SGM_ERROR_ARGUMENT, "must be int16");
    sgm_recording_close(recording);
}

static const char *const paths[] = {"a.npy", "a.wav", "a.flac", "a.aiff",
                                    "a.w64", "a.caf", "a.dat"};

static void a_file_that_shrinks_is_an_error(void **state)
{
    (void)state;
    const sgm_array block = make_noise(SGM_I16, 2, 50000);
    const sgm_array start = sgm_slice(block, 1, 0, 10);
    for (int i = 0; i < SGM_COUNT_OF(paths); i++) {
        put_noise(paths[i], SGM_I16, 2, 50000);
        sgm_recording *recording = open_file(paths[i], SGM_I16, 2);
        assert_int_equal(truncate(paths[i], 150000), 0);
        assert_refused(sgm_recording_read(recording, 0, &block), SGM_ERROR_FILE, "shrank");
        assert_ok(sgm_recording_read(recording, 0, &start));
        assert_int_equal(truncate(paths[i], 0), 0);
        for (int attempt = 0; attempt < 2; attempt++)
            assert_refused(sgm_recording_read(recording, 0, &block), SGM_ERROR_FILE, "shrank");
        sgm_recording_close(recording);
    }
    free(block.data);
}

static void a_file_rewritten_with_more_channels_is_an_error(void **state)
{
    (void)state;
    const sgm_array block = make_noise(SGM_I16, 1, 100);
    char wider[1024];
    put_noise("a.wav", SGM_I16, 1, 100);
    put_noise("b.wav", SGM_I16, 4, 100);
    sgm_recording *recording = open_file("a.wav", SGM_I16, 1);
    assert_int_equal(truncate("a.wav", 0), 0);
    assert_refused(sgm_recording_read(recording, 0, &block), SGM_ERROR_FILE, "shrank");
    put_file("a.wav", wider, get_file("b.wav", wider, sizeof wider));
    assert_refused(sgm_recording_read(recording, 0, &block), SGM_ERROR_FILE, "changed while");
    sgm_recording_close(recording);
    free(block.data);
}

static sgm_status read_both_ends(sgm_recording *recording)
{
    const sgm_signal *signal = sgm_recording_signal(recording);
    const int64_t count = sgm_min(sgm_signal_length(signal), 50);
    const sgm_array block = make_noise(sgm_signal_type(signal), sgm_signal_channels(signal), count);
    sgm_status status = sgm_recording_read(recording, sgm_signal_length(signal) - count, &block);
    if (status == SGM_OK)
        status = sgm_recording_read(recording, 0, &block);
    free(block.data);
    return status;
}

static void damage(unsigned char *bytes, size_t *size, uint64_t *seed)
{
    static const char likely[] = "\0\1\x7f\x80\xff"
                                 "0189(),'<>";
    for (uint32_t edits = 1 + next_random(seed) % 3; edits > 0; edits--) {
        const uint32_t choice = next_random(seed);
        bytes[next_random(seed) % 128] =
            (unsigned char)(choice % 2 ? (int)(choice >> 8)
                                       : likely[(choice >> 8) % (sizeof likely - 1)]);
    }
    if (next_random(seed) % 4 == 0)
        *size = next_random(seed) % *size;
}

/* Sanitizers watch the rest. */
static void damaged_headers_are_read_or_refused_by_name(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < SGM_COUNT_OF(paths) - 1; i++) {
        unsigned char sound[8192];
        put_noise(paths[i], SGM_I16, 3, 200);
        const size_t sound_size = get_file(paths[i], sound, sizeof sound);
        int refused = 0;
        for (int round = 0; round < 400; round++) {
            unsigned char bytes[sizeof sound];
            size_t size = sound_size;
            memcpy(bytes, sound, size);
            damage(bytes, &size, &seed);
            put_file("damaged", bytes, size);
            sgm_recording *recording = NULL;
            if (sgm_recording_open("damaged", NULL, &recording) != SGM_OK ||
                read_both_ends(recording) != SGM_OK) {
                assert_memory_equal(sgm_last_error(), "damaged: ", 9);
                refused++;
            }
            sgm_recording_close(recording);
            assert_int_equal(remove("damaged"), 0);
        }
        assert_in_range(refused, 1, 399);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(what_is_no_recording_is_refused),
        file_test(a_wrong_raw_description_is_refused),
        file_test(no_option_is_ignored),
        file_test(npy_headers_are_checked),
        file_test(a_wav_whose_header_was_never_updated_warns),
        file_test(bad_blocks_are_refused),
        file_test(a_file_that_shrinks_is_an_error),
        file_test(a_file_rewritten_with_more_channels_is_an_error),
        file_test(damaged_headers_are_read_or_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
