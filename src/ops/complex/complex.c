#include "ops/complex/complex.h"

#include "base/memory.h"

#include <stdio.h>

static const sgm_operation operation = {
    .name = "complex function",
    .cpu_candidates = sgm_complex_cpu_candidates,
    .gpu_candidates = sgm_complex_gpu_candidates,
    .kernels = (const char *const[]){sgm_complex_kernel, NULL},
    .in_place = true,
};

/* Floating-point operations for each element, roughly. */
static const double operations[] = {
    [SGM_COMPLEX_MULTIPLY] = 6, [SGM_COMPLEX_CONJUGATE] = 1, [SGM_COMPLEX_MAGNITUDE] = 20,
    [SGM_COMPLEX_POWER] = 3,    [SGM_COMPLEX_PHASE] = 60,
};

/* Rows without gaps are one long run, which matters when they are short. */
static void join_rows(sgm_complex_work *work)
{
    for (int i = 0; i < 6; i++)
        if (!sgm_view_is_packed(&work->views[i / 2][i % 2], SGM_PLANAR))
            return;
    for (int i = 0; i < 6; i++) {
        sgm_view *view = &work->views[i / 2][i % 2];
        view->samples *= view->rows;
        view->rows = 1;
        view->sample_stride = 1;
    }
}

sgm_complex_work sgm_complex_work_of(const sgm_problem *problem, const sgm_piece *piece)
{
    const sgm_complex_options *options = problem->parameters;
    const bool split = !sgm_type_is_complex(piece->operands[0].type);
    const int b = options->function == SGM_COMPLEX_MULTIPLY ? 1 + split : 0;
    const int places[3][2] = {
        [SGM_A] = {0, split},
        [SGM_B] = {b, b + split},
        [SGM_Y] = {problem->inputs, problem->inputs + problem->outputs - 1},
    };
    sgm_complex_work work = {options->function, options->conjugate, split, {{{0}}}};
    for (int i = 0; i < 6; i++) {
        const sgm_view *view = &piece->operands[places[i / 2][i % 2]];
        work.views[i / 2][i % 2] =
            problem->layouts[0] == SGM_PLANAR ? *view : sgm_view_transposed(view);
    }
    join_rows(&work);
    return work;
}

static sgm_status check_options(const sgm_array *input, const sgm_complex_options *options)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (sgm_type_is_integer(input->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; it must be complex64 or complex128, or float32 or "
                        "float64 for separate real and imaginary parts",
                        sgm_type_name(input->type));
    if ((unsigned)options->function > SGM_COMPLEX_PHASE)
        return sgm_fail(SGM_ERROR_ARGUMENT, "function is %d, which is not an sgm_complex_function",
                        (int)options->function);
    if (options->function != SGM_COMPLEX_MULTIPLY && (options->conjugate || options->broadcast))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "conjugate and broadcast describe b, which only a product has; unset them");
    return SGM_OK;
}

static void add_operands(const sgm_array *input, const sgm_complex_options *options,
                         sgm_problem *problem)
{
    const int parts = sgm_type_is_complex(input->type) ? 1 : 2;
    for (int part = 0; part < parts; part++)
        sgm_problem_add(problem, input, false);
    for (int part = 0; part < parts && options->function == SGM_COMPLEX_MULTIPLY; part++) {
        if (options->broadcast)
            sgm_problem_add_broadcast(problem);
        else
            sgm_problem_add(problem, input, false);
    }
    const bool is_complex = sgm_gives_complex(options->function);
    sgm_array output = *input;
    output.type = is_complex ? input->type : sgm_real_type(input->type);
    for (int part = 0; part < (is_complex ? parts : 1); part++)
        sgm_problem_add(problem, &output, true);
}

sgm_status sgm_complex_plan(sgm_device *device, const sgm_array *input,
                            const sgm_complex_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_complex_options chosen = SGM_COMPLEX_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(input, &chosen));
    sgm_complex_options *kept = sgm_allocate(1, sizeof *kept);
    if (!kept)
        return SGM_ERROR_MEMORY;
    *kept = chosen;
    kept->candidate = NULL;

    sgm_problem problem = {.operation = &operation, .parameters = kept};
    add_operands(input, kept, &problem);
    sgm_problem_set_cost(&problem, operations[kept->function], input->type);
    snprintf(problem.key, sizeof problem.key, "%d %d", (int)kept->function, kept->broadcast);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
