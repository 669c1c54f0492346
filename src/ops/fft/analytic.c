/* The analytic signal: the half spectrum goes into the output, and is transformed back in place. */
#include "base/memory.h"
#include "ops/fft/fft.h"

#include <stdio.h>

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_frames signal = sgm_fft_frames(piece, 0, 1);
    const sgm_frames result = sgm_fft_frames(piece, 1, 1);
    sgm_frames spectrum = result;
    spectrum.views[0].samples = spectrum.views[0].samples / 2 + 1;
    const int64_t frames = sgm_max(piece->planes, 1);
    const sgm_batch there = {.frames = frames, .source = signal, .sink = spectrum};
    const sgm_batch back = {.frames = frames, .source = spectrum, .sink = result};
    SGM_TRY(sgm_transform_run(sgm_solver_transform(solver, 0), queue, &there));
    return sgm_transform_run(sgm_solver_transform(solver, 1), queue, &back);
}

static const sgm_operation operation = {
    .name = "analytic signal",
    .cpu_candidates = sgm_transform_cpu_candidates,
    .gpu_candidates = sgm_transform_gpu_candidates,
    .kernels = (const char *const[]){sgm_fft_kernel, NULL},
    .whole_rows = true,
    .any_strides = true,
    .check = sgm_fft_check_lengths,
};

static void write_recipes(const sgm_view *signal, sgm_layout layout, sgm_recipe *recipes)
{
    recipes[0] = (sgm_recipe){
        .precision = signal->type,
        .length = signal->samples,
        .scale = 1 / (double)signal->samples,
        .source = SGM_FORM_REAL,
        .inputs = signal->samples,
        .sink = SGM_FORM_COMPLEX,
        .outputs = signal->samples / 2 + 1,
        .rows = signal->rows,
        .frames = 1,
        .source_layout = layout,
        .sink_layout = layout,
    };
    sgm_recipe *back = &recipes[1];
    *back = recipes[0];
    back->inverse = true;
    back->scale = 1;
    back->source = SGM_FORM_COMPLEX;
    back->inputs = recipes[0].outputs;
    back->extension = SGM_EXTEND_ANALYTIC;
    back->outputs = signal->samples;
}

sgm_status sgm_analytic_plan(sgm_device *device, const sgm_array *input,
                             const sgm_analytic_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_analytic_options chosen = SGM_ANALYTIC_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; the analytic signal is that of a float32 or float64 one",
                        sgm_type_name(input->type));
    const int64_t length = input->size[input->axes - 1];
    SGM_TRY(sgm_fft_check_length(length));
    sgm_transforming *work = sgm_allocate(1, sizeof *work);
    if (!work)
        return SGM_ERROR_MEMORY;
    work->run = run;

    sgm_problem problem = {.operation = &operation, .parameters = work};
    sgm_problem_add(&problem, input, false);
    sgm_problem_add_output(&problem, sgm_complex_type(input->type), 1, length, problem.layouts[0]);
    write_recipes(&problem.shape.operands[0], problem.layouts[0], work->recipes);
    sgm_problem_set_cost(&problem, 2 * sgm_transform_operations(length) / (double)length,
                         input->type);
    snprintf(problem.key, sizeof problem.key, "%" PRId64, length);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
