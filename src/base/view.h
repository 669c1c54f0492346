/* Views: the two-dimensional form in which the library handles an array. */
#ifndef SGM_BASE_VIEW_H
#define SGM_BASE_VIEW_H

#include "base/sizes.h"
#include "sigmill/array.h"

/* Rows (channels) of samples. A sample is `width` adjacent elements: 2 for a [min, max] pair. */
typedef struct sgm_view {
    sgm_type type;
    int width;
    int64_t rows, samples;
    int64_t row_stride, sample_stride, offset; /* in elements */
    void *data;                                /* host memory, or NULL on a GPU */
    sgm_buffer *buffer;
} sgm_view;

/* The type of a complex type's parts; any other type itself. */
static inline sgm_type sgm_real_type(sgm_type type)
{
    return type == SGM_C64 ? SGM_F32 : type == SGM_C128 ? SGM_F64 : type;
}

/* The complex type with a real or complex type's precision. */
static inline sgm_type sgm_complex_type(sgm_type type)
{
    return sgm_real_type(type) == SGM_F32 ? SGM_C64 : SGM_C128;
}

static inline int64_t sgm_part_count(sgm_type type)
{
    return sgm_type_is_complex(type) ? 2 : 1;
}

/* Checks an array's type, axes and sizes. `name` is for the message. */
sgm_status sgm_check_shape(const sgm_array *array, const char *name);

/* The lowest element that a checked, non-empty array touches, and one past the highest. */
sgm_range sgm_array_extent(const sgm_array *array);

/* The product of the sizes of the first `axes` axes. */
int64_t sgm_array_count(const sgm_array *array, int axes);

/* The view of a block of [channels, samples], or of [samples] for one channel, after checking that
 * it is one. A `type` of SGM_NO_TYPE allows any. */
sgm_status sgm_block_view(const sgm_array *block, const char *name, sgm_type type, int64_t channels,
                          sgm_view *view);

/* A view of width 1 as an array. */
sgm_array sgm_view_array(const sgm_view *view);

/* A view with the type and sizes of `shape`, with no gaps, over host memory (or none yet). */
sgm_view sgm_view_packed(const sgm_view *shape, sgm_layout layout, void *data);

sgm_view sgm_view_part(const sgm_view *view, sgm_range rows, sgm_range samples);

/* The same elements with rows and samples exchanged. */
sgm_view sgm_view_transposed(const sgm_view *view);

/* The real (0) or imaginary (1) part of each value. Part 0 of a real view is that view. */
static inline sgm_view sgm_view_component(const sgm_view *view, int part)
{
    const int64_t parts = sgm_part_count(view->type);
    sgm_view component = *view;
    component.type = sgm_real_type(view->type);
    component.row_stride *= parts;
    component.sample_stride *= parts;
    component.offset = view->offset * parts + part;
    return component;
}

/* The same samples, the last first. */
static inline sgm_view sgm_view_backwards(sgm_view view)
{
    view.offset += (view.samples - 1) * view.sample_stride;
    view.sample_stride = -view.sample_stride;
    return view;
}

/* The first row, `rows` times. */
static inline sgm_view sgm_view_repeated(const sgm_view *view, int64_t rows)
{
    sgm_view repeated = *view;
    repeated.rows = rows;
    repeated.row_stride = 0;
    return repeated;
}

sgm_range sgm_view_extent(const sgm_view *view);

/* Whether the axis that `layout` wants adjacent is so. Gaps along the other axis are allowed. */
bool sgm_view_has_layout(const sgm_view *view, sgm_layout layout);

/* Whether it has the layout and no gaps either. */
bool sgm_view_is_packed(const sgm_view *view, sgm_layout layout);

/* The layout that is nearest to the view's strides; planar for one row. */
sgm_layout sgm_view_layout(const sgm_view *view);

/* Copies between host views of one type and shape. */
void sgm_view_copy(const sgm_view *from, const sgm_view *to);

static inline int64_t sgm_view_sample_bytes(const sgm_view *view)
{
    return view->width * (int64_t)sgm_type_size(view->type);
}

/* The bytes that a packed copy takes. */
static inline int64_t sgm_view_bytes(const sgm_view *view)
{
    return view->rows * view->samples * sgm_view_sample_bytes(view);
}

static inline void *sgm_view_at(const sgm_view *view, int64_t row, int64_t sample)
{
    const int64_t index = view->offset + row * view->row_stride + sample * view->sample_stride;
    return (char *)view->data + index * (int64_t)sgm_type_size(view->type);
}

#endif
