#include "files/values.h"

#include "shell/text.h"
#include "sigmill/convert.h"

#include <stdlib.h>

/* A block of this many values stays in the cache between the conversion and the visit. */
enum {
    BLOCK_VALUES = 1 << 17,
    SHORTEST_BLOCK = 16
};

typedef struct reader {
    sgm_array stored; /* a block as the recording fills it */
    sgm_array parts;  /* the same memory as rows of real values */
    sgm_array values;
    sgm_plan *plan;
} reader;

int64_t value_rows(const sgm_signal *signal)
{
    return sgm_signal_channels(signal) * (sgm_type_is_complex(sgm_signal_type(signal)) ? 2 : 1);
}

sgm_type value_type(const sgm_signal *signal)
{
    const sgm_type type = sgm_signal_type(signal);
    if (!sgm_type_is_complex(type))
        return type;
    return type == SGM_C64 ? SGM_F32 : SGM_F64;
}

outcome describe_rows(const sgm_signal *signal, sgm_signal **rows)
{
    if (!sgm_type_is_complex(sgm_signal_type(signal)))
        return check(sgm_signal_select(signal, NULL, 0, rows));
    TRY(check_about("the real and imaginary parts",
                    sgm_signal_create(value_type(signal), value_rows(signal),
                                      sgm_signal_length(signal), sgm_signal_rate(signal), rows)));
    for (int64_t row = 0; row < value_rows(signal); row++) {
        sgm_channel part = *sgm_signal_channel(signal, row / 2);
        const phrase name = phrase_of("%s %s", part.name, row % 2 ? "imag" : "real");
        part.name = name.text;
        TRY(check(sgm_signal_set_channel(*rows, row, &part)));
    }
    return DONE;
}

static outcome plan_conversion(sgm_device *device, const sgm_signal *signal, reader *blocks)
{
    const int64_t rows = value_rows(signal);
    const int64_t parts = rows / sgm_signal_channels(signal);
    double *gains = allocate(2 * rows, sizeof *gains);
    if (!gains)
        return FAILED;
    double *offsets = gains + rows;
    for (int64_t row = 0; row < rows; row++) {
        const sgm_channel *channel = sgm_signal_channel(signal, row / parts);
        gains[row] = channel->gain;
        offsets[row] = channel->offset;
    }
    sgm_convert_options options = SGM_CONVERT_DEFAULTS;
    options.gains = gains;
    options.offsets = offsets;
    const sgm_status status =
        sgm_convert_plan(device, &blocks->parts, &blocks->values, &options, &blocks->plan);
    free(gains);
    return check(status);
}

static outcome prepare(sgm_device *device, const sgm_recording *recording, int64_t length,
                       reader *blocks)
{
    const sgm_signal *signal = sgm_recording_signal(recording);
    const sgm_type type = sgm_signal_type(signal);
    const int64_t rows = value_rows(signal);
    const int64_t channels = sgm_signal_channels(signal);
    const bool is_complex = sgm_type_is_complex(type);
    void *stored = allocate(channels * length, sgm_type_size(type));
    blocks->stored = is_complex || sgm_recording_layout(recording) == SGM_INTERLEAVED
                         ? sgm_interleaved(stored, type, channels, length)
                         : sgm_planar(stored, type, channels, length);
    if (!stored)
        return FAILED;
    blocks->parts =
        is_complex ? sgm_interleaved(stored, value_type(signal), rows, length) : blocks->stored;
    blocks->values = sgm_planar(allocate(rows * length, sizeof(double)), SGM_F64, rows, length);
    return blocks->values.data ? plan_conversion(device, signal, blocks) : FAILED;
}

static outcome read_block(sgm_recording *recording, const reader *blocks, int64_t first,
                          const sgm_array *values)
{
    const sgm_array stored = sgm_slice(blocks->stored, 1, 0, values->size[1]);
    const sgm_array parts = sgm_slice(blocks->parts, 1, 0, values->size[1]);
    TRY(check(sgm_recording_read(recording, first, &stored)));
    return check(sgm_run(blocks->plan, &parts, values));
}

static int64_t block_length(const sgm_recording *recording, const sgm_job_options *job)
{
    const int64_t usual =
        SHORTEST_BLOCK + BLOCK_VALUES / value_rows(sgm_recording_signal(recording));
    const int64_t length = job->chunk > 0 ? job->chunk : usual;
    return length < job->count ? length : job->count;
}

outcome visit_values(sgm_device *device, sgm_recording *recording, const sgm_job_options *job,
                     void (*visit)(void *user, const sgm_array *block), void *user)
{
    const int64_t length = block_length(recording, job);
    reader blocks = {0};
    outcome result = prepare(device, recording, length, &blocks);
    for (int64_t done = 0; result == DONE && done < job->count; done += length) {
        const int64_t left = job->count - done;
        const sgm_array values = sgm_slice(blocks.values, 1, 0, left < length ? left : length);
        result = read_block(recording, &blocks, job->first + done, &values);
        if (result == DONE)
            visit(user, &values);
        if (job->progress && !job->progress(job->user, (double)done / (double)job->count))
            result = check(SGM_ERROR_CANCELLED);
    }
    sgm_plan_free(blocks.plan);
    free(blocks.stored.data);
    free(blocks.values.data);
    return result;
}
