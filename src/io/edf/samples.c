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

/* Reads `samples` of `rows`, which start further into a record each, with one call. */
static sgm_status read_tile(const request *own, sgm_range rows, sgm_range samples)
{
    const int width = own->header->width;
    const int64_t begin = locate(own, rows.begin, samples.begin);
    const int64_t end = locate(own, rows.end - 1, samples.end - 1) + width;
    SGM_TRY(sgm_file_read(own->file, begin, end - begin, own->buffer));
    const int64_t size = sgm_view_sample_bytes(own->rows);
    const int64_t skipped = own->header->record_bytes - own->run * width;
    const int64_t first_count = own->run - samples.begin % own->run;
    for (int64_t row = rows.begin; row < rows.end; row++) {
        int64_t at = start_of(own, row) - start_of(own, rows.begin);
        char *to = sgm_view_at(own->rows, row, samples.begin - own->first);
        for (int64_t left = sgm_range_size(samples), most = first_count; left > 0;
             most = own->run) {
            const int64_t count = sgm_min(left, most);
            unpack(own->buffer + at, width, count, own->rows->type, to);
            at += count * width + skipped;
            to += count * size;
            left -= count;
        }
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
        reader->buffer = sgm_allocate_samples(BUFFER_BYTES, 1);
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
