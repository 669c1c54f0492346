#include "base/view.h"

#include <string.h>

/* A strided copy goes in squares of this side, so that both sides use whole cache lines. */
#define COPY_TILE 32

sgm_array sgm_view_array(const sgm_view *view)
{
    return (sgm_array){
        .type = view->type,
        .axes = 2,
        .size = {view->rows, view->samples},
        .stride = {view->row_stride, view->sample_stride},
        .data = view->data,
        .buffer = view->buffer,
        .offset = view->offset,
    };
}

sgm_view sgm_view_packed(const sgm_view *shape, sgm_layout layout, void *data)
{
    const bool planar = layout == SGM_PLANAR;
    return (sgm_view){
        .type = shape->type,
        .width = shape->width,
        .rows = shape->rows,
        .samples = shape->samples,
        .row_stride = shape->width * (planar ? shape->samples : 1),
        .sample_stride = shape->width * (planar ? 1 : shape->rows),
        .data = data,
    };
}

sgm_view sgm_view_part(const sgm_view *view, sgm_range rows, sgm_range samples)
{
    sgm_view part = *view;
    part.rows = sgm_range_size(rows);
    part.samples = sgm_range_size(samples);
    part.offset += rows.begin * view->row_stride + samples.begin * view->sample_stride;
    return part;
}

sgm_view sgm_view_transposed(const sgm_view *view)
{
    sgm_view turned = *view;
    turned.rows = view->samples;
    turned.samples = view->rows;
    turned.row_stride = view->sample_stride;
    turned.sample_stride = view->row_stride;
    return turned;
}

sgm_range sgm_view_extent(const sgm_view *view)
{
    if (view->rows == 0 || view->samples == 0)
        return (sgm_range){0, 0};
    const sgm_array array = sgm_view_array(view);
    sgm_range extent = sgm_array_extent(&array);
    extent.end += view->width - 1;
    return extent;
}

bool sgm_view_has_layout(const sgm_view *view, sgm_layout layout)
{
    if (layout == SGM_PLANAR)
        return view->samples <= 1 || view->sample_stride == view->width;
    return view->rows <= 1 || view->row_stride == view->width;
}

bool sgm_view_is_packed(const sgm_view *view, sgm_layout layout)
{
    const sgm_view packed = sgm_view_packed(view, layout, NULL);
    return (view->rows <= 1 || view->row_stride == packed.row_stride) &&
           (view->samples <= 1 || view->sample_stride == packed.sample_stride);
}

sgm_layout sgm_view_layout(const sgm_view *view)
{
    const bool rows_are_nearer =
        view->row_stride != 0 && sgm_abs(view->row_stride) < sgm_abs(view->sample_stride);
    return view->rows > 1 && rows_are_nearer ? SGM_INTERLEAVED : SGM_PLANAR;
}

/* Inlined for each size, which turns memcpy into one move. */
static inline __attribute__((always_inline)) void
copy_run(const char *from, int64_t from_step, char *to, int64_t to_step, int64_t count, size_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

static void copy_tile(const sgm_view *from, const sgm_view *to, sgm_range rows, sgm_range samples)
{
    const int64_t element = (int64_t)sgm_type_size(from->type);
    const int64_t size = element * from->width;
    const int64_t from_step = from->sample_stride * element;
    const int64_t to_step = to->sample_stride * element;
    const int64_t count = sgm_range_size(samples);
    for (int64_t row = rows.begin; row < rows.end; row++) {
        const char *source = sgm_view_at(from, row, samples.begin);
        char *target = sgm_view_at(to, row, samples.begin);
        if (size == 2)
            copy_run(source, from_step, target, to_step, count, 2);
        else if (size == 4)
            copy_run(source, from_step, target, to_step, count, 4);
        else if (size == 8)
            copy_run(source, from_step, target, to_step, count, 8);
        else if (size == 16)
            copy_run(source, from_step, target, to_step, count, 16);
        else
            copy_run(source, from_step, target, to_step, count, (size_t)size);
    }
}

static void copy_rows(const sgm_view *from, const sgm_view *to)
{
    const size_t bytes = (size_t)(from->samples * sgm_view_sample_bytes(from));
    if (sgm_view_is_packed(from, SGM_PLANAR) && sgm_view_is_packed(to, SGM_PLANAR)) {
        memcpy(sgm_view_at(to, 0, 0), sgm_view_at(from, 0, 0), bytes * (size_t)from->rows);
        return;
    }
    for (int64_t row = 0; row < from->rows; row++)
        memcpy(sgm_view_at(to, row, 0), sgm_view_at(from, row, 0), bytes);
}

static void copy_strided(const sgm_view *from, const sgm_view *to)
{
    const int64_t tile_samples = COPY_TILE * COPY_TILE / sgm_min(from->rows, COPY_TILE);
    for (int64_t t = 0; t < from->samples; t += tile_samples)
        for (int64_t row = 0; row < from->rows; row += COPY_TILE)
            copy_tile(from, to, (sgm_range){row, sgm_min(row + COPY_TILE, from->rows)},
                      (sgm_range){t, sgm_min(t + tile_samples, from->samples)});
}

void sgm_view_copy(const sgm_view *from, const sgm_view *to)
{
    if (from->rows == 0 || from->samples == 0)
        return;
    const sgm_view from_turned = sgm_view_transposed(from);
    const sgm_view to_turned = sgm_view_transposed(to);
    if (from->samples > 1 && sgm_view_has_layout(from, SGM_PLANAR) &&
        sgm_view_has_layout(to, SGM_PLANAR))
        copy_rows(from, to);
    else if (from->rows > 1 && sgm_view_has_layout(from, SGM_INTERLEAVED) &&
             sgm_view_has_layout(to, SGM_INTERLEAVED))
        copy_rows(&from_turned, &to_turned);
    else
        copy_strided(from, to);
}
