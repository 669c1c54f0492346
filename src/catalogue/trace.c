#include "catalogue/trace.h"

#include "base/error.h"
#include "catalogue/call.h"
#include "catalogue/recorder.h"
#include "plan/plan.h"

#include <stdio.h>
#include <string.h>

typedef struct tracing {
    const sgm_examples *examples;
    const sgm_kernel_options *problem;
    sgm_example_call call;
    sgm_trace *trace;
} tracing;

const sgm_traced *sgm_trace_find(const sgm_trace *trace, const char *name)
{
    for (int i = 0; i < trace->kernel_count; i++)
        if (strcmp(trace->kernels[i].kernel.name, name) == 0)
            return &trace->kernels[i];
    return NULL;
}

static void append_list(char *text, size_t size, const char *label, const int64_t *values,
                        int count)
{
    for (int i = 0; i < count; i++)
        snprintf(text + strlen(text), size - strlen(text), "%s%s%" PRId64 "%s", i ? "" : label,
                 i ? ", " : " [", values[i], i == count - 1 ? "]" : "");
}

static void describe_array(const sgm_example_call *call, int index, char *text, size_t size)
{
    const sgm_array *array = &call->arrays[index];
    const bool is_input = index < call->inputs;
    snprintf(text, size, "%s %d, %s", is_input ? "input" : "output",
             is_input ? index : index - call->inputs, sgm_type_name(array->type));
    append_list(text, size, "", array->size, array->axes);
    append_list(text, size, " with strides", array->stride, array->axes);
}

static const char *other_contents(const tracing *job, const sgm_queue *queue,
                                  const sgm_buffer *buffer)
{
    for (int i = 0; job->call.plan && i < SGM_MAX_TABLES; i++)
        if (job->call.plan->solver.tables[i].buffer == buffer)
            return job->examples->table_is ? job->examples->table_is : "constants";
    if (queue->scratch[SGM_SLOT_TALLY] == buffer)
        return "32-bit counters that it adds to";
    for (int slot = 0; slot < SGM_SLOTS; slot++)
        if (queue->scratch[slot] == buffer)
            return "values on their way between launches";
    return "constants of the plan, as the source's opening comment lists them";
}

static sgm_kernel_buffer describe_binding(const tracing *job, const sgm_queue *queue,
                                          const sgm_binding *binding)
{
    sgm_kernel_buffer buffer = {.bytes = binding->offset + binding->size,
                                .by_value = binding->constant != NULL};
    snprintf(buffer.contents, sizeof buffer.contents, "%s",
             other_contents(job, queue, binding->buffer));
    for (int i = 0; i < job->call.inputs + job->call.outputs; i++)
        if (job->call.arrays[i].buffer == binding->buffer)
            describe_array(&job->call, i, buffer.contents, sizeof buffer.contents);
    return buffer;
}

static sgm_kernel_form form_of(const tracing *job, const sgm_device *device,
                               const sgm_kernel *kernel)
{
    sgm_kernel_form form = {

        .sizes_are = job->examples->sizes_are,
        .group_size = kernel->threads,
        .shared_bytes = kernel->shared_bytes,
    };
    if (!job->call.plan)
        return form;
    const sgm_cost *cost = &job->call.plan->problem.cost;
    const sgm_cost traffic_alone = {.bytes = cost->bytes};
    form.operations_a_byte = cost->operations / cost->bytes;
    form.bound_by_arithmetic =
        sgm_cost_seconds(device, cost) > sgm_cost_seconds(device, &traffic_alone);
    return form;
}

static sgm_status note_launch(void *user, const sgm_queue *queue, const void *program,
                              const sgm_kernel *kernel, const sgm_launch *launch)
{
    const tracing *job = user;
    sgm_trace *trace = job->trace;
    trace->launches++;
    if (sgm_trace_find(trace, kernel->name))
        return SGM_OK;
    if (trace->kernel_count == SGM_MAX_TRACED_KERNELS ||
        launch->args_size > sizeof trace->kernels->arguments)
        return sgm_fail(SGM_ERROR_LIMIT, "the catalogue has no room for this launch");

    sgm_traced *traced = &trace->kernels[trace->kernel_count++];
    *traced = (sgm_traced){
        .kernel = *kernel,
        .program = program,
        .problem = *job->problem,
        .form = form_of(job, queue->device, kernel),
        .groups = launch->groups,
        .argument_words = (int)(launch->args_size / sizeof(uint32_t)),
    };
    if (job->call.plan)
        traced->problem.candidate = sgm_plan_choice(job->call.plan);
    memcpy(traced->arguments, launch->args, launch->args_size);
    for (int slot = 0; slot < SGM_MAX_BINDINGS && launch->bindings[slot].buffer; slot++)
        traced->buffers[traced->buffer_count++] =
            describe_binding(job, queue, &launch->bindings[slot]);
    return SGM_OK;
}

static void note_other_candidates(const sgm_plan *plan, sgm_trace *trace)
{
    for (int i = 0; plan && i < plan->candidate_count; i++) {
        const sgm_candidate_info *info = &plan->candidates[i];
        if (!info->declined && strcmp(info->name, sgm_plan_choice(plan)) != 0)
            trace->others[trace->other_count++] = info->name;
    }
}

sgm_status sgm_trace_problem(sgm_device *recorder, const sgm_examples *examples,
                             const sgm_kernel_options *problem, sgm_trace *trace)
{
    trace->kernel_count = trace->launches = trace->other_count = 0;
    recorder->limits.shared_bytes = problem->shared_limit;
    tracing job = {.examples = examples, .problem = problem, .trace = trace};
    sgm_status status = sgm_example_prepare(recorder, examples, problem, &job.call);
    if (status == SGM_OK) {
        note_other_candidates(job.call.plan, trace);
        sgm_recorder_listen(recorder, note_launch, &job);
        status = sgm_example_run(recorder, &job.call);
        sgm_recorder_listen(recorder, NULL, NULL);
    }
    sgm_example_release(&job.call);
    return status;
}
