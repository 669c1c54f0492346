#include "plan/repack.h"

#include "device/kernel.h"
#include "device/tiles.h"

extern const char sgm_repack_kernel[];

#define THREADS 256
#define EACH 4

typedef struct repack_args {
    sgm_kernel_view from, to;
    uint32_t rows, width;
} repack_args;

static int64_t first_byte(const sgm_view *view)
{
    return view->buffer->origin + view->offset * (int64_t)sgm_type_size(view->type);
}

static bool is_plain_copy(const sgm_view *from, const sgm_view *to)
{
    return sgm_view_is_packed(from, SGM_PLANAR) && sgm_view_is_packed(to, SGM_PLANAR) &&
           (first_byte(from) | first_byte(to) | sgm_view_bytes(to)) % 4 == 0 &&
           from->buffer != to->buffer;
}

static sgm_status repack_on_device(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    if (is_plain_copy(from, to))
        return queue->device->backend->copy(queue, from->buffer, first_byte(from), to->buffer,
                                            first_byte(to), sgm_view_bytes(to));
    const sgm_kernel kernel = {
        .name = "repack",
        .text = sgm_repack_kernel,
        .precision = SGM_F32,
        .threads = THREADS,
        .defines = {{"BYTES", (int64_t)sgm_type_size(to->type)}, {"EACH", EACH}},
    };
    repack_args args = {.rows = (uint32_t)to->rows, .width = (uint32_t)to->width};
    sgm_launch launch = {
        .groups = sgm_divide_up(to->rows * to->samples * to->width, (int64_t)THREADS * EACH),
        .args = &args,
        .args_size = sizeof args,
    };
    args.from = sgm_bind_view(from, &launch.bindings[0]);
    args.to = sgm_bind_view(to, &launch.bindings[1]);
    return sgm_kernel_launch(queue, &kernel, &launch);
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
        return repack_on_device(queue, from, to);
    const sgm_view from_turned = sgm_view_transposed(from);
    const sgm_view to_turned = sgm_view_transposed(to);
    return repack_on_device(queue, &from_turned, &to_turned);
}
