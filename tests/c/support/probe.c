#include "support/probe.h"

#include "base/error.h"

#include <stdlib.h>

/* Elements after each array, which only a group that should not exist would reach. */
#define SPARE 64

const sgm_kernel probe_adder = {
    .name = "probe",
    .text = PROBE("ATOMIC_ADD(y[AT(p.y, 0u, GROUP)], x[AT(p.x, 0u, GROUP)]);"),
    .precision = SGM_F32,
    .threads = 2,
};

sgm_kernel probe_kernel(const char *text)
{
    sgm_kernel kernel = probe_adder;
    kernel.text = text;
    return kernel;
}

/* Both buffers start as `values`, of which x is the first half and y the second. */
static sgm_status queue_probe(sgm_queue *queue, const sgm_kernel *kernel, int64_t groups,
                              bool together, uint32_t *values)
{
    const int64_t half = groups + SPARE;
    const sgm_view shape = {.type = SGM_I32, .width = 1, .rows = 1, .samples = 2 * half};
    const int64_t bytes = sgm_view_bytes(&shape);
    sgm_kernel_view args[2];
    sgm_launch launch = {.groups = groups, .args = args, .args_size = sizeof args};
    sgm_buffer *buffer = NULL;
    for (int i = 0; i < 2; i++) {
        SGM_TRY(sgm_queue_scratch(queue, together ? 0 : i, bytes, &buffer));
        SGM_TRY(sgm_queue_upload(queue, values, buffer, bytes));
        const sgm_view whole = sgm_buffer_view(buffer, &shape, SGM_PLANAR);
        const sgm_view part =
            sgm_view_part(&whole, (sgm_range){0, 1}, (sgm_range){i * half, (i + 1) * half});
        args[i] = sgm_bind_view(&part, &launch.bindings[i]);
    }
    SGM_TRY(sgm_kernel_launch(queue, kernel, &launch));
    return sgm_queue_download(queue, buffer, values, bytes);
}

sgm_status probe_run(sgm_device *device, const sgm_kernel *kernel, int64_t groups, bool together)
{
    const int64_t half = groups + SPARE;
    uint32_t *values = calloc(2 * (size_t)half, sizeof *values);
    for (int64_t i = 0; i < 2 * half; i++)
        values[i] = (uint32_t)i + 1;
    sgm_queue *queue = NULL;
    assert_ok(sgm_queue_take(device, &queue));
    const sgm_status status =
        sgm_queue_finish(queue, queue_probe(queue, kernel, groups, together, values));
    sgm_queue_return(queue);
    for (int64_t i = 0; status == SGM_OK && i < 2 * half; i++) {
        const int64_t added = i >= half && i < half + groups ? i - half + 1 : 0;
        check(values[i] == i + 1 + added, "element %ld of %ld groups is %u", (long)i, (long)groups,
              values[i]);
    }
    free(values);
    return status;
}

void check_usable(sgm_device *device)
{
    assert_ok(probe_run(device, &probe_adder, 100, false));
}
