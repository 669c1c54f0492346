/* What is written comes back, whatever the blocks' sizes and strides. That other programs agree on
 * the files is tested in tests/python/test_recordings.py. */
#include "io_files.h"
#include "support/harness.h"

#include "base/sizes.h"

typedef struct file_case {
    const char *path;
    sgm_type type;
    int64_t channels, length;
} file_case;

/* The long ones pass the size of the reader's and the writer's buffers. */
static const file_case cases[] = {
    {"a.npy", SGM_F32, 37, 70001}, {"a.npy", SGM_C128, 3, 1001},  {"a.npy", SGM_I8, 1, 5},
    {"a.npy", SGM_I16, 65536, 3},  {"a.npy", SGM_F64, 4, 0},      {"a.dat", SGM_I16, 385, 3001},
    {"a.dat", SGM_I24, 3, 100001}, {"a.dat", SGM_C128, 65536, 2}, {"a.dat", SGM_U64, 2, 0},
    {"a.wav", SGM_I16, 1024, 601}, {"a.wav", SGM_I24, 3, 20001},  {"a.wav", SGM_U8, 5, 20001},
    {"a.WAV", SGM_F32, 2, 1001},   {"a.wav", SGM_F32, 2, 0},      {"a.flac", SGM_I24, 8, 20001},
    {"a.flac", SGM_I8, 1, 1},      {"a.flac", SGM_I16, 2, 0},     {"a.aiff", SGM_F64, 3, 1001},
    {"a.aiff", SGM_F32, 3, 0},     {"a.w64", SGM_I32, 3, 1001},   {"a.w64", SGM_I16, 1, 0},
    {"a.caf", SGM_I16, 3, 1001},   {"a.caf", SGM_I24, 1, 0},      {"a.ogg", SGM_F32, 2, 0},
};

static const int64_t block_sizes[] = {1, 0, 7, 300, 9001, 2, 100000};

enum arrangement {
    PLANAR,
    INTERLEAVED,
    REVERSED_WITH_GAPS,
    ARRANGEMENTS,
};

#define GUARD 0xa5

static size_t room_for(const sgm_array *array)
{
    return (size_t)(2 * array->size[0] * array->size[1] + 1) * sgm_type_size(array->type);
}

/* An array full of guard bytes, with spare room after it or between its elements. */
static sgm_array arrange(sgm_type type, int64_t channels, int64_t length, int arrangement)
{
    sgm_array array = arrangement == INTERLEAVED ? sgm_interleaved(NULL, type, channels, length)
                                                 : sgm_planar(NULL, type, channels, length);
    if (arrangement == REVERSED_WITH_GAPS) {
        array.stride[0] *= -2;
        array.stride[1] *= -2;
        array.offset = 2 * channels * length;
    }
    array.data = test_malloc(room_for(&array));
    memset(array.data, GUARD, room_for(&array));
    return array;
}

static char *element(const sgm_array *array, int64_t channel, int64_t sample)
{
    const int64_t index = array->offset + channel * array->stride[0] + sample * array->stride[1];
    return (char *)array->data + index * (int64_t)sgm_type_size(array->type);
}

/* The listed channels of `planar`, or all if `channels` is NULL. */
static sgm_array rearrange(const sgm_array *planar, const int64_t *channels, int64_t count,
                           int arrangement)
{
    const sgm_array array = arrange(planar->type, count, planar->size[1], arrangement);
    const size_t size = sgm_type_size(array.type);
    for (int64_t row = 0; row < count; row++)
        for (int64_t t = 0; t < array.size[1]; t++)
            memcpy(element(&array, row, t), element(planar, channels ? channels[row] : row, t),
                   size);
    return array;
}

static sgm_array block_at(const sgm_array *array, int64_t first, int index)
{
    const int64_t size = block_sizes[index % SGM_COUNT_OF(block_sizes)];
    return sgm_slice(*array, 1, first, sgm_min(size, array->size[1] - first));
}

static void write_in_blocks(const char *path, const sgm_array *planar, int arrangement)
{
    const sgm_array array = rearrange(planar, NULL, planar->size[0], arrangement);
    sgm_writer *writer = NULL;
    assert_ok(start_file(path, &array, &writer));
    for (int64_t first = 0, index = 0; first < array.size[1]; index++) {
        const sgm_array block = block_at(&array, first, (int)index);
        assert_ok(sgm_writer_write(writer, &block));
        first += block.size[1];
    }
    assert_ok(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    test_free(array.data);
}

static void assert_reads(sgm_recording *recording, const sgm_array *planar, const int64_t *channels,
                         int64_t count, int arrangement)
{
    assert_ok(sgm_recording_select(recording, channels, count));
    assert_int_equal(sgm_signal_length(sgm_recording_signal(recording)), planar->size[1]);
    const sgm_array wanted = rearrange(planar, channels, count, arrangement);
    const sgm_array got = arrange(planar->type, count, planar->size[1], arrangement);
    for (int64_t first = 0, index = 0; first < got.size[1]; index++) {
        const sgm_array block = block_at(&got, first, (int)index + 3);
        assert_ok(sgm_recording_read(recording, first, &block));
        first += block.size[1];
    }
    assert_int_equal(memcmp(got.data, wanted.data, room_for(&got)), 0);
    test_free(wanted.data);
    test_free(got.data);
}

static void blocks_of_any_size_and_strides_come_back(void **state)
{
    (void)state;
    for (int i = 0; i < SGM_COUNT_OF(cases); i++) {
        const file_case *c = &cases[i];
        const sgm_array noise = make_noise(c->type, c->channels, c->length);
        const int64_t last = c->channels - 1;
        const int64_t some[] = {last, 0, sgm_min(1, last), sgm_min(2, last), 0};
        for (int arrangement = 0; arrangement < ARRANGEMENTS; arrangement++) {
            write_in_blocks(c->path, &noise, arrangement);
            sgm_recording *recording = open_file(c->path, c->type, c->channels);
            assert_null(sgm_recording_warning(recording, 0));
            assert_reads(recording, &noise, some, SGM_COUNT_OF(some), arrangement);
            assert_reads(recording, &noise, NULL, c->channels, (arrangement + 1) % ARRANGEMENTS);
            sgm_recording_close(recording);
        }
        free(noise.data);
    }
}

static void all_channels_in_another_order_are_reordered(void **state)
{
    (void)state;
    const sgm_array noise = make_noise(SGM_I16, 3, 100);
    put_noise("a.dat", SGM_I16, 3, 100);
    sgm_recording *recording = open_file("a.dat", SGM_I16, 3);
    assert_reads(recording, &noise, (const int64_t[]){0, 2, 1}, 3, INTERLEAVED);
    assert_string_equal(sgm_signal_channel(sgm_recording_signal(recording), 1)->name, "ch2");
    assert_refused(sgm_recording_select(recording, (const int64_t[]){3}, 1), SGM_ERROR_ARGUMENT,
                   "a.dat: there is no channel 3");
    assert_int_equal(sgm_signal_channels(sgm_recording_signal(recording)), 3);
    sgm_recording_close(recording);
    free(noise.data);
}

static void a_cut_npy_gives_its_whole_channels(void **state)
{
    (void)state;
    const sgm_array noise = make_noise(SGM_I16, 4, 100);
    put_noise("a.npy", SGM_I16, 4, 100);
    const int64_t header = facts_of("a.npy").st_size - 800;
    /* Bytes left, and the channels and samples that they give. */
    const int64_t cuts[][3] = {{799, 3, 100}, {400, 2, 100}, {61, 1, 30}, {0, 1, 0}};
    for (int i = 0; i < SGM_COUNT_OF(cuts); i++) {
        assert_int_equal(truncate("a.npy", header + cuts[i][0]), 0);
        sgm_recording *recording = open_file("a.npy", SGM_I16, 4);
        assert_non_null(strstr(sgm_recording_warning(recording, 0), "a.npy: is truncated"));
        const sgm_array left = sgm_slice(noise, 1, 0, cuts[i][2]);
        assert_reads(recording, &left, NULL, cuts[i][1], PLANAR);
        sgm_recording_close(recording);
    }
    free(noise.data);
}

static void positions_pass_32_bits(void **state)
{
    (void)state;
    const int64_t far = 5 * SGM_GIB;
    FILE *file = fopen("a.dat", "wb");
    assert_int_equal(fseeko(file, 2 * far, SEEK_SET), 0); /* the hole takes no space */
    assert_int_equal(fwrite("abcd", 1, 4, file), 4);
    assert_int_equal(fclose(file), 0);
    sgm_recording *recording = open_file("a.dat", SGM_U8, 2);
    char got[4];
    const sgm_array block = sgm_planar(got, SGM_U8, 2, 2);
    assert_ok(sgm_recording_read(recording, far, &block));
    assert_memory_equal(got, "acbd", 4);
    sgm_recording_close(recording);
}

/* It writes and reads 4 GiB, so it runs only in a full run. */
static void a_wav_past_4_gib_is_rf64(void **state)
{
    (void)state;
    if (!is_full_run())
        skip();
    const int64_t step = 1 << 20;
    const int64_t blocks = 1025;
    const sgm_array noise = make_noise(SGM_I16, 2, step);
    const sgm_array block = sgm_interleaved(noise.data, SGM_I16, 2, step);
    const sgm_array shape = sgm_planar(NULL, SGM_I16, 2, blocks * step);
    sgm_writer *writer = NULL;
    assert_ok(start_file("a.wav", &shape, &writer));
    for (int64_t i = 0; i < blocks; i++) {
        memcpy(noise.data, &i, sizeof i);
        assert_ok(sgm_writer_write(writer, &block));
    }
    assert_ok(sgm_writer_finish(writer));
    sgm_writer_close(writer);

    char magic[4];
    get_file("a.wav", magic, 4);
    assert_memory_equal(magic, "RF64", 4);
    sgm_recording *recording = open_file("a.wav", SGM_I16, 2);
    assert_null(sgm_recording_warning(recording, 0));
    assert_int_equal(sgm_signal_length(sgm_recording_signal(recording)), blocks * step);
    /* The last block alone, and then over 2^31 values in one call. */
    const size_t block_bytes = (size_t)step * 4;
    char *got = malloc((size_t)blocks * block_bytes);
    assert_non_null(got);
    for (int64_t count = 1; count <= blocks; count += blocks - 1) {
        const sgm_array tail = sgm_interleaved(got, SGM_I16, 2, count * step);
        assert_ok(sgm_recording_read(recording, (blocks - count) * step, &tail));
        assert_int_equal(memcmp(got + (size_t)(count - 1) * block_bytes, noise.data, block_bytes),
                         0);
    }
    sgm_recording_close(recording);
    free(got);
    free(noise.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(blocks_of_any_size_and_strides_come_back),
        file_test(all_channels_in_another_order_are_reordered),
        file_test(a_cut_npy_gives_its_whole_channels),
        file_test(positions_pass_32_bits),
        file_test(a_wav_past_4_gib_is_rf64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
