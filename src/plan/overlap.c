#include "plan/overlap.h"

sgm_range sgm_bytes_within(const sgm_array *array)
{
    const int64_t size = (int64_t)sgm_type_size(array->type);
    const bool empty = sgm_array_count(array, array->axes) == 0;
    const sgm_range extent = empty ? (sgm_range){0, 0} : sgm_array_extent(array);
    return (sgm_range){extent.begin * size, extent.end * size};
}

/* Where memory can be adopted, two buffers may be the same memory. */
static bool has_address(const sgm_array *array)
{
    return !array->buffer || array->buffer->device->backend->adopt;
}

int64_t sgm_start_of(const sgm_array *array)
{
    const sgm_buffer *buffer = array->buffer;
    if (!buffer)
        return (int64_t)(intptr_t)array->data;
    return buffer->origin + (has_address(array) ? (int64_t)(intptr_t)buffer->handle : 0);
}

sgm_range sgm_bytes_spanned(const sgm_array *array)
{
    const sgm_range bytes = sgm_bytes_within(array);
    return (sgm_range){sgm_start_of(array) + bytes.begin, sgm_start_of(array) + bytes.end};
}

bool sgm_same_elements(const sgm_operand *a, const sgm_operand *b)
{
    bool same = a->bytes.begin == b->bytes.begin && a->bytes.end == b->bytes.end &&
                sgm_type_size(a->array.type) == sgm_type_size(b->array.type);
    for (int axis = 0; same && axis < a->array.axes; axis++)
        same = a->array.size[axis] == 1 || a->array.stride[axis] == b->array.stride[axis];
    return same;
}

bool sgm_same_rows(const sgm_operand *a, const sgm_operand *b)
{
    const int time = a->array.axes - 1;
    const int64_t sizes[2] = {(int64_t)sgm_type_size(a->array.type),
                              (int64_t)sgm_type_size(b->array.type)};
    const int64_t row = sgm_max(a->array.size[time] * sizes[0], b->array.size[time] * sizes[1]);
    bool same = a->bytes.begin == b->bytes.begin &&
                (a->array.stride[time] == 1 || a->array.size[time] == 1) &&
                (b->array.stride[time] == 1 || b->array.size[time] == 1);
    for (int axis = 0; same && axis < time; axis++) {
        const int64_t stride = a->array.stride[axis] * sizes[0];
        same = stride == b->array.stride[axis] * sizes[1] && sgm_abs(stride) >= row;
    }
    return same;
}

/* In bytes; 0 for an axis that takes no step. */
static int64_t step_of(const sgm_operand *own, int axis)
{
    const sgm_array *array = &own->array;
    const int64_t size = (int64_t)sgm_type_size(array->type);
    return array->size[axis] > 1 ? sgm_abs(array->stride[axis]) * size : 0;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The bytes that the axes with steps under `least` span. The other steps go into `period`, which
 * divides them all. */
static int64_t span_under(const sgm_operand *own, int64_t least, int64_t *period)
{
    int64_t span = sgm_range_size(own->bytes);
    for (int axis = 0; axis < own->array.axes; axis++) {
        const int64_t step = step_of(own, axis);
        if (step >= least) {
            span -= (own->array.size[axis] - 1) * step;
            *period = common_divisor(*period, step);
        }
    }
    return span;
}

/* Whether the two keep to separate parts of a period in memory, as two spans of time in a planar
 * recording do, or the real and the imaginary parts of a complex array. */
static bool side_by_side(const sgm_operand *a, const sgm_operand *b)
{
    for (int axis = 0; axis < a->array.axes; axis++) {
        const int64_t least = step_of(a, axis);
        if (least == 0)
            continue;
        int64_t period = least;
        const int64_t a_span = span_under(a, least, &period);
        const int64_t b_span = span_under(b, least, &period);
        const int64_t gap = ((b->bytes.begin - a->bytes.begin) % period + period) % period;
        if (gap >= a_span && gap + b_span <= period)
            return true;
    }
    return false;
}

bool sgm_operands_overlap(const sgm_operand *a, const sgm_operand *b)
{
    const bool one_space =
        a->array.buffer == b->array.buffer || (has_address(&a->array) && has_address(&b->array));
    return one_space &&
           sgm_max(a->bytes.begin, b->bytes.begin) < sgm_min(a->bytes.end, b->bytes.end) &&
           !side_by_side(a, b) && !side_by_side(b, a);
}

bool sgm_arrays_overlap(const sgm_array *a, const sgm_array *b)
{
    const sgm_operand first = {.array = *a, .bytes = sgm_bytes_spanned(a)};
    const sgm_operand second = {.array = *b, .bytes = sgm_bytes_spanned(b)};
    return sgm_operands_overlap(&first, &second);
}
