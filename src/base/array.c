/* Making and checking the arrays of the public interface. */
#include "base/error.h"
#include "base/view.h"

sgm_array sgm_dense(const void *data, sgm_type type, int axes, const int64_t *size)
{
    sgm_array array = {.type = type, .axes = size ? axes : 0, .data = (void *)data};
    if (array.axes < 1 || array.axes > SGM_MAX_AXES)
        return array;
    int64_t stride = 1;
    for (int axis = axes - 1; axis >= 0; axis--) {
        array.size[axis] = size[axis];
        array.stride[axis] = stride;
        if (!sgm_multiply(stride, sgm_max(size[axis], 1), &stride))
            stride = 0; /* the sizes will be refused */
    }
    return array;
}

sgm_array sgm_planar(const void *data, sgm_type type, int64_t channels, int64_t samples)
{
    return sgm_dense(data, type, 2, (const int64_t[]){channels, samples});
}

sgm_array sgm_interleaved(const void *data, sgm_type type, int64_t channels, int64_t samples)
{
    sgm_array array = sgm_planar(data, type, channels, samples);
    array.stride[0] = 1;
    array.stride[1] = channels;
    return array;
}

sgm_array sgm_in_buffer(sgm_array shape, sgm_buffer *buffer)
{
    shape.data = NULL;
    shape.buffer = buffer;
    return shape;
}

sgm_array sgm_slice(sgm_array array, int axis, int64_t first, int64_t count)
{
    if (axis < 0 || axis >= array.axes || axis >= SGM_MAX_AXES || first < 0 || count < 0 ||
        first > array.size[axis] || count > array.size[axis] - first) {
        array.axes = 0;
        return array;
    }
    array.offset += first * array.stride[axis];
    array.size[axis] = count;
    return array;
}

static bool within_reach(int64_t elements)
{
    /* Leaves room to multiply by the size of the widest element. */
    return elements > -SGM_MAX_POSITION / 16 && elements < SGM_MAX_POSITION / 16;
}

sgm_status sgm_check_shape(const sgm_array *array, const char *name)
{
    if (!array)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is NULL; an array is required", name);
    if (array->axes < 1 || array->axes > SGM_MAX_AXES)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s has %d axes, and 1 to %d are allowed (a slice outside its array has 0)",
                        name, array->axes, SGM_MAX_AXES);
    if (sgm_type_size(array->type) == 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s has type %d, which is not an sgm_type", name,
                        (int)array->type);
    int64_t count = 1;
    for (int axis = 0; axis < array->axes; axis++) {
        const int64_t size = array->size[axis];
        int64_t span = 0;
        if (size < 0)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s has size %" PRId64 " on axis %d; sizes are 0 or more", name, size,
                            axis);
        if (!sgm_multiply(count, sgm_max(size, 1), &count) || !within_reach(count) ||
            !sgm_multiply(sgm_max(size, 1), array->stride[axis], &span) || !within_reach(span) ||
            !within_reach(array->offset))
            return sgm_fail(SGM_ERROR_LIMIT, "%s reaches over 2^56 elements or more", name);
    }
    return SGM_OK;
}

sgm_range sgm_array_extent(const sgm_array *array)
{
    sgm_range extent = {array->offset, array->offset + 1};
    for (int axis = 0; axis < array->axes; axis++) {
        const int64_t span = (array->size[axis] - 1) * array->stride[axis];
        extent.begin += sgm_min(span, 0);
        extent.end += sgm_max(span, 0);
    }
    return extent;
}

int64_t sgm_array_count(const sgm_array *array, int axes)
{
    int64_t count = 1;
    for (int axis = 0; axis < axes; axis++)
        count *= array->size[axis];
    return count;
}

sgm_status sgm_block_view(const sgm_array *block, const char *name, sgm_type type, int64_t channels,
                          sgm_view *view)
{
    SGM_TRY(sgm_check_shape(block, name));
    const int time = block->axes - 1;
    if (block->axes > 2 || sgm_array_count(block, time) != channels)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s has %d axes and %" PRId64 " channels; it must be [%" PRId64
                        ", samples]",
                        name, block->axes, sgm_array_count(block, time), channels);
    if (type != SGM_NO_TYPE && block->type != type)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %s; it must be %s", name,
                        sgm_type_name(block->type), sgm_type_name(type));
    if (!block->data && !block->buffer && block->size[time] > 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s has neither data nor a buffer", name);
    *view = (sgm_view){
        .type = block->type,
        .width = 1,
        .rows = channels,
        .samples = block->size[time],
        .row_stride = time > 0 ? block->stride[0] : 0,
        .sample_stride = block->stride[time],
        .offset = block->offset,
        .data = block->buffer ? NULL : block->data,
        .buffer = block->buffer,
    };
    return SGM_OK;
}
