#include "catalogue/call.h"

#include "base/error.h"
#include "device/kernel.h"

/* Anything larger would be split, and no one launch would solve it. */
#define MOST_ELEMENTS (SGM_MAX_BINDING_ELEMENTS / 2)

sgm_kernel_options sgm_example_problem(const sgm_examples *examples, int index)
{
    sgm_kernel_options problem = examples->problems[index];
    problem.size = sizeof problem;
    problem.operation = examples->operation;
    if (!problem.channels)
        problem.channels = examples->channels;
    if (!problem.samples)
        problem.samples = examples->samples;
    return problem;
}

static sgm_status give_buffer(sgm_device *device, sgm_array *array)
{
    SGM_TRY(sgm_check_shape(array, "an array of the problem"));
    const int64_t elements = sgm_array_extent(array).end;
    if (elements > MOST_ELEMENTS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "an array of the problem has %" PRId64 " elements; one launch takes at "
                        "most %" PRId64 ", so ask for fewer channels or samples",
                        elements, MOST_ELEMENTS);
    return sgm_buffer_create(device, (size_t)elements * sgm_type_size(array->type), &array->buffer);
}

sgm_status sgm_example_prepare(sgm_device *device, const sgm_examples *examples,
                               const sgm_kernel_options *problem, sgm_example_call *call)
{
    *call = (sgm_example_call){0};
    sgm_kernel_options whole = *problem;
    for (int i = 1; i < SGM_KERNEL_SIZES; i++)
        if (whole.sizes[i] == 0)
            whole.sizes[i] = whole.sizes[i - 1];
    SGM_TRY(examples->plan(device, &whole, examples->variant, call));
    for (int i = 0; i < call->inputs + call->outputs; i++)
        SGM_TRY(give_buffer(device, &call->arrays[i]));
    return SGM_OK;
}

sgm_status sgm_example_run(sgm_device *device, const sgm_example_call *call)
{
    if (!call->plan)
        return sgm_copy(device, NULL, &call->arrays[0], &call->arrays[1]);
    sgm_call whole = SGM_CALL_DEFAULTS;
    whole.inputs = call->arrays;
    whole.input_count = call->inputs;
    whole.outputs = call->arrays + call->inputs;
    whole.output_count = call->outputs;
    return sgm_submit(call->plan, &whole);
}

void sgm_example_release(sgm_example_call *call)
{
    sgm_plan_free(call->plan);
    for (int i = 0; i < SGM_MAX_OPERANDS; i++)
        sgm_buffer_free(call->arrays[i].buffer);
}
