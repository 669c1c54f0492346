#include "job/counter.h"

#include "base/memory.h"
#include "plan/plan.h"

static const sgm_view *planned_counts(const sgm_counter *counter)
{
    return &counter->plan->problem.shape.operands[1];
}

static sgm_status make_host_counts(sgm_counter *counter)
{
    const sgm_view *shape = planned_counts(counter);
    if (!counter->counts)
        counter->counts = sgm_allocate(shape->rows * shape->width, sizeof *counter->counts);
    return counter->counts ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_counter_add(sgm_counter *counter, sgm_queue *queue, const sgm_array *block,
                           int64_t position)
{
    if (!counter->plan)
        return SGM_OK;
    const sgm_view *planned = planned_counts(counter);
    if (sgm_device_is_cpu(queue->device))
        SGM_TRY(make_host_counts(counter));
    else if (!counter->buffer)
        SGM_TRY(sgm_buffer_take(queue->device, sgm_view_bytes(planned), &counter->buffer));

    sgm_array shape = *block;
    shape.size[shape.axes - 1] = planned->width;
    sgm_array counts = sgm_dense(counter->counts, SGM_I64, shape.axes, shape.size);
    counts.buffer = counter->buffer;
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = block;
    call.outputs = &counts;
    call.input_position = position;
    call.queue = queue;
    return sgm_submit(counter->plan, &call);
}

sgm_status sgm_counter_finish(sgm_counter *counter)
{
    SGM_TRY(make_host_counts(counter));
    if (!counter->buffer)
        return SGM_OK;
    const sgm_view *shape = planned_counts(counter);
    const sgm_array to = sgm_planar(counter->counts, SGM_I64, shape->rows, shape->width);
    const sgm_array from = sgm_in_buffer(to, counter->buffer);
    return sgm_copy(sgm_plan_device(counter->plan), NULL, &from, &to);
}

void sgm_counter_release(sgm_counter *counter)
{
    sgm_buffer_return(counter->buffer);
    sgm_plan_free(counter->plan);
    free(counter->counts);
    *counter = (sgm_counter){0};
}
