/* Files for the tests of recordings. Each test runs in an empty folder of its own. Everything is
 * inline, as the minimal build compiles the support folder and has no recordings. */
#ifndef TESTS_IO_FILES_H
#define TESTS_IO_FILES_H

#include "support/unit.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define file_test(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

/* Counts the entries of the current folder, hidden ones too, and removes them if asked. */
static inline int visit_files(bool removing)
{
    DIR *folder = opendir(".");
    int count = 0;
    assert_non_null(folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removing)
            assert_int_equal(remove(entry->d_name), 0);
    }
    if (folder)
        closedir(folder);
    return count;
}

static inline int enter_folder(void **state)
{
    const char *base = getenv("TMPDIR");
    if (asprintf((char **)state, "%s/sigmill-test-XXXXXX", base ? base : "/tmp") < 0)
        return -1;
    return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int leave_folder(void **state)
{
    if (chdir(*state) != 0)
        return -1;
    visit_files(true);
    const int result = chdir("/") | rmdir(*state);
    free(*state);
    return result;
}

static inline void put_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static inline size_t get_file(const char *path, void *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, room, file);
    assert_int_equal(fclose(file), 0);
    return size;
}

static inline struct stat facts_of(const char *path)
{
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts;
}

/* The high half of a linear congruential generator. */
static inline uint32_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

/* A planar array of noise over the type's range; the caller frees its data. */
static inline sgm_array make_noise(sgm_type type, int64_t channels, int64_t length)
{
    const size_t words = (size_t)(channels * length) * sgm_type_size(type) / 4 + 1;
    int32_t *data = malloc(words * 4);
    uint64_t seed = 1;
    if (!data)
        abort();
    for (size_t i = 0; i < words; i++) {
        data[i] = (int32_t)next_random(&seed);
        if (type == SGM_I24)
            data[i] >>= 8;
        else if (!sgm_type_is_integer(type))
            data[i] &= ~(1 << 30); /* keeps floats finite */
    }
    return (sgm_array){type, 2, {channels, length}, {length, 1}, .data = data};
}

/* Starts a file at 8 kHz that stores the type of `shape`. */
static inline sgm_status start_file(const char *path, const sgm_array *shape, sgm_writer **writer)
{
    sgm_signal *signal = NULL;
    assert_ok(sgm_signal_create(shape->type, shape->size[0], shape->size[1], 8000, &signal));
    sgm_writer_options options = SGM_WRITER_DEFAULTS;
    options.type = shape->type;
    options.overwrite = true;
    const sgm_status status = sgm_writer_open(path, signal, shape->size[1], &options, writer);
    sgm_signal_free(signal);
    return status;
}

static inline void put_noise(const char *path, sgm_type type, int64_t channels, int64_t length)
{
    const sgm_array noise = make_noise(type, channels, length);
    sgm_writer *writer = NULL;
    assert_ok(start_file(path, &noise, &writer));
    assert_ok(sgm_writer_write(writer, &noise));
    assert_ok(sgm_writer_finish(writer));
    sgm_writer_close(writer);
    free(noise.data);
}

/* Options that open `path` as it was written. */
static inline sgm_recording_options options_for(const char *path, sgm_type type, int64_t channels)
{
    sgm_recording_options options = SGM_RECORDING_DEFAULTS;
    if (strstr(path, ".npy"))
        options.time_axis = 1;
    if (strstr(path, ".dat")) {
        options.raw_type = type;
        options.raw_channels = channels;
    }
    return options;
}

static inline sgm_recording *open_file(const char *path, sgm_type type, int64_t channels)
{
    const sgm_recording_options options = options_for(path, type, channels);
    sgm_recording *recording = NULL;
    assert_ok(sgm_recording_open(path, &options, &recording));
    return recording;
}

#endif
