/* Checking and describing a problem of densities. To the driver a set is one wide output sample. */
#include "ops/density/density.h"

#include "base/memory.h"
#include "plan/driver.h"

#include <float.h>

/* R bins on a power of two, and on no fewer than this. */
#define LEAST_GRID 512

/* What a value and a point of the grid cost, as arithmetic at the device's best rate. */
#define OPERATIONS_A_VALUE 200
#define OPERATIONS_A_POINT 600

/* Enough to fill a GPU, and a few hundredths of a second on one core. */
#define TRIAL_SETS 2048
#define TRIAL_VALUES (1 << 22)

sgm_range sgm_density_set(const sgm_density *density, const sgm_piece *piece, int64_t set)
{
    const sgm_density_options *options = &density->options;
    const int64_t samples = piece->operands[0].samples;
    if (options->segment == 0)
        return (sgm_range){0, samples};
    const int64_t begin = (piece->output_position + set) * options->hop - piece->input_position;
    return (sgm_range){sgm_clamp(begin, 0, samples),
                       sgm_clamp(begin + options->segment, 0, samples)};
}

double sgm_density_operations(const sgm_density *density, const sgm_piece *piece)
{
    const double values = (double)sgm_range_size(sgm_density_set(density, piece, 0));
    const double grid = (double)density->grid;
    return OPERATIONS_A_VALUE * values + OPERATIONS_A_POINT * grid * grid / LEAST_GRID;
}

static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range sets)
{
    return (sgm_range){sgm_density_set(problem->parameters, call, sets.begin).begin,
                       sgm_density_set(problem->parameters, call, sets.end - 1).end};
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_density *density = problem->parameters;
    const int64_t sets = call->operands[SGM_DENSITY_SUMMARIES].samples;
    for (int i = SGM_DENSITY_SUMMARIES; i < sgm_operand_count(problem); i++)
        if (call->operands[i].samples != sets)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the outputs have %" PRId64 " and %" PRId64
                            " sets; they must have the same number",
                            sets, call->operands[i].samples);
    const int64_t most = density->options.segment ? SGM_MAX_POSITION / density->options.hop : 1;
    if (call->output_position + sets > most)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the outputs reach to set %" PRId64 ", and a channel has only %" PRId64,
                        call->output_position + sets, most);
    return SGM_OK;
}

static bool has_gaps(const sgm_array *peaks)
{
    const int last = peaks->axes - 1;
    return sgm_array_count(peaks, peaks->axes) > 0 &&
           (peaks->stride[last] != 1 ||
            (peaks->size[last - 1] > 1 && peaks->stride[last - 1] != SGM_DENSITY_PEAK_FIELDS));
}

/* Makes one axis of the peaks and their fields. */
static sgm_status join_peak_axes(int64_t room, sgm_array *peaks)
{
    const int last = peaks->axes - 1;
    if (last == 0 || peaks->size[last - 1] != room ||
        peaks->size[last] != SGM_DENSITY_PEAK_FIELDS || has_gaps(peaks))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the peaks must end with axes of sizes %" PRId64 " and %d, with no gaps",
                        room, SGM_DENSITY_PEAK_FIELDS);
    peaks->axes--;
    peaks->size[last - 1] *= SGM_DENSITY_PEAK_FIELDS;
    peaks->stride[last - 1] = 1;
    return SGM_OK;
}

static sgm_status add_axis_of_one_set(sgm_array *output)
{
    if (output->axes == SGM_MAX_AXES)
        return sgm_fail(SGM_ERROR_LIMIT, "an output has %d channel axes; a density allows %d",
                        SGM_MAX_AXES - 1, SGM_MAX_AXES - 2);
    const int last = output->axes++;
    output->size[last] = output->size[last - 1];
    output->stride[last] = output->stride[last - 1];
    output->size[last - 1] = 1;
    output->stride[last - 1] = output->size[last];
    return SGM_OK;
}

/* Gives each output the shape [channels..., sets, width], which the usual cutter takes. */
static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const sgm_density *density = solver->problem->parameters;
    sgm_array outputs[SGM_MAX_OPERANDS];
    for (int i = 0; i < call->output_count; i++) {
        outputs[i] = call->outputs[i];
        SGM_TRY(sgm_check_shape(&outputs[i], "an output"));
        if (SGM_DENSITY_SUMMARIES + i == density->peaks)
            SGM_TRY(join_peak_axes(density->options.peak_room, &outputs[i]));
        if (density->options.segment == 0)
            SGM_TRY(add_axis_of_one_set(&outputs[i]));
    }
    sgm_call reshaped = *call;
    reshaped.outputs = outputs;
    return sgm_cut_channels(solver, &reshaped, drive);
}

static const sgm_operation operation = {
    .name = "density",
    .cpu_candidates = sgm_density_cpu_candidates,
    .gpu_candidates = sgm_density_gpu_candidates,
    .kernels = (const char *const[]){sgm_density_ranks_kernel, sgm_density_summary_kernel,
                                     sgm_density_bins_kernel, sgm_density_smooth_kernel,
                                     sgm_density_curve_kernel, NULL},
    .check = check_call,
    .needs = needs,
    .cut = cut,
};

static sgm_status check_sizes(const sgm_density_options *options)
{
    if (options->segment < 0 || options->segment >= SGM_MAX_POSITION || options->hop < 0 ||
        options->hop >= SGM_MAX_POSITION || (options->hop > 0 && options->segment == 0))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "segment is %" PRId64 " and hop is %" PRId64
                        "; both must be 0 to 2^60 - 1, and a hop needs a segment",
                        options->segment, options->hop);
    if (options->points < 2 || options->points > SGM_MAX_DENSITY_POINTS)
        return sgm_fail(options->points < 2 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "points is %" PRId64 "; it must be 2 to %d", options->points,
                        SGM_MAX_DENSITY_POINTS);
    if (options->peak_room < 0 || options->peak_room > SGM_MAX_DENSITY_POINTS)
        return sgm_fail(options->peak_room < 0 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "peak_room is %" PRId64 "; it must be 0 to %d", options->peak_room,
                        SGM_MAX_DENSITY_POINTS);
    return SGM_OK;
}

static sgm_status check_number(const char *name, double value, double least, double most)
{
    if (!(value >= least && value <= most))
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %g; it must be %g to %g", name, value, least,
                        most);
    return SGM_OK;
}

static sgm_status check_numbers(const sgm_density_options *options, sgm_type type)
{
    const double least = type == SGM_F32 ? FLT_MIN : DBL_MIN;
    const double most = type == SGM_F32 ? FLT_MAX : DBL_MAX;
    if (options->bandwidth != 0)
        SGM_TRY(check_number("bandwidth", options->bandwidth, least, most));
    SGM_TRY(check_number("adjust", options->adjust, least, most));
    SGM_TRY(check_number("cut", options->cut, 0, most));
    if (!isnan(options->from))
        SGM_TRY(check_number("from", options->from, -most, most));
    if (!isnan(options->to))
        SGM_TRY(check_number("to", options->to, fmax(options->from, -most), most));
    return check_number("peak_threshold", options->peak_threshold, 0, 1);
}

static sgm_density density_of(sgm_density_options options, sgm_type type)
{
    options.candidate = NULL;
    options.hop = options.hop ? options.hop : options.segment;
    /* Lower peaks may be mere rounding, or the step where a Gaussian is cut off. */
    options.peak_threshold = fmax(options.peak_threshold, type == SGM_F32 ? 2e-6 : 1e-13);
    return (sgm_density){
        .options = options,
        .grid = (int64_t)1 << sgm_log2_up(sgm_max(options.points, LEAST_GRID)),
        .reach = type == SGM_F32 ? 6 : 9,
        .curves = options.curves ? SGM_DENSITY_SUMMARIES + 1 : 0,
        .peaks = options.peak_room ? SGM_DENSITY_SUMMARIES + 1 + options.curves : 0,
    };
}

static void describe_outputs(const sgm_density *density, sgm_problem *problem)
{
    const sgm_density_options *options = &density->options;
    const sgm_view *x = &problem->shape.operands[0];
    const int64_t sets = options->segment ? sgm_divide_up(x->samples, options->hop) : 1;
    sgm_problem_add_output(problem, x->type, SGM_DENSITY_FIELDS, sets, SGM_PLANAR);
    if (density->curves)
        sgm_problem_add_output(problem, x->type, (int)options->points, sets, SGM_PLANAR);
    if (density->peaks)
        sgm_problem_add_output(problem, x->type, (int)options->peak_room * SGM_DENSITY_PEAK_FIELDS,
                               sets, SGM_PLANAR);
    sgm_problem_set_cost(problem, sgm_density_operations(density, &problem->shape), x->type);
}

/* The tuner tries the shape as it is. */
static void shrink_for_trial(sgm_problem *problem)
{
    sgm_view *operands = problem->shape.operands;
    const int64_t rows = sgm_max(operands[0].rows, 1);
    for (int i = 0; i < sgm_operand_count(problem); i++)
        operands[i].samples =
            sgm_min(operands[i].samples, sgm_divide_up(i == 0 ? TRIAL_VALUES : TRIAL_SETS, rows));
}

sgm_status sgm_density_plan(sgm_device *device, const sgm_array *input,
                            const sgm_density_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_density_options chosen = SGM_DENSITY_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; a density takes float32 or float64, so convert it first",
                        sgm_type_name(input->type));
    SGM_TRY(check_sizes(&chosen));
    SGM_TRY(check_numbers(&chosen, input->type));

    sgm_density *density = sgm_allocate(1, sizeof *density);
    if (!density)
        return SGM_ERROR_MEMORY;
    *density = density_of(chosen, input->type);
    sgm_problem problem = {.operation = &operation, .parameters = density};
    sgm_problem_add(&problem, input, false);
    describe_outputs(density, &problem);
    shrink_for_trial(&problem);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
