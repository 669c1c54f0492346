#include "io/flat.h"

#include "base/memory.h"
#include "io/output.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written from memory as it is");

/* int24 values packed for each write: 48 KiB, which any thread's stack has room for. */
#define PACKED_AT_ONCE 16384

int sgm_packed_size(sgm_type type)
{
    return type == SGM_I24 ? 3 : (int)sgm_type_size(type);
}

uint64_t sgm_unpack_integer(const unsigned char *bytes, int size, bool big_endian)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

sgm_status sgm_flat_state(sgm_flat flat, void **state)
{
    *state = sgm_allocate(1, sizeof flat);
    if (!*state)
        return SGM_ERROR_MEMORY;
    memcpy(*state, &flat, sizeof flat);
    return SGM_OK;
}

/* Inlined for each size, which leaves one instruction a word. */
static inline __attribute__((always_inline)) void swap_words(unsigned char *bytes, int64_t total,
                                                             int size)
{
    for (int64_t at = 0; at < total; at += size) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, (size_t)size);
        word = __builtin_bswap64(word) >> (64 - 8 * size);
        memcpy(bytes + at, &word, (size_t)size);
    }
}

static void swap_bytes(unsigned char *bytes, int64_t total, int word_size)
{
    if (word_size == 2)
        swap_words(bytes, total, 2);
    else if (word_size == 4)
        swap_words(bytes, total, 4);
    else if (word_size == 8)
        swap_words(bytes, total, 8);
}

void sgm_widen_int24(const unsigned char *packed, int64_t count, int32_t *values)
{
    typedef uint64_t pairs __attribute__((vector_size(16)));
    typedef int32_t words __attribute__((vector_size(16)));
    /* Each half of a vector loads two values and two bytes of the next, and moves each value to the
     * top of a word. That needs no byte shuffle, which the baseline of x86-64 lacks. */
    int64_t i = 0;
    for (; i + 4 < count; i += 4) {
        uint64_t first = 0;
        uint64_t second = 0;
        memcpy(&first, packed + 3 * i, sizeof first);
        memcpy(&second, packed + 3 * i + 6, sizeof second);
        const pairs both = {first, second};
        const words four =
            (words)((both << 8 & 0xffffffff) | (both << 16 & 0xffffffff00000000)) >> 8;
        memcpy(values + i, &four, sizeof four);
    }
    for (; i < count; i++) {
        const unsigned char *bytes = packed + 3 * i;
        values[i] = bytes[0] + 256 * bytes[1] + 65536 * (int8_t)bytes[2];
    }
}

static void widen_float16(const unsigned char *packed, int64_t count, float *values)
{
    for (int64_t i = 0; i < count; i++) {
        const uint32_t half = packed[2 * i] | (uint32_t)packed[2 * i + 1] << 8;
        const uint32_t exponent = half >> 10 & 31;
        const uint32_t fraction = half & 1023;
        const uint32_t bits = (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13;
        float value = (float)fraction * 0x1p-24F;
        if (exponent > 0)
            memcpy(&value, &bits, sizeof value);
        values[i] = half >> 15 ? -value : value;
    }
}

/* Where a run lies among the file's samples. */
static sgm_range locate(const sgm_flat *flat, const sgm_signal *signal, sgm_layout layout,
                        sgm_sample_run run)
{
    const int64_t step = layout == SGM_PLANAR ? 1 : signal->channel_count;
    const int64_t begin = run.channel * flat->row_length + run.first * step;
    return (sgm_range){begin, begin + run.count * step};
}

sgm_status sgm_flat_read(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    const sgm_flat *flat = recording->state;
    const sgm_type type = recording->whole->type;
    const sgm_range range = locate(flat, recording->whole, recording->layout, run);
    const int64_t count = sgm_range_size(range);
    /* Narrow samples land at the end of their room, so that widening never overtakes them. */
    const int64_t growth = count * ((int64_t)sgm_type_size(type) - flat->size);
    unsigned char *packed = (unsigned char *)samples + growth;
    SGM_TRY(sgm_file_read(&recording->file, flat->offset + range.begin * flat->size,
                          count * flat->size, packed));
    if (flat->big_endian)
        swap_bytes(packed, count * flat->size, flat->size / (sgm_type_is_complex(type) ? 2 : 1));
    if (growth > 0 && type == SGM_I24)
        sgm_widen_int24(packed, count, samples);
    else if (growth > 0)
        widen_float16(packed, count, samples);
    return SGM_OK;
}

static sgm_status write_int24(sgm_output *output, int64_t offset, const int32_t *values,
                              int64_t count)
{
    unsigned char packed[3 * PACKED_AT_ONCE];
    for (int64_t done = 0; done < count; done += PACKED_AT_ONCE) {
        const int64_t part = sgm_min(count - done, PACKED_AT_ONCE);
        for (int64_t i = 0; i < part; i++)
            memcpy(packed + 3 * i, &values[done + i], 3);
        SGM_TRY(sgm_output_write_at(output, offset + 3 * done, packed, 3 * part));
    }
    return SGM_OK;
}

sgm_status sgm_flat_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    const sgm_flat *flat = writer->state;
    const sgm_range range = locate(flat, writer->signal, writer->layout, run);
    const int64_t offset = flat->offset + range.begin * flat->size;
    if (writer->signal->type == SGM_I24)
        return write_int24(writer->output, offset, samples, sgm_range_size(range));
    return sgm_output_write_at(writer->output, offset, samples, sgm_range_size(range) * flat->size);
}
