/* The pointwise functions of a GPU. */
#include "ops/pointwise/pointwise.h"

#define THREADS 256

/* Samples a thread, all of whose loads are in flight at once. */
#define EACH 4

typedef struct pointwise_args {
    sgm_kernel_view x, y;
    uint32_t count, run, interleaved, first, function, edge;
    uint32_t start[2], step[3];
} pointwise_args;

static bool has_own_kernel(sgm_pointwise_function function)
{
    return function >= SGM_POINTWISE_MIX;
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_pointwise *own = solver->problem->parameters;
    if (has_own_kernel(own->function))
        return SGM_OK;
    return sgm_solver_set_table(solver, 0, solver->problem->shape.operands[1].type,
                                (double[]){own->low, own->high}, 2, 0);
}

static void leading_words(sgm_turn angle, int count, uint32_t *words)
{
    for (int i = 0; i < count; i++)
        words[i] = (uint32_t)(angle >> (96 - 32 * i));
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_pointwise *own = solver->problem->parameters;
    const sgm_view *x = &piece->operands[0];
    const sgm_view *y = &piece->operands[1];
    const bool interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED;
    const sgm_kernel kernel = {
        .name = "pointwise",
        .text = sgm_pointwise_kernel,
        .precision = sgm_real_type(y->type),
        .threads = THREADS,
        .defines = {{"FUNCTION", has_own_kernel(own->function) ? own->function : 0},
                    {"COMPLEX", sgm_type_is_complex(x->type)},
                    {"EACH", EACH}},
    };
    pointwise_args args = {
        .count = (uint32_t)(y->rows * y->samples),
        .run = (uint32_t)(interleaved ? y->rows : y->samples),
        .interleaved = interleaved,
        .first = (uint32_t)sgm_pointwise_first(own, piece),
        .function = own->function,
        .edge = own->reach.edge,
    };
    leading_words(own->step * (uint64_t)piece->input_position, 2, args.start);
    leading_words(own->step, 3, args.step);
    sgm_launch launch = {
        .groups = sgm_divide_up(args.count, (int64_t)THREADS * EACH),
        .args = &args,
        .args_size = sizeof args,
    };
    args.x = sgm_bind_view(x, &launch.bindings[0]);
    args.y = sgm_bind_view(y, &launch.bindings[1]);
    const sgm_table *limits = &solver->tables[0];
    if (limits->buffer)
        launch.bindings[2] =
            (sgm_binding){limits->buffer, 0, 2 * sgm_view_sample_bytes(y), limits->host};
    return sgm_kernel_launch(queue, &kernel, &launch);
}

const sgm_candidate *const sgm_pointwise_gpu_candidates[] = {
    &(const sgm_candidate){.name = "direct", .prepare = prepare, .run = run},
    NULL,
};
