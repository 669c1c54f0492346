/* Calls that take or give SciPy's state. It is small, and is converted on the host. */
#include "base/memory.h"
#include "ops/iir/iir.h"
#include "plan/driver.h"

#include <string.h>

typedef struct stateful {
    sgm_plan *filter;
} stateful;

/* All channels' states, each channel's sections adjacent. */
typedef struct states {
    const sgm_solver *solver;
    sgm_queue *queue;
    int64_t channels, each;
    sgm_array as_scipy; /* over the same host memory as `flat` */
    sgm_array flat, on_device;
} states;

static sgm_status check_state(const sgm_array *state, const char *name, const sgm_array *wanted)
{
    SGM_TRY(sgm_check_shape(state, name));
    if (state->type != SGM_F64 || state->axes != wanted->axes ||
        memcmp(state->size, wanted->size, (size_t)state->axes * sizeof *state->size) != 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s is a state, so it must be float64 and have %d axes: the %" PRId64
                        " sections, the signal's channel axes, and one of size 2",
                        name, wanted->axes, wanted->size[0]);
    return SGM_OK;
}

static sgm_status shape_as_scipy(const sgm_array *signal, int section_count, sgm_array *state)
{
    SGM_TRY(sgm_check_shape(signal, "input 0"));
    if (signal->axes == SGM_MAX_AXES)
        return sgm_fail(SGM_ERROR_LIMIT, "input 0 has %d axes; with a state it may have %d",
                        SGM_MAX_AXES, SGM_MAX_AXES - 1);
    *state = (sgm_array){.type = SGM_F64, .axes = signal->axes + 1};
    int64_t stride = 2 * (int64_t)section_count;
    for (int axis = signal->axes - 1; axis > 0; axis--) {
        state->size[axis] = signal->size[axis - 1];
        state->stride[axis] = stride;
        stride *= state->size[axis];
    }
    state->size[0] = section_count;
    state->stride[0] = state->size[signal->axes] = 2;
    state->stride[signal->axes] = 1;
    return SGM_OK;
}

static void convert(const states *all, void (*one)(const sgm_solver *, double *))
{
    for (int64_t c = 0; c < all->channels; c++)
        one(all->solver, (double *)all->flat.data + c * all->each);
}

static sgm_status copy(const states *all, const sgm_array *from, const sgm_array *to)
{
    return sgm_copy(all->solver->device, all->queue, from, to);
}

static sgm_status filter_between(const states *all, const sgm_plan *filter, const sgm_call *call)
{
    const bool takes = call->input_count > 1;
    const bool on_cpu = sgm_device_is_cpu(all->solver->device);
    if (takes)
        SGM_TRY(copy(all, &call->inputs[1], &all->as_scipy));
    convert(all, on_cpu ? sgm_iir_cpu_pack : sgm_iir_gpu_pack);
    SGM_TRY(copy(all, &all->flat, &all->on_device));

    sgm_call signals = *call;
    signals.input_count = signals.output_count = 1;
    signals.queue = all->queue;
    SGM_TRY(sgm_iir_run(filter, &signals, all->on_device.buffer, takes));
    if (call->output_count == 1)
        return sgm_queue_wait(all->queue);

    SGM_TRY(copy(all, &all->on_device, &all->flat));
    convert(all, on_cpu ? sgm_iir_cpu_unpack : sgm_iir_gpu_unpack);
    return copy(all, &all->as_scipy, &call->outputs[1]);
}

static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const sgm_plan *filter = ((const stateful *)solver->problem->parameters)->filter;
    const sgm_iir *iir = filter->problem.parameters;
    states all = {&filter->solver, sgm_drive_queue(drive), .each = 2 * (int64_t)iir->count};
    SGM_TRY(shape_as_scipy(&call->inputs[0], iir->count, &all.as_scipy));
    if (call->input_count > 1)
        SGM_TRY(check_state(&call->inputs[1], "input 1", &all.as_scipy));
    if (call->output_count > 1)
        SGM_TRY(check_state(&call->outputs[1], "output 1", &all.as_scipy));
    all.channels = sgm_array_count(&call->inputs[0], call->inputs[0].axes - 1);

    /* As words, which a device without float64 can hold too. */
    all.flat = sgm_planar(NULL, SGM_U32, 1, 2 * all.channels * all.each);
    sgm_buffer *buffer = NULL;
    SGM_TRY(sgm_queue_scratch(all.queue, SGM_SLOT_STATE,
                              all.channels * sgm_iir_state_bytes(iir->count), &buffer));
    all.on_device = sgm_in_buffer(all.flat, buffer);
    all.flat.data = all.as_scipy.data = sgm_allocate(all.channels * all.each, sizeof(double));
    if (!all.flat.data)
        return SGM_ERROR_MEMORY;
    const sgm_status status = filter_between(&all, filter, call);
    free(all.flat.data);
    return status;
}

static void release(void *parameters)
{
    sgm_plan_free(((stateful *)parameters)->filter);
}

static const sgm_candidate *const candidates[] = {&(const sgm_candidate){.name = "filter"}, NULL};

static const sgm_operation operation = {
    .name = "recursive filter",
    .cpu_candidates = candidates,
    .gpu_candidates = candidates,
    .kernels = (const char *const[]){NULL},
    .cut = cut,
    .release = release,
};

sgm_status sgm_iir_plan_with_states(sgm_plan *filter, bool takes, bool gives, sgm_plan **plan)
{
    stateful *own = sgm_allocate(1, sizeof *own);
    if (!own) {
        sgm_plan_free(filter);
        return SGM_ERROR_MEMORY;
    }
    own->filter = filter;
    const sgm_problem problem = {
        .operation = &operation,
        .parameters = own,
        .inputs = 1 + takes,
        .outputs = 1 + gives,
        .delegate = filter,
    };
    return sgm_plan_create(sgm_plan_device(filter), &problem, NULL, SGM_TUNE_OFF, plan);
}
