/* Convolution and correlation, by causal FIRs whose outputs go on past the signal's end.
 *
 * A FIR is real, so it takes a complex channel as one of twice as many values, the parts in turn.
 * Real taps then have zeros between them. Complex taps need a filter for each part of the result,
 * and of a complex channel's outputs every second one is that part. */
#include "sigmill/convolve.h"

#include "base/memory.h"
#include "ops/fir/fir.h"
#include "plan/plan.h"
#include "plan/repack.h"
#include "plan/split.h"

/* Complex work is cut to this many times the staging size. That bounds the scratch, and keeps a
 * doubled length within a kernel's indices. */
#define MOST_OVER_STAGING 4

typedef struct convolution {
    sgm_convolve_mode mode;
    int64_t tap_count;
    sgm_plan *filters[2]; /* the second is for complex taps */
} convolution;

/* The mode's results, among the full ones. */
static sgm_range kept(sgm_convolve_mode mode, int64_t samples, int64_t taps)
{
    if (samples == 0)
        return (sgm_range){0, 0};
    if (mode == SGM_CONVOLVE_SAME)
        return (sgm_range){(taps - 1) / 2, (taps - 1) / 2 + samples};
    if (mode == SGM_CONVOLVE_VALID)
        return (sgm_range){sgm_min(samples, taps) - 1, sgm_max(samples, taps)};
    return (sgm_range){0, samples + taps - 1};
}

int64_t sgm_convolve_length(int64_t samples, int64_t tap_count, sgm_convolve_mode mode)
{
    if ((unsigned)mode > SGM_CONVOLVE_VALID || samples < 0 || samples > SGM_MAX_POSITION ||
        tap_count < 1 || tap_count > SGM_MAX_TAPS)
        return 0;
    return sgm_range_size(kept(mode, samples, tap_count));
}

/* The full result that the piece's first output is. */
static int64_t first_result(const convolution *own, const sgm_piece *piece)
{
    return kept(own->mode, piece->input_end, own->tap_count).begin + piece->output_position;
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const convolution *own = problem->parameters;
    SGM_TRY(sgm_check_whole_input(call));
    const int64_t results = sgm_convolve_length(call->input_end, own->tap_count, own->mode);
    if (call->output_position + call->operands[1].samples > results)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " samples from position %" PRId64
                        "; they must lie within the %" PRId64 " results of this mode",
                        call->operands[1].samples, call->output_position, results);
    return SGM_OK;
}

static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const convolution *own = problem->parameters;
    const int64_t shift = first_result(own, call) - call->input_position;
    return (sgm_range){sgm_max(outputs.begin + shift - (own->tap_count - 1), 0),
                       sgm_min(outputs.end + shift, call->operands[0].samples)};
}

/* Both parts in turn, if the view is complex. It is then planar. */
static sgm_view values_of(const sgm_view *view)
{
    sgm_view real = sgm_view_component(view, 0);
    if (sgm_type_is_complex(view->type)) {
        real.samples *= 2;
        real.sample_stride = 1;
    }
    return real;
}

/* The output has the input's type. */
static sgm_status filter(const convolution *own, int index, sgm_queue *queue,
                         const sgm_piece *piece, const sgm_view *output)
{
    const int64_t parts = sgm_part_count(output->type);
    const sgm_piece real = {
        .operands = {values_of(&piece->operands[0]), values_of(output)},
        .input_position = parts * piece->input_position,
        .output_position = parts * first_result(own, piece),
        .input_end = parts * piece->input_end,
    };
    const sgm_solver *solver = &own->filters[index]->solver;
    return solver->candidate->run(solver, queue, &real);
}

static sgm_status convolve(const sgm_problem *problem, sgm_queue *queue, const sgm_piece *piece)
{
    const convolution *own = problem->parameters;
    const sgm_view *y = &piece->operands[1];
    if (!own->filters[1])
        return filter(own, 0, queue, piece, y);
    sgm_view shape = *y;
    shape.type = piece->operands[0].type;
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_SPECTRA, sgm_view_bytes(&shape), &scratch));
    const sgm_view filtered = sgm_buffer_view(scratch, &shape, problem->layouts[0]);
    const sgm_view from = sgm_view_component(&filtered, sgm_type_is_complex(shape.type));
    for (int part = 0; part < 2; part++) {
        const sgm_view to = sgm_view_component(y, part);
        SGM_TRY(filter(own, part, queue, piece, &filtered));
        SGM_TRY(sgm_repack(queue, &from, &to));
    }
    return SGM_OK;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_problem *problem = solver->problem;
    const sgm_view *y = &piece->operands[1];
    if (!sgm_type_is_complex(y->type))
        return convolve(problem, queue, piece);
    sgm_split split;
    SGM_TRY(sgm_split_choose(solver, piece,
                             MOST_OVER_STAGING * solver->device->limits.staging_bytes, &split));
    for (int64_t row = 0; row < y->rows; row += split.rows) {
        const sgm_range rows = {row, sgm_min(row + split.rows, y->rows)};
        for (int64_t t = 0; t < y->samples; t += split.outputs) {
            const sgm_range outputs = {t, sgm_min(t + split.outputs, y->samples)};
            const sgm_piece part =
                sgm_piece_part(problem, piece, rows, needs(problem, piece, outputs), outputs);
            SGM_TRY(convolve(problem, queue, &part));
        }
    }
    return SGM_OK;
}

static void release(void *parameters)
{
    convolution *own = parameters;
    sgm_plan_free(own->filters[0]);
    sgm_plan_free(own->filters[1]);
}

static const sgm_candidate *const candidates[] = {
    &(const sgm_candidate){.name = "fir", .run = run},
    NULL,
};

static const sgm_operation operation = {
    .name = "convolution",
    .cpu_candidates = candidates,
    .gpu_candidates = candidates,
    .kernels = (const char *const[]){NULL},
    .check = check_call,
    .needs = needs,
    .release = release,
};

static sgm_status check_options(const sgm_array *input, const sgm_convolve_options *options)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (sgm_type_is_integer(input->type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; a convolution takes float32, float64, complex64 or "
                        "complex128, so convert it first",
                        sgm_type_name(input->type));
    if ((unsigned)options->mode > SGM_CONVOLVE_VALID)
        return sgm_fail(SGM_ERROR_ARGUMENT, "mode is %d, which is not an sgm_convolve_mode",
                        (int)options->mode);
    const int64_t most = SGM_MAX_TAPS / sgm_part_count(input->type);
    if (options->tap_count < 1 || options->tap_count > most)
        return sgm_fail(options->tap_count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the kernel has %" PRId64 " taps; 1 to %" PRId64 " are allowed for %s",
                        options->tap_count, most, sgm_type_name(input->type));
    SGM_REQUIRE(options->taps);
    return sgm_check_taps(options->taps, options->tap_count, 1 + options->complex_taps,
                          sgm_real_type(input->type));
}

/* Writes into zeros the taps of the filter for one part of the result. With complex taps and a
 * complex signal, the odd outputs are used: there odd taps meet real parts, and even ones imaginary
 * parts. */
static void write_taps(const sgm_convolve_options *options, bool correlates, int64_t signal_parts,
                       int part, double *taps)
{
    const int64_t count = options->tap_count;
    for (int64_t k = 0; k < count; k++) {
        const int64_t source = correlates ? count - 1 - k : k;
        if (!options->complex_taps) {
            taps[signal_parts * k] = options->taps[source];
            continue;
        }
        const double real = options->taps[2 * source];
        const double imaginary = (correlates ? -1 : 1) * options->taps[2 * source + 1];
        taps[signal_parts * (k + 1) - 1] = part == 0 ? real : imaginary;
        if (signal_parts == 2)
            taps[2 * k] = part == 0 ? -imaginary : real;
    }
}

static sgm_status plan_filter(sgm_device *device, const sgm_problem *whole,
                              const sgm_convolve_options *options, bool correlates, int part)
{
    convolution *own = whole->parameters;
    const int64_t parts = sgm_part_count(whole->shape.operands[0].type);
    sgm_fir_options fir = SGM_FIR_DEFAULTS;
    fir.candidate = part == 0 ? options->candidate : sgm_plan_choice(own->filters[0]);
    fir.tap_count = parts * own->tap_count - (options->complex_taps ? 0 : parts - 1);
    double *taps = sgm_allocate(fir.tap_count, sizeof *taps);
    if (!taps)
        return SGM_ERROR_MEMORY;
    write_taps(options, correlates, parts, part, taps);
    fir.taps = taps;

    const sgm_view values = values_of(&whole->shape.operands[0]);
    const sgm_array input = sgm_in_buffer(sgm_view_array(&values), whole->resident);
    sgm_problem problem;
    const sgm_status status = sgm_fir_problem(&input, &fir, &problem);
    free(taps);
    SGM_TRY(status);

    /* The tuner is to see the outputs that will be asked for. */
    problem.outputs = 0;
    sgm_problem_add_output(&problem, input.type, 1, parts * whole->shape.operands[1].samples,
                           problem.layouts[0]);
    problem.shape.output_position = parts * first_result(own, &whole->shape);
    sgm_problem_set_cost(&problem, sgm_fir_operations(&fir), input.type);
    return sgm_plan_create(device, &problem, fir.candidate, options->tune, &own->filters[part]);
}

static sgm_status plan_filters(sgm_device *device, const sgm_problem *whole,
                               const sgm_convolve_options *options, bool correlates)
{
    const convolution *own = whole->parameters;
    SGM_TRY(plan_filter(device, whole, options, correlates, 0));
    if (options->complex_taps)
        SGM_TRY(plan_filter(sgm_plan_device(own->filters[0]), whole, options, correlates, 1));
    return SGM_OK;
}

static void add_operands(const sgm_array *input, const sgm_convolve_options *options,
                         sgm_problem *problem)
{
    const int time = input->axes - 1;
    const sgm_array planar = sgm_in_buffer(
        sgm_planar(NULL, input->type, sgm_array_count(input, time), input->size[time]),
        input->buffer);
    sgm_problem_add(problem, sgm_type_is_complex(input->type) ? &planar : input, false);
    sgm_problem_add_output(
        problem, options->complex_taps ? sgm_complex_type(input->type) : input->type, 1,
        sgm_convolve_length(input->size[time], options->tap_count, options->mode),
        problem->layouts[0]);
}

static sgm_status make_plan(sgm_device *device, const sgm_array *input,
                            const sgm_convolve_options *options, bool correlates, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_convolve_options chosen = SGM_CONVOLVE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(check_options(input, &chosen));
    convolution *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    *own = (convolution){.mode = chosen.mode, .tap_count = chosen.tap_count};
    sgm_problem problem = {.operation = &operation, .parameters = own};
    add_operands(input, &chosen, &problem);

    const sgm_status status = plan_filters(device, &problem, &chosen, correlates);
    if (status != SGM_OK) {
        release(own);
        free(own);
        return status;
    }
    problem.delegate = own->filters[0];
    problem.cost = own->filters[0]->problem.cost;
    problem.cost.operations *= 1 + chosen.complex_taps;
    return sgm_plan_create(sgm_plan_device(own->filters[0]), &problem, NULL, SGM_TUNE_OFF, plan);
}

sgm_status sgm_convolve_plan(sgm_device *device, const sgm_array *input,
                             const sgm_convolve_options *options, sgm_plan **plan)
{
    return make_plan(device, input, options, false, plan);
}

sgm_status sgm_correlate_plan(sgm_device *device, const sgm_array *input,
                              const sgm_convolve_options *options, sgm_plan **plan)
{
    return make_plan(device, input, options, true, plan);
}
