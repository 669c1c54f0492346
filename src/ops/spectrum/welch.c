/* The plans of Welch's method, the cross-spectrum and the coherence. */
#include "base/error.h"
#include "ops/spectrum/average.h"
#include "ops/spectrum/steps.h"

/* The tuner tries a run whose complex spectra take about this much. */
#define TRIAL_BYTES (64 * SGM_MIB)

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_spectrum *spectrum = problem->parameters;
    const int64_t samples = call->operands[0].samples;
    const int64_t others = call->operands[problem->inputs - 1].samples;
    const int64_t bins = call->operands[problem->inputs].samples;
    if (others != samples)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the inputs have %" PRId64 " and %" PRId64
                        " samples; the %s needs equal lengths",
                        samples, others, problem->operation->name);
    if (bins != spectrum->segments.bins)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " bins; it must have %" PRId64, bins,
                        spectrum->segments.bins);
    return sgm_spectrum_check_length(spectrum->segments.size, samples);
}

static const char *const kernels[] = {sgm_fft_kernel,
                                      sgm_spectrum_sum_kernel,
                                      sgm_spectrum_products_kernel,
                                      sgm_spectrum_middles_kernel,
                                      sgm_coherence_kernel,
                                      NULL};

#define OPERATION(title)                                                                        \
    {                                                                                           \
        .name = (title), .cpu_candidates = sgm_transform_cpu_candidates,                        \
        .gpu_candidates = sgm_transform_gpu_candidates, .kernels = kernels, .whole_rows = true, \
        .check = check_call, .cut = sgm_average_cut,                                            \
    }

static const sgm_operation operations[] = {
    [SGM_PARTS_POWER] = OPERATION("Welch spectrum"),
    [SGM_PARTS_CROSS] = OPERATION("cross-spectrum"),
    [SGM_PARTS_COHERENCE] = OPERATION("coherence"),
};

static void shorten_for_trial(const sgm_spectrum *spectrum, sgm_problem *problem)
{
    const sgm_recipe *recipe = &spectrum->work.recipes[0];
    const int64_t bytes = 2 * (int64_t)sgm_type_size(recipe->precision) * recipe->outputs;
    const int64_t count =
        sgm_clamp(TRIAL_BYTES / (problem->inputs * bytes) / recipe->rows, 1, recipe->frames);
    sgm_piece *shape = &problem->shape;
    shape->sizes[SGM_RUN_SEGMENTS] = shape->sizes[SGM_ALL_SEGMENTS] = count;
    for (int i = 0; i < problem->inputs; i++) {
        shape->operands[i].samples = (count - 1) * recipe->hop + recipe->inputs;
        shape->operands[i] = sgm_view_packed(&shape->operands[i], problem->layouts[i], NULL);
    }
}

static sgm_problem describe(sgm_spectrum *spectrum, const sgm_array *input)
{
    const int parts = spectrum->parts;
    sgm_recipe *recipe = &spectrum->work.recipes[0];
    sgm_problem problem = {.operation = &operations[parts], .parameters = spectrum};
    sgm_problem_add(&problem, input, false);
    recipe->source_layout = problem.layouts[0];
    if (parts == SGM_PARTS_POWER) {
        recipe->sink = spectrum->median ? SGM_FORM_POWER : SGM_FORM_POWER_SUM;
        recipe->one_sided = spectrum->segments.one_sided;
    } else {
        sgm_problem_add(&problem, input, false);
    }
    const sgm_type type =
        parts == SGM_PARTS_CROSS ? sgm_complex_type(input->type) : recipe->precision;
    sgm_problem_add_output(&problem, type, 1, recipe->outputs, SGM_PLANAR);
    sgm_spectrum_describe(&problem, problem.inputs * (double)recipe->rows * (double)recipe->frames);
    shorten_for_trial(spectrum, &problem);
    return problem;
}

static sgm_status make_plan(int parts, sgm_device *device, const sgm_array *input,
                            const sgm_spectrum_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_spectrum_options chosen = SGM_SPECTRUM_DEFAULTS;
    SGM_TRY(sgm_spectrum_read_options(input, "the input", options, &chosen));
    SGM_TRY(sgm_spectrum_check_length(chosen.segment, input->size[input->axes - 1]));
    chosen.centred = chosen.padded = false;
    if (parts == SGM_PARTS_COHERENCE) {
        /* Any scale cancels, and this one keeps the powers in range. */
        chosen.scaling = SGM_SCALING_DENSITY;
        chosen.rate = 1;
        chosen.average = SGM_AVERAGE_MEAN;
    }
    sgm_spectrum *spectrum = NULL;
    SGM_TRY(sgm_spectrum_create(input, &chosen, &spectrum));
    spectrum->work.run = sgm_average_run;
    spectrum->parts = parts;
    spectrum->median = chosen.average == SGM_AVERAGE_MEDIAN;
    const sgm_problem problem = describe(spectrum, input);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

sgm_status sgm_welch_plan(sgm_device *device, const sgm_array *input,
                          const sgm_spectrum_options *options, sgm_plan **plan)
{
    return make_plan(SGM_PARTS_POWER, device, input, options, plan);
}

sgm_status sgm_csd_plan(sgm_device *device, const sgm_array *input,
                        const sgm_spectrum_options *options, sgm_plan **plan)
{
    return make_plan(SGM_PARTS_CROSS, device, input, options, plan);
}

sgm_status sgm_coherence_plan(sgm_device *device, const sgm_array *input,
                              const sgm_spectrum_options *options, sgm_plan **plan)
{
    return make_plan(SGM_PARTS_COHERENCE, device, input, options, plan);
}
