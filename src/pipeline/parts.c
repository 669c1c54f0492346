#include "pipeline/parts.h"

#include "base/error.h"
#include "device/queue.h"

static sgm_status copy(sgm_queue *queue, sgm_view from, sgm_view to)
{
    const sgm_array source = sgm_view_array(&from);
    const sgm_array target = sgm_view_array(&to);
    return sgm_copy(queue->device, queue, &source, &target);
}

sgm_status sgm_copy_values(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    if (from->type == to->type)
        return copy(queue, *from, *to);
    SGM_TRY(copy(queue, sgm_view_component(from, 0), sgm_view_component(to, 0)));
    if (!sgm_type_is_complex(to->type))
        return SGM_OK;
    uint64_t zero = 0;
    const sgm_view zeros = {from->type, 1, from->rows, from->samples, .data = &zero};
    return copy(queue, zeros, sgm_view_component(to, 1));
}
