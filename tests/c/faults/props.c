#include "faults/props.h"

#include "base/view.h"
#include "faults/sweep.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Arrays come from here, so that they neither fail nor count. */
static _Alignas(64) char arena[64 * SGM_MIB];
static int64_t arena_used;

static char folder[PATH_MAX], usual_cache[PATH_MAX];

static int64_t bytes_of(const sgm_array *array)
{
    return sgm_array_extent(array).end * (int64_t)sgm_type_size(array->type);
}

sgm_array with_zeros(sgm_array shape)
{
    shape.data = arena + arena_used;
    arena_used += sgm_round_up(bytes_of(&shape), 64);
    assert_true(arena_used <= (int64_t)sizeof arena);
    memset(shape.data, 0, (size_t)bytes_of(&shape));
    return shape;
}

sgm_array with_noise(sgm_array shape)
{
    const sgm_array array = with_zeros(shape);
    const sgm_type part = sgm_type_is_integer(array.type) ? SGM_U8 : sgm_real_type(array.type);
    const int64_t count = bytes_of(&array) / (int64_t)sgm_type_size(part);
    uint32_t state = (uint32_t)arena_used;
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        if (part == SGM_F32)
            ((float *)array.data)[i] = (float)(int32_t)state * 0x1p-29F;
        else if (part == SGM_F64)
            ((double *)array.data)[i] = (int32_t)state * 0x1p-29;
        else
            ((uint8_t *)array.data)[i] = (uint8_t)(state >> 24);
    }
    return array;
}

void release_arrays(void)
{
    arena_used = 0;
}

void witness_array(const sgm_array *array)
{
    witness(array->data, (size_t)bytes_of(array));
}

void enter_scratch_folder(void)
{
    const char *base = getenv("TMPDIR");
    const char *usual = getenv("XDG_CACHE_HOME");
    snprintf(usual_cache, sizeof usual_cache, "%s", usual ? usual : "");
    snprintf(folder, sizeof folder, "%s/sigmill-test-XXXXXX", base ? base : "/tmp");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    char cache[PATH_MAX + 8];
    snprintf(cache, sizeof cache, "%s/cache", folder);
    setenv("XDG_CACHE_HOME", cache, true);
}

void leave_scratch_folder(void)
{
    setenv("XDG_CACHE_HOME", usual_cache, true);
    assert_int_equal(chdir("/"), 0);
    remove_all(folder);
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_all(const char *path)
{
    nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void describe_probe(sgm_type type, int64_t channels, int64_t length, sgm_signal **signal)
{
    STEP(sgm_signal_create(type, channels, length, 1000, signal));
    for (int64_t c = 0; c < channels; c++) {
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.unit = "uV";
        channel.has_position = true;
        channel.position[0] = (double)(c % 2) * 16;
        channel.position[1] = (double)c * 10;
        channel.position[2] = (double)(c * c % 5);
        channel.skew = (double)(c % 4) / 4;
        channel.shank = c % 2;
        channel.kind = c == channels - 1 ? SGM_CHANNEL_DIGITAL : SGM_CHANNEL_SIGNAL;
        STEP(sgm_signal_set_channel(*signal, c, &channel));
    }
}
