/* The plan of a covariance, whose calls are cut in time only. */
#include "ops/covariance/covariance.h"

#include "base/memory.h"
#include "plan/driver.h"

#include <stdio.h>

/* Each piece goes over the whole output, so none is cut shorter than this for mere comfort. */
#define SHORT_PIECE 512

/* The multiply-adds of the tuner's trial, as if the symmetry were not used, and its samples. */
#define TRIAL_WORK ((int64_t)1 << 34)
#define TRIAL_ELEMENTS ((int64_t)1 << 25)

sgm_status sgm_check_covariance_channels(int64_t channels)
{
    if (channels < 1 || channels > SGM_MAX_COVARIANCE_CHANNELS)
        return sgm_fail(channels < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "there are %" PRId64 " channels, and a covariance takes 1 to %d%s",
                        channels, SGM_MAX_COVARIANCE_CHANNELS, channels < 1 ? "" : "; pick fewer");
    return SGM_OK;
}

sgm_status sgm_check_covariance_count(int64_t samples, int64_t ddof)
{
    if (samples <= ddof)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "too few samples: there are %" PRId64
                        ", and a covariance with a ddof of %" PRId64 " needs more than that ddof",
                        samples, ddof);
    return SGM_OK;
}

sgm_status sgm_covariance_input(const sgm_array *input, sgm_type type, int64_t channels,
                                sgm_view *view)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->axes != 2)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the input has %d axes; it must be [channels, samples]",
                        input->axes);
    if (input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; a covariance takes float32 or float64, so convert it",
                        sgm_type_name(input->type));
    if (channels >= 0 && (input->type != type || input->size[0] != channels))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input has %" PRId64 " channels of %s; it must have %" PRId64 " of %s",
                        input->size[0], sgm_type_name(input->type), channels, sgm_type_name(type));
    *view = (sgm_view){input->type,      1,
                       input->size[0],   input->size[1],
                       input->stride[0], input->stride[1],
                       input->offset,    input->data,
                       input->buffer};
    return sgm_check_covariance_channels(view->rows);
}

sgm_status sgm_running_means(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                             sgm_view *means)
{
    if (solver->problem->outputs == 2) {
        *means = piece->operands[2];
        return SGM_OK;
    }
    sgm_view shape = piece->operands[1];
    shape.samples = 2;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_STATE, sgm_view_bytes(&shape), &scratch));
    *means = sgm_buffer_view(scratch, &shape, SGM_PLANAR);
    return SGM_OK;
}

static sgm_status check_output(const sgm_solver *solver, const char *name, sgm_array *array,
                               sgm_view *view)
{
    SGM_TRY(sgm_check_shape(array, name));
    if (array->type != view->type || array->axes != 2 || array->size[0] != view->rows ||
        array->size[1] != view->samples)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s must be [%" PRId64 ", %" PRId64 "] of %s", name,
                        view->rows, view->samples, sgm_type_name(view->type));
    SGM_TRY(sgm_check_array(solver->device, array, name, true));
    return sgm_covariance_input(array, view->type, view->rows, view);
}

static sgm_status check_call(const sgm_solver *solver, const sgm_call *call, sgm_piece *whole)
{
    static const char *const names[] = {"the input", "the covariance", "the means"};
    *whole = solver->problem->shape;
    sgm_view *x = &whole->operands[0];
    sgm_array arrays[3] = {call->inputs[0]};
    SGM_TRY(sgm_check_shape(&arrays[0], names[0]));
    SGM_TRY(sgm_check_array(solver->device, &arrays[0], names[0], false));
    SGM_TRY(sgm_covariance_input(&arrays[0], x->type, x->rows, x));
    for (int i = 1; i < SGM_COUNT_OF(arrays) && i <= call->output_count; i++) {
        arrays[i] = call->outputs[i - 1];
        SGM_TRY(check_output(solver, names[i], &arrays[i], &whole->operands[i]));
        for (int other = 0; other < i; other++)
            if (sgm_arrays_overlap(&arrays[other], &arrays[i]))
                return sgm_fail(SGM_ERROR_ARGUMENT, "%s overlaps %s; give it memory of its own",
                                names[i], names[other]);
    }
    const sgm_covariance_options *options = solver->problem->parameters;
    whole->sizes[SGM_DIVISOR] = x->samples - options->ddof;
    return sgm_check_covariance_count(x->samples, options->ddof);
}

static sgm_piece piece_of(const sgm_piece *whole, int64_t first, int64_t count)
{
    const sgm_view *x = &whole->operands[0];
    sgm_piece piece = *whole;
    piece.operands[0] = sgm_view_part(x, (sgm_range){0, x->rows},
                                      (sgm_range){first, sgm_min(first + count, x->samples)});
    piece.sizes[SGM_SAMPLES_BEFORE] = first;
    piece.accumulate = first > 0;
    return piece;
}

static int64_t piece_length(const sgm_solver *solver, const sgm_piece *whole, int64_t wanted_bytes)
{
    int64_t count = whole->operands[0].samples;
    for (; count > 1; count = sgm_divide_up(count, 2)) {
        const sgm_piece piece = piece_of(whole, 0, count);
        const sgm_excess excess = sgm_operand_excess(solver, &piece, 0, wanted_bytes);
        if (excess.possible <= 1 && (excess.wanted <= 1 || count <= SHORT_PIECE))
            break;
    }
    return count;
}

static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_piece whole;
    SGM_TRY(check_call(solver, call, &whole));
    const int64_t samples = whole.operands[0].samples;
    const int64_t count = piece_length(solver, &whole, sgm_drive_wanted_bytes(drive));
    SGM_TRY(sgm_drive_begin(drive, (double)samples, false));
    for (int64_t first = 0; first < samples; first += count) {
        const sgm_piece piece = piece_of(&whole, first, count);
        SGM_TRY(sgm_drive_piece(drive, &piece, first + count >= samples,
                                (double)piece.operands[0].samples));
    }
    return SGM_OK;
}

static const sgm_operation operation = {
    .name = "covariance",
    .cpu_candidates = sgm_covariance_cpu_candidates,
    .gpu_candidates = sgm_covariance_gpu_candidates,
    .kernels = (const char *const[]){sgm_covariance_centres_kernel, sgm_covariance_products_kernel,
                                     sgm_covariance_merge_kernel, NULL},
    .count_advice = "; the option `means` adds a second output",
    .all_rows = true,
    .cut = cut,
};

static sgm_problem problem_of(const sgm_array *input, sgm_covariance_options *options)
{
    const int64_t channels = input->size[0];
    sgm_problem problem = {.operation = &operation, .parameters = options};
    sgm_problem_add(&problem, input, false);
    sgm_problem_add_output(&problem, input->type, 1, channels, SGM_PLANAR);
    if (options->means)
        sgm_problem_add_output(&problem, input->type, 1, 2, SGM_PLANAR);
    sgm_problem_set_cost(&problem, (double)input->size[1], input->type);
    /* Which tiles waste least turns on more than the power of two. */
    snprintf(problem.key, sizeof problem.key, "%" PRId64, sgm_divide_up(channels, 32));

    sgm_view *tried = &problem.shape.operands[0];
    const int64_t most = sgm_min(TRIAL_WORK / channels, TRIAL_ELEMENTS) / channels;
    tried->samples = problem.shape.sizes[SGM_DIVISOR] = sgm_clamp(tried->samples, 1, most);
    return problem;
}

sgm_status sgm_covariance_plan(sgm_device *device, const sgm_array *input,
                               const sgm_covariance_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_covariance_options chosen = SGM_COVARIANCE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_view view;
    SGM_TRY(sgm_covariance_input(input, SGM_NO_TYPE, -1, &view));
    if (chosen.ddof < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT, "ddof is %" PRId64 "; it must be 0 or more",
                        chosen.ddof);
    sgm_covariance_options *kept = sgm_allocate(1, sizeof *kept);
    if (!kept)
        return SGM_ERROR_MEMORY;
    *kept = chosen;
    kept->candidate = NULL;
    const sgm_problem problem = problem_of(input, kept);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
