#include "ops/hold/hold.h"

#include "base/memory.h"

#include <string.h>

extern const char sgm_hold_kernel[];

#define THREADS 64

/* Of the call that a plan is made for. */
#define TYPICAL_OUTPUTS 1024

typedef struct hold_args {
    sgm_kernel_view x, y;
    uint32_t first, whole, phase, rest, up, x_parts, y_parts;
} hold_args;

sgm_reach sgm_hold_reach(int64_t up, int64_t down)
{
    const bool falls = down > up;
    return (sgm_reach){falls, sgm_divide_up(down, up) - 1, up, down, SGM_EDGE_NEAREST};
}

/* Where a piece's output begins in its input. */
static int64_t begin_of(const sgm_reach *reach, const sgm_piece *piece, int64_t output)
{
    return sgm_scale_down(piece->output_position + output, reach->down, reach->up) -
           piece->input_position;
}

static double real_part(const sgm_view *view, int64_t t)
{
    const void *at = sgm_view_at(view, 0, t);
    return sgm_real_type(view->type) == SGM_F32 ? *(const float *)at : *(const double *)at;
}

static int64_t first_change(const sgm_view *x, sgm_range span)
{
    const double held = real_part(x, sgm_max(span.begin - 1, 0));
    for (int64_t t = span.begin; t < sgm_min(span.end, x->samples); t++)
        if (real_part(x, t) != held)
            return t;
    return span.begin;
}

static sgm_status run_on_cpu(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    (void)queue;
    const sgm_reach *reach = solver->problem->parameters;
    const sgm_view *x = &piece->operands[0];
    const sgm_view *y = &piece->operands[1];
    const size_t size = sgm_type_size(y->type);
    const size_t copied = size < sgm_type_size(x->type) ? size : sgm_type_size(x->type);
    sgm_range span = {0, begin_of(reach, piece, 0)};
    for (int64_t j = 0; j < y->samples; j++) {
        span = (sgm_range){span.end, begin_of(reach, piece, j + 1)};
        char *output = sgm_view_at(y, 0, j);
        memcpy(output, sgm_view_at(x, 0, first_change(x, span)), copied);
        memset(output + copied, 0, size - copied);
    }
    return SGM_OK;
}

static sgm_kernel_view bind_parts(sgm_view view, sgm_binding *binding)
{
    view.width = (int)sgm_part_count(view.type);
    view.type = sgm_real_type(view.type);
    view.offset *= view.width;
    view.sample_stride *= view.width;
    return sgm_bind_view(&view, binding);
}

static sgm_status launch_some(const sgm_reach *reach, sgm_queue *queue, const sgm_piece *piece,
                              sgm_range outputs)
{
    const sgm_view *x = &piece->operands[0];
    const sgm_view y = sgm_view_part(&piece->operands[1], (sgm_range){0, 1}, outputs);
    const int64_t rest = reach->down % reach->up;
    hold_args args = {
        .first = (uint32_t)begin_of(reach, piece, outputs.begin),
        .whole = (uint32_t)(reach->down / reach->up),
        .phase =
            (uint32_t)((piece->output_position + outputs.begin) % reach->up * rest % reach->up),
        .rest = (uint32_t)rest,
        .up = (uint32_t)reach->up,
        .x_parts = (uint32_t)sgm_part_count(x->type),
        .y_parts = (uint32_t)sgm_part_count(y.type),
    };
    sgm_launch launch = {
        .groups = sgm_divide_up(y.samples, THREADS), .args = &args, .args_size = sizeof args};
    args.x = bind_parts(*x, &launch.bindings[0]);
    args.y = bind_parts(y, &launch.bindings[1]);
    const sgm_kernel kernel = {.name = "hold",
                               .text = sgm_hold_kernel,
                               .precision = sgm_real_type(y.type),
                               .threads = THREADS};
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status run_on_gpu(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_reach *reach = solver->problem->parameters;
    const int64_t count = piece->operands[1].samples;
    /* With so many outputs in a launch, the phase stays within 32 bits. */
    const int64_t most = (UINT32_MAX - reach->up + 1) / sgm_max(reach->down % reach->up, 1);
    for (int64_t first = 0; first < count; first += most)
        SGM_TRY(launch_some(reach, queue, piece, (sgm_range){first, sgm_min(first + most, count)}));
    return SGM_OK;
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_reach *reach = problem->parameters;
    const int64_t last = call->operands[1].samples - 1;
    if (last >= 0 &&
        (begin_of(reach, call, 0) < 0 || begin_of(reach, call, last) >= call->operands[0].samples))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the outputs must lie within the input");
    return SGM_OK;
}

static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const sgm_reach *reach = problem->parameters;
    return (sgm_range){sgm_max(begin_of(reach, call, outputs.begin) - reach->before, 0),
                       sgm_min(begin_of(reach, call, outputs.end - 1) + reach->after + 1,
                               call->operands[0].samples)};
}

static const sgm_operation operation = {
    .name = "hold",
    .cpu_candidates =
        (const sgm_candidate *const[]){&(const sgm_candidate){.name = "plain", .run = run_on_cpu},
                                       NULL},
    .gpu_candidates =
        (const sgm_candidate *const[]){&(const sgm_candidate){.name = "direct", .run = run_on_gpu},
                                       NULL},
    .kernels = (const char *const[]){sgm_hold_kernel, NULL},
    .check = check_call,
    .needs = needs,
};

sgm_status sgm_hold_plan(sgm_device *device, sgm_type from, sgm_type to, int64_t up, int64_t down,
                         sgm_plan **plan)
{
    sgm_reach *reach = sgm_allocate(1, sizeof *reach);
    if (!reach)
        return SGM_ERROR_MEMORY;
    *reach = sgm_hold_reach(up, down);
    const sgm_array input = sgm_planar(NULL, from, 1, sgm_scale_up(TYPICAL_OUTPUTS, down, up));
    sgm_problem problem = {.operation = &operation, .parameters = reach};
    sgm_problem_add(&problem, &input, false);
    sgm_problem_add_output(&problem, to, 1, TYPICAL_OUTPUTS, SGM_PLANAR);
    sgm_problem_set_cost(&problem, 1, sgm_real_type(to));
    return sgm_plan_create(device, &problem, NULL, SGM_TUNE_OFF, plan);
}
