#include "io/flat.h"

#include "base/memory.h"
#include "io/output.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written from memory as it is");

/* What is converted for each read or write, which any thread's stack has room for. */
#define PIECE_BYTES (48 * SGM_KIB)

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

sgm_flat sgm_flat_of(sgm_datatype datatype, int64_t offset)
{
    return (sgm_flat){.offset = offset,
                      .size = sgm_packed_size(datatype.part) * (datatype.is_complex ? 2 : 1),
                      .big_endian = datatype.big_endian,
                      .part = sgm_is_integer_iq(datatype) ? datatype.part : SGM_NO_TYPE};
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

static int word_size(const sgm_flat *flat, sgm_type type)
{
    return flat->size / (int)sgm_part_count(type);
}

void sgm_flat_decode(const sgm_flat *flat, sgm_type type, unsigned char *bytes, int64_t count,
                     void *samples)
{
    if (flat->big_endian)
        swap_bytes(bytes, count * flat->size, word_size(flat, type));
    if (flat->part)
        sgm_widen_parts(flat->part, bytes, 2 * count, samples);
    else if (type == SGM_I24 && flat->size == 3)
        sgm_widen_int24(bytes, count, samples);
    else if (flat->size < (int)sgm_type_size(type))
        widen_float16(bytes, count, samples);
    else if (bytes != samples)
        memcpy(samples, bytes, (size_t)(count * flat->size));
}

static sgm_status read_in_pieces(const sgm_flat *flat, const sgm_file *file, int64_t offset,
                                 sgm_type type, int64_t count, char *samples)
{
    _Alignas(SGM_ALIGNMENT) unsigned char bytes[PIECE_BYTES];
    const int64_t step = PIECE_BYTES / flat->size;
    for (int64_t done = 0; done < count; done += step) {
        const int64_t piece = sgm_min(count - done, step);
        SGM_TRY(sgm_file_read(file, offset + done * flat->size, piece * flat->size, bytes));
        sgm_flat_decode(flat, type, bytes, piece, samples + done * (int64_t)sgm_type_size(type));
    }
    return SGM_OK;
}

sgm_status sgm_flat_read_at(const sgm_flat *flat, const sgm_file *file, int64_t offset,
                            sgm_type type, int64_t count, void *samples)
{
    if (flat->part)
        return read_in_pieces(flat, file, offset, type, count, samples);
    /* Narrow samples land at the end of their room, so that widening never overtakes them. */
    const int64_t growth = count * ((int64_t)sgm_type_size(type) - flat->size);
    unsigned char *packed = (unsigned char *)samples + growth;
    SGM_TRY(sgm_file_read(file, offset, count * flat->size, packed));
    sgm_flat_decode(flat, type, packed, count, samples);
    return SGM_OK;
}

sgm_status sgm_flat_read(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    const sgm_flat *flat = recording->state;
    const sgm_range range = locate(flat, recording->whole, recording->layout, run);
    return sgm_flat_read_at(flat, &recording->file, flat->offset + range.begin * flat->size,
                            recording->whole->type, sgm_range_size(range), samples);
}

static void encode(sgm_writer *writer, const char *samples, int64_t count, unsigned char *bytes)
{
    const sgm_flat *flat = writer->state;
    const sgm_type type = writer->signal->type;
    if (flat->part)
        sgm_narrow_parts(flat->part, samples, 2 * count, bytes, &writer->rounding);
    else if (type == SGM_I24)
        for (int64_t i = 0; i < count; i++)
            memcpy(bytes + 3 * i, samples + 4 * i, 3);
    else
        memcpy(bytes, samples, (size_t)(count * flat->size));
    if (flat->big_endian)
        swap_bytes(bytes, count * flat->size, word_size(flat, type));
}

sgm_status sgm_flat_write(sgm_writer *writer, sgm_sample_run run, const void *samples)
{
    const sgm_flat *flat = writer->state;
    const sgm_range range = locate(flat, writer->signal, writer->layout, run);
    const int64_t offset = flat->offset + range.begin * flat->size;
    const int64_t count = sgm_range_size(range);
    const int64_t held_size = (int64_t)sgm_type_size(writer->signal->type);
    if (flat->size == held_size && !flat->big_endian)
        return sgm_output_write_at(writer->output, offset, samples, count * flat->size);
    _Alignas(SGM_ALIGNMENT) unsigned char bytes[PIECE_BYTES];
    const int64_t step = PIECE_BYTES / flat->size;
    for (int64_t done = 0; done < count; done += step) {
        const int64_t piece = sgm_min(count - done, step);
        encode(writer, (const char *)samples + done * held_size, piece, bytes);
        SGM_TRY(sgm_output_write_at(writer->output, offset + done * flat->size, bytes,
                                    piece * flat->size));
    }
    return SGM_OK;
}
