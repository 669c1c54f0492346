/* The inverse STFT: batches of segments are transformed back into scratch, and overlapped there. */
#include "base/memory.h"
#include "ops/spectrum/spectrum.h"
#include "ops/spectrum/steps.h"

#include <math.h>

/* Neighbouring batches both transform the segments at their seam, so a batch has at least this many
 * times as many as overlap at one sample. */
#define LEAST_OVERLAPS_A_BATCH 8

/* Where a piece's first output lies in its first segment. */
static int64_t first_sample(const sgm_segments *segments, const sgm_piece *piece)
{
    return piece->output_position + segments->margin - piece->input_position * segments->hop;
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const int64_t count = call->operands[0].samples;
    const int64_t samples = call->operands[1].samples;
    if (call->input_end > SGM_MAX_POSITION / segments->hop)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input reaches to segment %" PRId64 ", which lies past sample 2^60",
                        call->input_end);
    const int64_t start = call->input_position * segments->hop - segments->margin;
    const int64_t begin = sgm_max(start, 0);
    const int64_t end = count > 0 ? start + (count - 1) * segments->hop + segments->size : begin;
    if (samples > 0 && (call->output_position < begin || call->output_position + samples > end))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " samples from position %" PRId64
                        "; they must lie within the %" PRId64 " from position %" PRId64
                        " that the input's segments cover",
                        samples, call->output_position, end - begin, begin);
    return SGM_OK;
}

static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const int64_t first = first_sample(segments, call);
    const int64_t earliest = sgm_max(first + outputs.begin - (segments->size - 1), 0);
    return (sgm_range){
        sgm_divide_up(earliest, segments->hop),
        sgm_min((first + outputs.end - 1) / segments->hop + 1, call->operands[0].samples)};
}

static sgm_status run_batch(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                            sgm_range rows, sgm_range outputs)
{
    const sgm_spectrum *spectrum = solver->problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const sgm_range needed = needs(solver->problem, piece, outputs);
    const sgm_view spectra = sgm_view_part(&piece->operands[0], rows, needed);
    sgm_view frames = spectra;
    frames.type = piece->operands[1].type;
    frames.width = (int)segments->size;
    SGM_TRY(sgm_spectrum_scratch(queue, SGM_SLOT_SPECTRA, frames, &frames));
    const sgm_batch batch = {
        .frames = spectra.samples,
        .source = sgm_frames_of(&spectra),
        .sink = sgm_frames_of(&frames),
    };
    SGM_TRY(sgm_transform_run(sgm_solver_transform(solver, 0), queue, &batch));

    const sgm_view to = sgm_view_of_parts(sgm_view_part(&piece->operands[1], rows, outputs));
    const int64_t first = first_sample(segments, piece) + outputs.begin;
    const sgm_overlap_job job = {
        .frames = sgm_view_of_parts(frames),
        .to = to,
        .first = (first - needed.begin * segments->hop) * to.width,
        .hop = segments->hop * to.width,
        .window = solver->tables[0].host,
        .window_buffer = solver->tables[0].buffer,
    };
    return sgm_steps_on(queue)->overlap_add(queue, &job);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_spectrum *spectrum = solver->problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const sgm_view *output = &piece->operands[1];
    const int64_t room =
        sgm_spectrum_batch_bytes(solver->device) / (segments->size * sgm_view_sample_bytes(output));
    const int64_t overlapping = sgm_divide_up(segments->size, segments->hop);
    const int64_t least = LEAST_OVERLAPS_A_BATCH * overlapping;
    const int64_t all = piece->operands[0].samples;
    const bool interleaved = solver->problem->layouts[1] == SGM_INTERLEAVED;
    const int64_t rows =
        sgm_clamp(room / (interleaved ? sgm_min(least, all) : all), 1, output->rows);
    const int64_t count = sgm_max(room / rows, least);
    const int64_t samples = count >= all ? output->samples : (count - overlapping) * segments->hop;

    for (int64_t row = 0; row < output->rows; row += rows)
        for (int64_t t = 0; t < output->samples; t += samples)
            SGM_TRY(run_batch(solver, queue, piece,
                              (sgm_range){row, sgm_min(row + rows, output->rows)},
                              (sgm_range){t, sgm_min(t + samples, output->samples)}));
    return SGM_OK;
}

/* Both parts of a complex value have its weight. */
static sgm_status prepare(sgm_solver *solver)
{
    const sgm_spectrum *spectrum = solver->problem->parameters;
    const sgm_type type = solver->problem->shape.operands[1].type;
    const int parts = sgm_type_is_complex(type) ? 2 : 1;
    const int64_t count = spectrum->segments.size * parts;
    double *weights = sgm_allocate(count, sizeof *weights);
    if (!weights)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        weights[i] = spectrum->window[i / parts];
    const sgm_status status =
        sgm_solver_set_table(solver, 0, sgm_real_type(type), weights, count, 0);
    free(weights);
    return status;
}

static const sgm_operation operation = {
    .name = "inverse STFT",
    .cpu_candidates = sgm_transform_cpu_candidates,
    .gpu_candidates = sgm_transform_gpu_candidates,
    .kernels = (const char *const[]){sgm_fft_kernel, sgm_overlap_add_kernel, NULL},
    .check = check_call,
    .needs = needs,
};

/* Gives the window a peak of 1, with the same STFT, so that what counts as a gap has no unit. */
static void normalise_window(sgm_spectrum *spectrum)
{
    double peak = 0;
    for (int64_t i = 0; i < spectrum->segments.size; i++)
        peak = fmax(peak, fabs(spectrum->window[i]));
    for (int64_t i = 0; peak > 0 && i < spectrum->segments.size; i++)
        spectrum->window[i] /= peak;
    spectrum->scale *= peak;
}

static sgm_status check_overlap(const sgm_spectrum *spectrum)
{
    const sgm_segments *segments = &spectrum->segments;
    for (int64_t phase = 0; phase < segments->hop; phase++) {
        double sum = 0;
        for (int64_t i = phase; i < segments->size; i += segments->hop)
            sum += spectrum->window[i] * spectrum->window[i];
        if (sum <= SGM_LEAST_OVERLAP)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "with an overlap of %" PRId64
                            " the windows leave a gap at sample %" PRId64
                            " of each segment, so the STFT has no inverse; use more overlap, or "
                            "another window",
                            segments->size - segments->hop, phase);
    }
    return SGM_OK;
}

static sgm_recipe inverse_recipe(const sgm_spectrum *spectrum)
{
    const sgm_recipe *forward = &spectrum->work.recipes[0];
    return (sgm_recipe){
        .precision = forward->precision,
        .length = forward->length,
        .inverse = true,
        .scale = 1 / (spectrum->scale * (double)forward->length),
        .source = SGM_FORM_COMPLEX,
        .inputs = forward->outputs,
        .extension = spectrum->segments.one_sided ? SGM_EXTEND_HERMITIAN : SGM_EXTEND_ZEROS,
        .sink = forward->source,
        .outputs = forward->inputs,
        .rows = forward->rows,
        .frames = forward->frames,
    };
}

static sgm_problem describe(sgm_spectrum *spectrum, const sgm_array *output)
{
    const sgm_segments *segments = &spectrum->segments;
    const sgm_recipe *recipe = &spectrum->work.recipes[0];
    const int time = output->axes - 1;
    const sgm_view spectra = {
        .type = sgm_complex_type(output->type),
        .width = (int)segments->bins,
        .rows = sgm_array_count(output, time),
        .samples = sgm_divide_up(output->size[time] + segments->margin, segments->hop),
    };
    sgm_problem problem = {
        .operation = &operation,
        .parameters = spectrum,
        .inputs = 1,
        .wide[0] = true,
        .shape = {.operands = {sgm_view_packed(&spectra, SGM_PLANAR, NULL)},
                  .input_end = spectra.samples},
    };
    sgm_problem_add(&problem, output, true);
    sgm_spectrum_describe(&problem, (double)recipe->rows * (double)recipe->frames);
    return problem;
}

sgm_status sgm_istft_plan(sgm_device *device, const sgm_array *output,
                          const sgm_spectrum_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_spectrum_options chosen = SGM_STFT_DEFAULTS;
    SGM_TRY(sgm_spectrum_read_options(output, "the output", options, &chosen));
    if (chosen.detrend != SGM_DETREND_NONE)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "an STFT with detrending has no inverse; set detrend to SGM_DETREND_NONE");
    sgm_spectrum *spectrum = NULL;
    SGM_TRY(sgm_spectrum_create(output, &chosen, &spectrum));
    normalise_window(spectrum);
    const sgm_status status = check_overlap(spectrum);
    if (status != SGM_OK) {
        free(spectrum);
        return status;
    }
    spectrum->work.recipes[0] = inverse_recipe(spectrum);
    spectrum->work.prepare = prepare;
    spectrum->work.run = run;
    const sgm_problem problem = describe(spectrum, output);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
