#include "ops/fft/fft.h"

#include "base/memory.h"
#include "plan/plan.h"

#include <math.h>
#include <stdio.h>

sgm_status sgm_fft_check_length(int64_t length)
{
    if (length < 1 || length > SGM_MAX_FFT_LENGTH)
        return sgm_fail(length < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the transform's length is %" PRId64 "; 1 to %d (2^28) are allowed", length,
                        SGM_MAX_FFT_LENGTH);
    return SGM_OK;
}

sgm_status sgm_fft_check_lengths(const sgm_problem *problem, const sgm_piece *call)
{
    for (int i = 0; i < sgm_operand_count(problem); i++)
        if (call->operands[i].samples != problem->shape.operands[i].samples)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the %s has a length of %" PRId64 "; the plan is for %" PRId64,
                            i < problem->inputs ? "input" : "output", call->operands[i].samples,
                            problem->shape.operands[i].samples);
    return SGM_OK;
}

sgm_frames sgm_fft_frames(const sgm_piece *piece, int first, int count)
{
    const int last = first + count - 1;
    return (sgm_frames){{piece->operands[first], piece->operands[last]},
                        {piece->plane_strides[first], piece->plane_strides[last]}};
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_problem *problem = solver->problem;
    const sgm_batch batch = {
        .frames = sgm_max(piece->planes, 1),
        .source = sgm_fft_frames(piece, 0, problem->inputs),
        .sink = sgm_fft_frames(piece, problem->inputs, problem->outputs),
    };
    return sgm_transform_run(sgm_solver_transform(solver, 0), queue, &batch);
}

static void release(void *parameters)
{
    sgm_fft *fft = parameters;
    for (int i = 0; i < fft->other_count; i++)
        sgm_plan_free(fft->others[i]);
}

static const sgm_operation operation = {
    .name = "FFT",
    .cpu_candidates = sgm_transform_cpu_candidates,
    .gpu_candidates = sgm_transform_gpu_candidates,
    .kernels = (const char *const[]){sgm_fft_kernel, NULL},
    .count_advice = ". Complex values planned with a real type are two arrays; for real values, "
                    "plan with SGM_FFT_FROM_REAL or SGM_FFT_TO_REAL",
    .in_place = true,
    .whole_rows = true,
    .any_strides = true,
    .check = sgm_fft_check_lengths,
    .cut = sgm_fft_cut,
    .release = release,
};

static sgm_status check_types(const sgm_array *input, const sgm_array *output, sgm_fft_kind kind)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    SGM_TRY(sgm_check_shape(output, "the output"));
    if (sgm_type_is_integer(input->type) ||
        sgm_real_type(input->type) != sgm_real_type(output->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s and the output %s; both must be float32 or complex64, or "
                        "both float64 or complex128",
                        sgm_type_name(input->type), sgm_type_name(output->type));
    const sgm_array *real = kind == SGM_FFT_FROM_REAL ? input : output;
    if (kind != SGM_FFT_COMPLEX && sgm_type_is_complex(real->type))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the %s is %s; for this kind of FFT it must be real",
                        real == input ? "input" : "output", sgm_type_name(real->type));
    return SGM_OK;
}

/* Gives the axes counted from the start. */
static sgm_status read_axes(const sgm_fft_options *options, int available, int *axes, int *count)
{
    if (options->axis_count < 0 || options->axis_count > available)
        return sgm_fail(SGM_ERROR_ARGUMENT, "axis_count is %d; the arrays have %d axes",
                        options->axis_count, available);
    if (options->axis_count > 0)
        SGM_REQUIRE(options->axes);
    *count = (int)sgm_max(options->axis_count, 1);
    unsigned seen = 0;
    for (int i = 0; i < *count; i++) {
        const int given = options->axis_count > 0 ? options->axes[i] : -1;
        if (given < -available || given >= available)
            return sgm_fail(SGM_ERROR_ARGUMENT, "there is no axis %d; the arrays have %d axes",
                            given, available);
        axes[i] = (given + available) % available;
        if (seen & 1U << axes[i])
            return sgm_fail(SGM_ERROR_ARGUMENT, "axis %d is listed twice", axes[i]);
        seen |= 1U << axes[i];
    }
    return SGM_OK;
}

static int64_t length_of(const sgm_fft *fft, int axis)
{
    return (fft->kind == SGM_FFT_TO_REAL ? &fft->output : &fft->input)->size[axis];
}

static sgm_status check_sizes(const sgm_fft *fft)
{
    if (fft->input.axes != fft->output.axes)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the input has %d axes and the output %d",
                        fft->input.axes, fft->output.axes);
    const sgm_array *spectrum = fft->kind == SGM_FFT_TO_REAL ? &fft->input : &fft->output;
    for (int axis = 0; axis < fft->input.axes; axis++) {
        const int64_t length = length_of(fft, axis);
        const bool halved = axis == fft->axis && fft->kind != SGM_FFT_COMPLEX;
        const int64_t wanted = halved ? length / 2 + 1 : length;
        const int64_t size = spectrum->size[axis];
        if (size != wanted && !(size == length && fft->kind == SGM_FFT_FROM_REAL))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "axis %d of the %s has a size of %" PRId64 "; for a length of %" PRId64
                            " it must be %" PRId64,
                            axis, spectrum == &fft->input ? "input" : "output", size, length,
                            wanted);
    }
    return SGM_OK;
}

static sgm_form form_of(const sgm_array *array, bool is_real)
{
    if (is_real)
        return SGM_FORM_REAL;
    return sgm_type_is_complex(array->type) ? SGM_FORM_COMPLEX : SGM_FORM_SPLIT;
}

static double scale_of(const sgm_fft_options *options, int64_t length)
{
    if (options->norm == SGM_NORM_ORTHO)
        return 1 / sqrt((double)length);
    return options->inverse == (options->norm == SGM_NORM_BACKWARD) ? 1 / (double)length : 1;
}

/* The spectrum that the other axes of a transform to real values leave for the last one. */
static sgm_array own_input(const sgm_fft *fft, int axis_count)
{
    if (fft->kind != SGM_FFT_TO_REAL || axis_count == 1)
        return fft->input;
    sgm_array spectrum = sgm_dense(NULL, fft->input.type, fft->input.axes, fft->input.size);
    spectrum.buffer = fft->input.buffer;
    return spectrum;
}

static void describe(sgm_fft *fft, const sgm_fft_options *options, int axis_count,
                     sgm_problem *problem)
{
    const sgm_array given = own_input(fft, axis_count);
    const sgm_array input = sgm_fft_turned(&given, fft->axis, &fft->output);
    const sgm_array output = sgm_fft_turned(&fft->output, fft->axis, &fft->output);
    const int64_t length = length_of(fft, fft->axis);
    sgm_recipe *recipe = &fft->work.recipes[0];
    *recipe = (sgm_recipe){
        .precision = sgm_real_type(input.type),
        .length = length,
        .inverse = options->inverse,
        .scale = scale_of(options, length),
        .source = form_of(&input, fft->kind == SGM_FFT_FROM_REAL),
        .inputs = input.size[input.axes - 1],
        .extension = fft->kind == SGM_FFT_TO_REAL ? SGM_EXTEND_HERMITIAN : SGM_EXTEND_ZEROS,
        .sink = form_of(&output, fft->kind == SGM_FFT_TO_REAL),
        .outputs = output.size[output.axes - 1],
        .rows = sgm_array_count(&input, input.axes - 1),
        .frames = 1,
    };
    fft->work.run = run;

    *problem = (sgm_problem){.operation = &operation, .parameters = fft};
    for (int part = 0; part <= (recipe->source == SGM_FORM_SPLIT); part++)
        sgm_problem_add(problem, &input, false);
    for (int part = 0; part <= (recipe->sink == SGM_FORM_SPLIT); part++)
        sgm_problem_add(problem, &output, true);
    recipe->source_layout = problem->layouts[0];
    recipe->sink_layout = problem->layouts[problem->inputs];
    sgm_problem_set_cost(problem, axis_count * sgm_transform_operations(length) / (double)length,
                         input.type);
    snprintf(problem->key, sizeof problem->key, "%" PRId64 " %d", length, (int)fft->kind);
}

/* A plan lists the candidates of its last axis, so one that is named may not suit another. */
static sgm_status plan_axis(sgm_device *device, const sgm_array *from, const sgm_array *to,
                            sgm_fft_options options, sgm_plan **plan)
{
    const sgm_status status = sgm_fft_plan(device, from, to, &options, plan);
    if (status != SGM_ERROR_UNSUPPORTED || !options.candidate)
        return status;
    options.candidate = NULL;
    return sgm_fft_plan(device, from, to, &options, plan);
}

/* The other axes are transformed in place where the values are complex: after the plan's own axis,
 * or before it if that leaves them real. */
static sgm_status plan_other_axes(sgm_plan *plan, sgm_fft_options options, const int *axes,
                                  int count)
{
    sgm_fft *fft = plan->problem.parameters;
    const bool before = fft->kind == SGM_FFT_TO_REAL;
    const sgm_array values = before ? own_input(fft, count) : fft->output;
    options.kind = SGM_FFT_COMPLEX;
    options.axis_count = 1;
    for (; fft->other_count < count - 1; fft->other_count++) {
        options.axes = &axes[fft->other_count];
        const sgm_array *from = before && fft->other_count == 0 ? &fft->input : &values;
        SGM_TRY(
            plan_axis(plan->solver.device, from, &values, options, &fft->others[fft->other_count]));
    }
    return SGM_OK;
}

static sgm_status check_options(const sgm_fft_options *options)
{
    if ((unsigned)options->kind > SGM_FFT_TO_REAL)
        return sgm_fail(SGM_ERROR_ARGUMENT, "kind is %d, which is not an sgm_fft_kind",
                        (int)options->kind);
    if ((unsigned)options->norm > SGM_NORM_FORWARD)
        return sgm_fail(SGM_ERROR_ARGUMENT, "norm is %d, which is not an sgm_norm",
                        (int)options->norm);
    return SGM_OK;
}

sgm_status sgm_fft_plan(sgm_device *device, const sgm_array *input, const sgm_array *output,
                        const sgm_fft_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_fft_options chosen = SGM_FFT_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(&chosen));
    SGM_TRY(check_types(input, output, chosen.kind));
    int axes[SGM_MAX_AXES] = {0};
    int count = 0;
    SGM_TRY(read_axes(&chosen, (int)sgm_min(input->axes, output->axes), axes, &count));
    const sgm_fft shapes = {
        .kind = chosen.kind, .axis = axes[count - 1], .input = *input, .output = *output};
    for (int i = 0; i < count; i++)
        SGM_TRY(sgm_fft_check_length(length_of(&shapes, axes[i])));
    SGM_TRY(check_sizes(&shapes));

    sgm_fft *fft = sgm_allocate(1, sizeof *fft);
    if (!fft)
        return SGM_ERROR_MEMORY;
    *fft = shapes;
    sgm_problem problem;
    describe(fft, &chosen, count, &problem);
    sgm_plan *made = NULL;
    SGM_TRY(sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, &made));
    const sgm_status status = plan_other_axes(made, chosen, axes, count);
    if (status == SGM_OK)
        *plan = made;
    else
        sgm_plan_free(made);
    return status;
}
