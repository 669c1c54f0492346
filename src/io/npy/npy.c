/* NumPy's .npy arrays, as recordings and as whole outputs. */
#include "base/memory.h"
#include "io/npy/header.h"
#include "io/output.h"

#include <stdio.h>
#include <string.h>

/* An array with gaps is gathered into writes of this size. */
#define GATHER_BYTES (256 * SGM_KIB)

typedef struct extent {
    int64_t channels, length;
} extent;

static bool is_npy(const char *path, const unsigned char *head)
{
    /* Archives are claimed too, to tell the user what to do with one. */
    return memcmp(head, SGM_NPY_MAGIC, SGM_NPY_MAGIC_SIZE) == 0 ||
           (memcmp(head, "PK", 2) == 0 && sgm_path_has_extension(path, "npz"));
}

static sgm_status choose_time_axis(const char *path, const sgm_npy_header *header, int asked,
                                   int *axis)
{
    const int64_t *shape = header->shape;
    if (header->axes == 0)
        return sgm_fail(SGM_ERROR_UNSUPPORTED,
                        "%s: holds a single number; save an array with a time axis", path);
    *axis = header->axes - 1;
    if (header->axes == 2 && asked >= 0)
        *axis = asked;
    else if (header->axes == 2 && shape[1] > 0 && (shape[0] > shape[1] || shape[0] == 0))
        *axis = 0; /* an empty axis is time, since there must be channels */
    if (asked >= 0 && asked != *axis)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: in an array of shape %s time is the last axis; leave out --time-axis",
                        path, sgm_npy_shape_text(header->axes, shape).text);
    return SGM_OK;
}

static sgm_status measure(const char *path, const sgm_npy_header *header, int time, extent *size)
{
    *size = (extent){1, header->shape[time]};
    for (int axis = 0; axis < header->axes; axis++)
        if (axis != time && !sgm_multiply(size->channels, header->shape[axis], &size->channels))
            size->channels = INT64_MAX;
    if (size->channels >= 1 && size->channels <= SGM_MAX_CHANNELS)
        return SGM_OK;
    return sgm_fail(size->channels ? SGM_ERROR_LIMIT : SGM_ERROR_FORMAT,
                    "%s: with time on axis %d, the shape %s does not give 1 to %d channels; %s",
                    path, time, sgm_npy_shape_text(header->axes, header->shape).text,
                    SGM_MAX_CHANNELS,
                    header->axes == 2 ? "check --time-axis" : "save it with time on the last axis");
}

/* Shrinks `size` to what the file holds. Cutting a planar array takes its last channels. */
static sgm_status fit_to_file(sgm_recording *recording, const sgm_flat *flat, extent *size)
{
    const extent stated = *size;
    const int64_t bytes = recording->file.size - flat->offset;
    const int64_t present = bytes / flat->size;
    if (present / stated.channels >= stated.length) {
        const int64_t spare = bytes - stated.channels * stated.length * flat->size;
        if (spare == 0)
            return SGM_OK;
        return sgm_recording_warn(recording, "%" PRId64 " bytes after the array are not read",
                                  spare);
    }
    if (recording->layout == SGM_INTERLEAVED)
        size->length = present / stated.channels;
    else if (present >= stated.length)
        size->channels = present / stated.length;
    else
        *size = (extent){1, present};
    return sgm_recording_warn(recording,
                              "is truncated; reading %" PRId64 " of its %" PRId64
                              " channels and %" PRId64 " of its %" PRId64 " samples",
                              size->channels, stated.channels, size->length, stated.length);
}

/* Channels are numbered in C order, and a Fortran array stores them with the first axis fastest. */
static sgm_status order_channels(sgm_recording *recording, const sgm_npy_header *header,
                                 int64_t channels)
{
    recording->slots = sgm_allocate(channels, sizeof *recording->slots);
    if (!recording->slots)
        return SGM_ERROR_MEMORY;
    for (int64_t channel = 0; channel < channels; channel++) {
        int64_t rest = channel;
        int64_t slot = 0;
        for (int axis = header->axes - 2; axis >= 0; axis--) {
            slot = slot * header->shape[axis] + rest % header->shape[axis];
            rest /= header->shape[axis];
        }
        recording->slots[channel] = slot;
    }
    return SGM_OK;
}

static sgm_status add_details(sgm_recording *recording, const sgm_npy_header *header, int time)
{
    const sgm_shape_text shape = sgm_npy_shape_text(header->axes, header->shape);
    char axis[12];
    snprintf(axis, sizeof axis, "%d", time);
    SGM_TRY(sgm_recording_add_detail(recording, "time_axis", axis));
    SGM_TRY(sgm_recording_add_detail(recording, "shape", shape.text));
    SGM_TRY(sgm_recording_add_detail(recording, "order", header->fortran_order ? "Fortran" : "C"));
    return sgm_recording_add_detail(recording, "descr", header->descr);
}

static sgm_status refuse_archive(const sgm_file *file)
{
    char first = 0;
    SGM_TRY(sgm_file_read(file, 0, 1, &first));
    if (first == SGM_NPY_MAGIC[0])
        return SGM_OK;
    return sgm_fail(SGM_ERROR_UNSUPPORTED,
                    "%s: is an archive of arrays; unzip it and name one of its .npy files",
                    file->path);
}

static sgm_status open_npy(sgm_recording *recording, const sgm_recording_options *options)
{
    const sgm_file *file = &recording->file;
    sgm_npy_header header;
    int time = 0;
    extent size;
    SGM_TRY(refuse_archive(file));
    SGM_TRY(sgm_npy_read_header(file, &header));
    SGM_TRY(choose_time_axis(file->path, &header, options->time_axis, &time));
    SGM_TRY(measure(file->path, &header, time, &size));
    const int fastest = header.fortran_order ? 0 : header.axes - 1;
    recording->name = "npy";
    recording->layout = time == fastest ? SGM_PLANAR : SGM_INTERLEAVED;
    header.flat.row_length = size.length;
    SGM_TRY(fit_to_file(recording, &header.flat, &size));
    if (header.fortran_order && header.axes > 2)
        SGM_TRY(order_channels(recording, &header, size.channels));
    SGM_TRY(add_details(recording, &header, time));
    SGM_TRY(sgm_flat_state(header.flat, &recording->state));
    return sgm_recording_describe(recording, header.type, size.channels, size.length, 0);
}

static const sgm_storage *npy_storage(const char *path, const sgm_writer_options *options)
{
    (void)options;
    static const sgm_storage storage = {
        .name = ".npy",
        .types = SGM_ALL_TYPES & ~SGM_TYPE_BIT(SGM_I24),
        .layout = SGM_PLANAR,
        .physical = true,
    };
    return sgm_path_has_extension(path, "npy") ? &storage : NULL;
}

/* A signal of unknown length is in Fortran order, and gets its header again at the end. */
static sgm_status write_header(sgm_writer *writer)
{
    const sgm_signal *signal = writer->signal;
    const sgm_array shape =
        sgm_planar(NULL, signal->type, signal->channel_count, sgm_max(signal->length, 0));
    return sgm_npy_write_header(writer->output, 0, &shape, writer->layout == SGM_INTERLEAVED);
}

static sgm_status start_npy(sgm_writer *writer, const sgm_writer_options *options)
{
    (void)options;
    const sgm_signal *signal = writer->signal;
    SGM_TRY(write_header(writer));
    const sgm_flat flat = {.offset = writer->output->size,
                           .row_length = signal->length,
                           .size = sgm_packed_size(signal->type)};
    return sgm_flat_state(flat, &writer->state);
}

const sgm_file_format sgm_npy_format = {
    .recognises = is_npy,
    .has_time_axis = true,
    .open = open_npy,
    .read = sgm_flat_read,
    .close = free,
    .storage = npy_storage,
    .extensions = ".npy",
    .start = start_npy,
    .write = sgm_flat_write,
    .finish = write_header,
    .discard = free,
};

static bool is_dense(const sgm_array *array)
{
    const sgm_array dense = sgm_dense(NULL, array->type, array->axes, array->size);
    for (int axis = 0; axis < array->axes; axis++)
        if (array->size[axis] > 1 && array->stride[axis] != dense.stride[axis])
            return false;
    return true;
}

/* The elements from number `index` in C order to the end of their row, but `most` at most. */
static sgm_view rest_of_row(const sgm_array *array, int64_t index, int64_t most)
{
    const int last = array->axes - 1;
    sgm_view row = {
        .type = array->type,
        .width = 1,
        .rows = 1,
        .samples = sgm_min(array->size[last] - index % array->size[last], most),
        .sample_stride = array->stride[last],
        .offset = array->offset,
        .data = array->data,
    };
    for (int axis = last; axis >= 0; axis--) {
        row.offset += index % array->size[axis] * array->stride[axis];
        index /= array->size[axis];
    }
    return row;
}

static sgm_status write_gathered(sgm_output *output, const sgm_array *array, int64_t count)
{
    const int64_t size = (int64_t)sgm_type_size(array->type);
    char *buffer = sgm_allocate_samples(GATHER_BYTES, 1);
    sgm_status status = buffer ? SGM_OK : SGM_ERROR_MEMORY;
    for (int64_t done = 0; status == SGM_OK && done < count;) {
        const int64_t part = sgm_min(count - done, GATHER_BYTES / size);
        for (int64_t filled = 0; filled < part;) {
            const sgm_view from = rest_of_row(array, done + filled, part - filled);
            const sgm_view to = sgm_view_packed(&from, SGM_PLANAR, buffer + filled * size);
            sgm_view_copy(&from, &to);
            filled += from.samples;
        }
        status = sgm_output_write(output, buffer, (size_t)(part * size));
        done += part;
    }
    free(buffer);
    return status;
}

sgm_status sgm_output_write_npy(sgm_output *output, const sgm_array *array)
{
    SGM_REQUIRE(output);
    SGM_TRY(sgm_check_shape(array, "the array"));
    const int64_t count = sgm_array_count(array, array->axes);
    const int64_t size = (int64_t)sgm_type_size(array->type);
    if (array->buffer || (count > 0 && !array->data))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the array has no data in host memory; it must have");
    SGM_TRY(sgm_npy_write_header(output, output->size, array, false));
    if (count == 0)
        return SGM_OK;
    const char *start = (const char *)array->data + array->offset * size;
    const sgm_status status = is_dense(array)
                                  ? sgm_output_write(output, start, (size_t)(count * size))
                                  : write_gathered(output, array, count);
    output->failed |= status != SGM_OK;
    return status;
}
