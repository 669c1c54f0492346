/* The STFT and the spectrogram: one transform from the signal to the output. */
#include "base/error.h"
#include "ops/spectrum/spectrum.h"

/* Where a piece's first segment begins in its input. */
static int64_t first_sample(const sgm_segments *segments, const sgm_piece *piece)
{
    return piece->output_position * segments->hop - segments->margin - piece->input_position;
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const int64_t samples = call->operands[0].samples;
    const int64_t count = call->operands[1].samples;
    SGM_TRY(sgm_spectrum_check_length(segments->size, samples > 0 ? call->input_end : 0));
    const int64_t begin = sgm_divide_up(call->input_position, segments->hop);
    const int64_t end = sgm_max(sgm_segment_count(segments, call->input_end), begin);
    if (call->output_position < begin || call->output_position + count > end)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " segments from position %" PRId64
                        "; they must lie within the input's %" PRId64 " from position %" PRId64,
                        count, call->output_position, end - begin, begin);
    return SGM_OK;
}

/* With the samples that fold into view at the ends, so that a piece may pass for the signal. */
static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const sgm_segments *segments = &spectrum->segments;
    const int64_t samples = call->operands[0].samples;
    const int64_t first = first_sample(segments, call);
    const int64_t begin = first + outputs.begin * segments->hop;
    const int64_t end = first + (outputs.end - 1) * segments->hop + segments->size;
    const int64_t past = sgm_clamp(end - samples, 0, segments->margin);
    return (sgm_range){sgm_clamp(begin, 0, sgm_max(samples - 1 - past, 0)),
                       sgm_min(sgm_max(end, 1 - begin), samples)};
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_spectrum *spectrum = solver->problem->parameters;
    const sgm_batch batch = {
        .frames = piece->operands[1].samples,
        .source.views = {piece->operands[0]},
        .sink = sgm_frames_of(&piece->operands[1]),
        .first = first_sample(&spectrum->segments, piece),
        .margin = spectrum->segments.margin,
        .edge = spectrum->segments.edge,
    };
    return sgm_transform_run(sgm_solver_transform(solver, 0), queue, &batch);
}

static const char *const kernels[] = {sgm_fft_kernel, NULL};

#define OPERATION(title)                                                                         \
    {                                                                                            \
        .name = (title), .cpu_candidates = sgm_transform_cpu_candidates,                         \
        .gpu_candidates = sgm_transform_gpu_candidates, .kernels = kernels, .check = check_call, \
        .needs = needs,                                                                          \
    }

static const sgm_operation stft = OPERATION("STFT");
static const sgm_operation spectrogram = OPERATION("spectrogram");

static sgm_status make_plan(const sgm_operation *operation, sgm_device *device,
                            const sgm_array *input, const sgm_spectrum_options *options,
                            sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_spectrum_options chosen = SGM_SPECTRUM_DEFAULTS;
    if (operation == &stft)
        chosen = (sgm_spectrum_options)SGM_STFT_DEFAULTS;
    SGM_TRY(sgm_spectrum_read_options(input, "the input", options, &chosen));
    SGM_TRY(sgm_spectrum_check_length(chosen.segment, input->size[input->axes - 1]));
    sgm_spectrum *spectrum = NULL;
    SGM_TRY(sgm_spectrum_create(input, &chosen, &spectrum));
    spectrum->work.run = run;

    sgm_recipe *recipe = &spectrum->work.recipes[0];
    sgm_type type = sgm_complex_type(input->type);
    if (operation == &spectrogram) {
        type = recipe->precision;
        recipe->sink = SGM_FORM_POWER;
        recipe->one_sided = spectrum->segments.one_sided;
    }
    sgm_problem problem = {.operation = operation, .parameters = spectrum, .wide[1] = true};
    sgm_problem_add(&problem, input, false);
    sgm_problem_add_output(&problem, type, (int)recipe->outputs, recipe->frames, SGM_PLANAR);
    recipe->source_layout = problem.layouts[0];
    sgm_spectrum_describe(&problem, (double)recipe->rows * (double)recipe->frames);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

sgm_status sgm_stft_plan(sgm_device *device, const sgm_array *input,
                         const sgm_spectrum_options *options, sgm_plan **plan)
{
    return make_plan(&stft, device, input, options, plan);
}

sgm_status sgm_spectrogram_plan(sgm_device *device, const sgm_array *input,
                                const sgm_spectrum_options *options, sgm_plan **plan)
{
    return make_plan(&spectrogram, device, input, options, plan);
}
