#include "plan/repack.h"

#include "base/error.h"
#include "device/kernel.h"
#include "device/tiles.h"

extern const char sgm_repack_kernel[];

#define THREADS 256
#define EACH 4

/* Of a square that a group turns, with THREADS * EACH elements. */
#define SIDE 32

typedef struct repack_args {
    sgm_kernel_view from, to;
    uint32_t rows, width;
} repack_args;

static int64_t first_byte(const sgm_view *view)
{
    return view->buffer->origin + view->offset * (int64_t)sgm_type_size(view->type);
}

/* Whether both are one run of whole words of that size. */
static bool are_runs_of(int64_t word, const sgm_view *from, const sgm_view *to)
{
    return sgm_view_is_packed(from, SGM_PLANAR) && sgm_view_is_packed(to, SGM_PLANAR) &&
           (first_byte(from) | first_byte(to) | sgm_view_bytes(to)) % word == 0;
}

/* Such a run as the widest elements there are. */
static sgm_view widest(const sgm_view *view)
{
    const int64_t size = (int64_t)sgm_type_size(SGM_C128);
    return (sgm_view){
        .type = SGM_C128,
        .width = 1,
        .rows = 1,
        .samples = sgm_view_bytes(view) / size,
        .sample_stride = 1,
        .offset = first_byte(view) / size,
        .buffer = view->buffer,
    };
}

/* A few rows or samples fill too little of a square, and the cache serves them as they are. */
static bool is_turned(const sgm_view *from)
{
    const size_t size = sgm_type_size(from->type);
    return (size == 4 || size == 8) && from->width == 1 && sgm_abs(from->row_stride) == 1 &&
           sgm_min(from->rows, from->samples) >= SIDE / 2;
}

static sgm_status launch_repack(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    const int64_t size = (int64_t)sgm_type_size(to->type);
    const bool turns = is_turned(from);
    const sgm_kernel kernel = {
        .name = "repack",
        .text = sgm_repack_kernel,
        .precision = SGM_F32,
        .threads = THREADS,
        .shared_bytes = turns ? size * SIDE * (SIDE + 1) : 0,
        .defines = {{"BYTES", size}, {"EACH", EACH}, {"TURNS", turns}},
    };
    repack_args args = {.rows = (uint32_t)to->rows, .width = (uint32_t)to->width};
    sgm_launch launch = {
        .groups = turns
                      ? sgm_divide_up(to->rows, SIDE) * sgm_divide_up(to->samples, SIDE)
                      : sgm_divide_up(to->rows * to->samples * to->width, (int64_t)THREADS * EACH),
        .args = &args,
        .args_size = sizeof args,
    };
    args.from = sgm_bind_view(from, &launch.bindings[0]);
    args.to = sgm_bind_view(to, &launch.bindings[1]);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status repack_on_device(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    SGM_TRY(sgm_check_not_inherited(queue->device));
    const sgm_backend *backend = queue->device->backend;
    if (backend->copy && from->buffer != to->buffer && are_runs_of(4, from, to))
        return backend->copy(queue, from->buffer, first_byte(from), to->buffer, first_byte(to),
                             sgm_view_bytes(to));
    if (from->buffer->origin != 0 || to->buffer->origin != 0 ||
        !are_runs_of(SGM_BUFFER_GRAIN, from, to))
        return launch_repack(queue, from, to);
    const sgm_view from_words = widest(from);
    const sgm_view to_words = widest(to);
    return launch_repack(queue, &from_words, &to_words);
}

static bool can_be_bound(const sgm_view *view)
{
    return sgm_range_size(sgm_view_extent(view)) <=
           sgm_binding_limit(view->buffer->device, view->type);
}

/* Halves the axis along which a view spans too much, until both can be bound. */
// NOLINTNEXTLINE(misc-no-recursion)
static sgm_status repack_in_parts(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    const sgm_view *wide = can_be_bound(from) ? to : from;
    if (can_be_bound(wide))
        return repack_on_device(queue, from, to);
    const bool by_rows = (wide->rows - 1) * sgm_abs(wide->row_stride) >
                         (wide->samples - 1) * sgm_abs(wide->sample_stride);
    const int64_t size = by_rows ? to->rows : to->samples;
    for (int i = 0; i < 2; i++) {
        const sgm_range half = {i * size / 2, (i + 1) * size / 2};
        const sgm_range rows = by_rows ? half : (sgm_range){0, to->rows};
        const sgm_range samples = by_rows ? (sgm_range){0, to->samples} : half;
        const sgm_view from_part = sgm_view_part(from, rows, samples);
        const sgm_view to_part = sgm_view_part(to, rows, samples);
        SGM_TRY(repack_in_parts(queue, &from_part, &to_part));
    }
    return SGM_OK;
}

sgm_status sgm_repack(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    if (to->rows == 0 || to->samples == 0)
        return SGM_OK;
    if (!to->buffer) {
        sgm_copy_on_host(queue, from, to);
        return SGM_OK;
    }
    if (sgm_view_layout(to) == SGM_PLANAR)
        return repack_in_parts(queue, from, to);
    const sgm_view from_turned = sgm_view_transposed(from);
    const sgm_view to_turned = sgm_view_transposed(to);
    return repack_in_parts(queue, &from_turned, &to_turned);
}
