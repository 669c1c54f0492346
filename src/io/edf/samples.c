/* Reading samples: a channel's runs are short, so many records are read at once and dealt out. */
#include "base/memory.h"
#include "io/edf/reader.h"
#include "io/flat.h"

#include <math.h>
#include <string.h>

/* Stays in a core's own cache between the read and the copies. */
#define BUFFER_BYTES (256 * SGM_KIB)

/* Reading past so many bytes takes about as long as another system call. */
#define CALL_BYTES (4 * SGM_KIB)

/* Records of up to so many samples a channel are dealt out without a call for each. */
#define SHORT_RUN 8
#define SHORT_RUN_OF_16_BITS 64

/* So many of them have a row's bytes, and with those its neighbours', in the nearest cache. */
#define RECORDS_IN_CACHE 128

typedef struct request {
    const sgm_file *file;
    const sgm_edf_header *header;
    unsigned char *buffer;
    const int64_t *slots;
    const sgm_view *rows;
    int64_t first;
    int64_t run; /* a channel's samples in a record */
} request;

static void unpack(const unsigned char *bytes, int width, int64_t count, sgm_type type, void *to)
{
    if (width == 3) {
        sgm_widen_int24(bytes, count, to);
    } else if (type == SGM_I16) {
        memcpy(to, bytes, 2 * (size_t)count);
    } else {
        for (int64_t i = 0; i < count; i++)
            ((int32_t *)to)[i] = bytes[2 * i] + 256 * (int8_t)bytes[2 * i + 1];
    }
}

static void decode_trigger(sgm_edf_range range, sgm_type type, int64_t count, void *samples)
{
    const double gain = sgm_edf_gain(range);
    const double offset = sgm_edf_offset(range);
    const double limit = ldexp(1, sgm_type_bits(type) - 1);
    int16_t *narrow = samples;
    int32_t *wide = samples;
    for (int64_t i = 0; i < count; i++) {
        const double value = (type == SGM_I16 ? narrow[i] : wide[i]) * gain + offset;
        const double code = rint(value < -limit ? -limit : value > limit - 1 ? limit - 1 : value);
        if (type == SGM_I16)
            narrow[i] = (int16_t)code;
        else
            wide[i] = (int32_t)code;
    }
}

static int64_t start_of(const request *own, int64_t row)
{
    return own->header->signals[own->slots[row]].start;
}

/* Where in the file a row's sample lies. */
static int64_t locate(const request *own, int64_t row, int64_t sample)
{
    const sgm_edf_header *header = own->header;
    return header->bytes + sample / own->run * header->record_bytes + start_of(own, row) +
           sample % own->run * header->width;
}

/* Whole runs of one row, which lie `step` bytes apart. */
typedef struct runs {
    const unsigned char *bytes;
    int64_t step, count;
    char *to;
} runs;

/* With a constant size, each copy is one move. */
static inline void copy_part(runs own, int64_t size, int64_t first, size_t part)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < own.count; i++)
        memcpy(own.to + i * size + first, own.bytes + i * own.step + first, part);
}

/* Runs of `size` bytes, in the widest moves that fit. The last may overlap the one before. */
static void copy_short_runs(runs own, int64_t size)
{
    const int64_t part = size >= 16 ? 16 : size >= 8 ? 8 : size >= 4 ? 4 : 2;
    for (int64_t done = 0; done < size; done += part) {
        const int64_t first = sgm_min(done, size - part);
        if (part == 16)
            copy_part(own, size, first, 16);
        else if (part == 8)
            copy_part(own, size, first, 8);
        else if (part == 4)
            copy_part(own, size, first, 4);
        else
            copy_part(own, 2, 0, 2);
    }
}

/* Each value is loaded as a word, which may end up to two bytes past the read. */
static void widen_short_runs(runs own, int64_t run, int width)
{
    const int spare = 32 - 8 * width;
    for (int64_t sample = 0; sample < run; sample++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < own.count; i++) {
            uint32_t word = 0;
            memcpy(&word, own.bytes + i * own.step + sample * width, sizeof word);
            ((int32_t *)own.to)[i * run + sample] = (int32_t)(word << spare) >> spare;
        }
    }
}

/* Deals out the same part of several records, or a part of one. `bytes` has the first row's. */
static void deal(const request *own, const unsigned char *bytes, sgm_range rows, sgm_range samples)
{
    const sgm_type type = own->rows->type;
    const int width = own->header->width;
    const int64_t run = sgm_min(own->run, sgm_range_size(samples));
    const int64_t size = sgm_view_sample_bytes(own->rows);
    runs row = {.step = own->header->record_bytes, .count = sgm_range_size(samples) / run};
    for (int64_t index = rows.begin; index < rows.end; index++) {
        row.bytes = bytes + start_of(own, index) - start_of(own, rows.begin);
        row.to = sgm_view_at(own->rows, index, samples.begin - own->first);
        if (run > (type == SGM_I16 ? SHORT_RUN_OF_16_BITS : SHORT_RUN))
            for (int64_t i = 0; i < row.count; i++)
                unpack(row.bytes + i * row.step, width, run, type, row.to + i * run * size);
        else if (type == SGM_I16)
            copy_short_runs(row, run * width);
        else
            widen_short_runs(row, run, width);
    }
}

/* Reads `samples` of `rows`, which start further into a record each, with one call. */
static sgm_status read_tile(const request *own, sgm_range rows, sgm_range samples)
{
    const int64_t begin = locate(own, rows.begin, samples.begin);
    const int64_t end = locate(own, rows.end - 1, samples.end - 1) + own->header->width;
    SGM_TRY(sgm_file_read(own->file, begin, end - begin, own->buffer));
    for (sgm_range part = {samples.begin, 0}; part.begin < samples.end; part.begin = part.end) {
        const int64_t skipped = part.begin % own->run;
        const int64_t records = sgm_min((samples.end - part.begin) / own->run, RECORDS_IN_CACHE);
        part.end = skipped == 0 && records > 0
                       ? part.begin + records * own->run
                       : sgm_min(part.begin + own->run - skipped, samples.end);
        deal(own, own->buffer + (locate(own, rows.begin, part.begin) - begin), rows, part);
    }
    return SGM_OK;
}

/* The rows from `first` on that lie close enough in a record to share their reads. */
static sgm_range next_group(const request *own, int64_t first)
{
    const int64_t run_bytes = own->run * own->header->width;
    const int64_t used = sgm_min(own->run, own->rows->samples) * own->header->width;
    int64_t end = first + 1;
    for (; end < own->rows->rows; end++) {
        const int64_t step = start_of(own, end) - start_of(own, end - 1);
        if (step < 0 || step > used + CALL_BYTES ||
            start_of(own, end) - start_of(own, first) + run_bytes > BUFFER_BYTES)
            break;
    }
    return (sgm_range){first, end};
}

/* How many records one read of a group takes in. */
static int64_t records_at_once(const request *own, sgm_range rows)
{
    const int64_t record_bytes = own->header->record_bytes;
    const int64_t span =
        start_of(own, rows.end - 1) - start_of(own, rows.begin) + own->run * own->header->width;
    return record_bytes - span > CALL_BYTES ? 1 : sgm_max(BUFFER_BYTES / record_bytes, 1);
}

static sgm_status read_group(const request *own, sgm_range rows)
{
    const int64_t records = records_at_once(own, rows);
    const int64_t end = own->first + own->rows->samples;
    for (sgm_range samples = {own->first, 0}; samples.begin < end; samples.begin = samples.end) {
        samples.end = sgm_min((samples.begin / own->run + records) * own->run, end);
        samples.end = sgm_min(samples.end, samples.begin + BUFFER_BYTES / own->header->width);
        SGM_TRY(read_tile(own, rows, samples));
    }
    return SGM_OK;
}

sgm_status sgm_edf_read_rows(sgm_recording *recording, const int64_t *slots, int64_t first,
                             const sgm_view *rows)
{
    sgm_edf_reader *reader = recording->state;
    if (!reader->buffer)
        reader->buffer = sgm_allocate_samples(BUFFER_BYTES + sizeof(uint32_t), 1);
    if (!reader->buffer)
        return SGM_ERROR_MEMORY;
    const sgm_edf_signal *signals = reader->header.signals;
    const request own = {
        &recording->file,         &reader->header, reader->buffer, slots, rows, first,
        signals[slots[0]].samples};
    for (sgm_range group = {0, 0}; group.end < rows->rows;) {
        group = next_group(&own, group.end);
        SGM_TRY(read_group(&own, group));
    }
    for (int64_t row = 0; row < rows->rows; row++)
        if (signals[slots[row]].is_coded)
            decode_trigger(signals[slots[row]].range, rows->type, rows->samples,
                           sgm_view_at(rows, row, 0));
    return SGM_OK;
}
