/* upfirdn and resample_poly, which differ in their taps, their centre and their length. */
#include "ops/resample/resample.h"

#include "base/memory.h"
#include "ops/fir/fir.h"
#include "sigmill/design.h"

#include <stdio.h>

/* A windowed sinc. Its length and its cut-off go by the lower of the two rates. */
typedef struct preset {
    int64_t half_length; /* in samples */
    double cutoff;       /* as a fraction of half the rate */
    double beta;         /* of the Kaiser window */
} preset;

static const preset presets[] = {
    [SGM_QUALITY_STANDARD] = {10, 1, 5},
    [SGM_QUALITY_HIGH] = {102, 0.955, 14},
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* (samples * up + extra) / down, or -1 if that is past all positions. */
static int64_t scaled(int64_t samples, int64_t up, int64_t down, int64_t extra)
{
    __extension__ const __int128 result = ((__int128)samples * up + extra) / down;
    return result < SGM_MAX_POSITION ? (int64_t)result : -1;
}

static int64_t length_of(const sgm_polyphase *filter, int64_t samples)
{
    const int64_t up = filter->reach.up;
    const int64_t down = filter->reach.down;
    if (filter->has_tail && samples > 0)
        return scaled(samples - 1, up, down, filter->tap_count - 1 + down);
    return scaled(samples, up, down, down - 1);
}

static sgm_status check_length(const sgm_polyphase *filter, int64_t samples)
{
    if (length_of(filter, samples) < 0)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%" PRId64 " samples times %" PRId64 "/%" PRId64
                        " are more than the 2^60 - 1 that a signal may have",
                        samples, filter->reach.up, filter->reach.down);
    return SGM_OK;
}

static sgm_status check_call(const sgm_problem *problem, const sgm_piece *call)
{
    const sgm_polyphase *filter = problem->parameters;
    SGM_TRY(check_length(filter, call->input_end));
    const int64_t first = sgm_reach_length(&filter->reach, call->input_position);
    const int64_t end = call->operands[0].samples > 0 ? length_of(filter, call->input_end) : first;
    const int64_t outputs = call->operands[1].samples;
    if (outputs > 0 && (call->output_position < first || call->output_position + outputs > end))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output has %" PRId64 " samples from position %" PRId64
                        "; they must lie within the input's %" PRId64
                        " results from position %" PRId64,
                        outputs, call->output_position, sgm_max(end - first, 0), first);
    return SGM_OK;
}

/* The window is found as if the recording began at the call's input, with the outputs' places
 * moved to match. */
static sgm_range needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    sgm_reach reach = ((const sgm_polyphase *)problem->parameters)->reach;
    const sgm_range places = {
        sgm_scale_down(call->output_position + outputs.begin, reach.down, reach.up) -
            call->input_position,
        sgm_scale_down(call->output_position + outputs.end - 1, reach.down, reach.up) + 1 -
            call->input_position,
    };
    reach.up = reach.down = 1;
    return sgm_reach_window(&reach, places, call->operands[0].samples);
}

static const sgm_operation operation = {
    .name = "resampler",
    .cpu_candidates = sgm_resample_cpu_candidates,
    .gpu_candidates = sgm_resample_gpu_candidates,
    .kernels = (const char *const[]){sgm_resample_direct_kernel, sgm_resample_banded_kernel, NULL},
    .check = check_call,
    .needs = needs,
};

/* Gives a reach of nothing, with the ratio in its lowest terms. */
static sgm_status read_ratio(int64_t up, int64_t down, sgm_edge edge, sgm_reach *reach)
{
    if (up < 1 || down < 1)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "up is %" PRId64 " and down is %" PRId64 "; both must be 1 or more", up,
                        down);
    const int64_t common = common_divisor(up, down);
    *reach = (sgm_reach){.up = up / common, .down = down / common, .edge = edge};
    if (sgm_max(reach->up, reach->down) > SGM_MAX_FACTOR)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the ratio is %" PRId64 "/%" PRId64 "; its terms may be up to %d",
                        reach->up, reach->down, SGM_MAX_FACTOR);
    return sgm_check_edge(edge);
}

static void set_reach(sgm_reach *reach, int64_t tap_count, int64_t centre)
{
    reach->before = (tap_count - 1 - centre) / reach->up;
    reach->after = sgm_divide_up(centre, reach->up);
}

/* Its taps are yet to be filled in. */
static sgm_polyphase *new_filter(sgm_reach reach, int64_t tap_count, int64_t centre)
{
    sgm_polyphase *filter = sgm_allocate(1, sizeof *filter + (size_t)tap_count * sizeof(double));
    set_reach(&reach, tap_count, centre);
    if (filter)
        *filter = (sgm_polyphase){.reach = reach, .centre = centre, .tap_count = tap_count};
    return filter;
}

/* The problem takes over the filter. That is freed if this fails, or if `status` says that making
 * its taps did. */
static sgm_status describe(const sgm_array *input, sgm_polyphase *filter, sgm_status status,
                           sgm_problem *problem)
{
    const int64_t samples = input->size[input->axes - 1];
    if (status == SGM_OK)
        status = sgm_check_taps(filter->taps, filter->tap_count, 1, input->type);
    if (status == SGM_OK)
        status = check_length(filter, samples);
    if (status != SGM_OK) {
        free(filter);
        return status;
    }
    *problem = (sgm_problem){.operation = &operation, .parameters = filter};
    sgm_problem_add(problem, input, false);
    sgm_problem_add_output(problem, input->type, 1, length_of(filter, samples),
                           problem->layouts[0]);
    sgm_problem_set_cost(problem, 2.0 * (double)sgm_taps_an_output(filter), input->type);
    snprintf(problem->key, sizeof problem->key, "%" PRId64 "/%" PRId64 ", 2^%d taps",
             filter->reach.up, filter->reach.down, sgm_log2_up(filter->tap_count));
    return SGM_OK;
}

sgm_status sgm_upfirdn_plan(sgm_device *device, const sgm_array *input,
                            const sgm_upfirdn_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_upfirdn_options chosen = SGM_UPFIRDN_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_filter_input(input, "upfirdn"));
    sgm_reach reach;
    SGM_TRY(read_ratio(chosen.up, chosen.down, chosen.edge, &reach));
    SGM_TRY(sgm_check_tap_count(chosen.taps, chosen.tap_count));
    SGM_TRY(sgm_check_taps(chosen.taps, chosen.tap_count, 1, input->type));

    /* No output meets the taps between the multiples of a common divisor. */
    const int64_t step = chosen.up / reach.up;
    sgm_polyphase *filter = new_filter(reach, (chosen.tap_count - 1) / step + 1, 0);
    if (!filter)
        return SGM_ERROR_MEMORY;
    filter->has_tail = true;
    for (int64_t k = 0; k < filter->tap_count; k++)
        filter->taps[k] = chosen.taps[k * step];
    sgm_problem problem;
    SGM_TRY(describe(input, filter, SGM_OK, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

int64_t sgm_upfirdn_length(int64_t samples, int64_t tap_count, int64_t up, int64_t down)
{
    if (samples < 1 || tap_count < 1 || tap_count > SGM_MAX_TAPS || up < 1 || down < 1)
        return 0;
    return scaled(samples - 1, up, down, tap_count - 1) + 1;
}

static int64_t tap_count_of(const sgm_resample_poly_options *options, const sgm_reach *reach)
{
    if (reach->up == reach->down)
        return 1;
    if (options->taps)
        return options->tap_count;
    return 2 * presets[options->quality].half_length * sgm_max(reach->up, reach->down) + 1;
}

sgm_status sgm_resample_reach(const sgm_resample_poly_options *options, sgm_reach *reach)
{
    SGM_TRY(read_ratio(options->up, options->down, options->edge, reach));
    if ((unsigned)options->quality > SGM_QUALITY_HIGH)
        return sgm_fail(SGM_ERROR_ARGUMENT, "quality is %d, which is not an sgm_quality",
                        (int)options->quality);
    if (options->taps || options->tap_count != 0)
        SGM_TRY(sgm_check_tap_count(options->taps, options->tap_count));
    const int64_t count = tap_count_of(options, reach);
    if (count > SGM_MAX_TAPS)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the ratio %" PRId64 "/%" PRId64 " needs %" PRId64
                        " taps at this quality, and %d are allowed; use smaller terms",
                        reach->up, reach->down, count, SGM_MAX_TAPS);
    set_reach(reach, count, (count - 1) / 2);
    return SGM_OK;
}

static sgm_status write_taps(const sgm_resample_poly_options *options, sgm_polyphase *filter)
{
    const sgm_reach *reach = &filter->reach;
    const double *taps = reach->up == reach->down ? (const double[]){1} : options->taps;
    if (!taps) {
        const preset *shape = &presets[options->quality];
        const double cutoff = shape->cutoff / (double)sgm_max(reach->up, reach->down);
        sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
        design.cutoffs = &cutoff;
        design.cutoff_count = 1;
        design.window = SGM_WINDOW_KAISER;
        design.window_parameter = shape->beta;
        SGM_TRY(sgm_firwin(&design, filter->tap_count, filter->taps));
        taps = filter->taps;
    }
    /* This makes up for the zeros between the samples. */
    for (int64_t k = 0; k < filter->tap_count; k++)
        filter->taps[k] = taps[k] * (double)reach->up;
    return SGM_OK;
}

sgm_status sgm_resample_problem(const sgm_array *input, const sgm_resample_poly_options *options,
                                sgm_problem *problem)
{
    SGM_TRY(sgm_check_filter_input(input, "a resampler"));
    sgm_reach reach;
    SGM_TRY(sgm_resample_reach(options, &reach));
    const int64_t count = tap_count_of(options, &reach);
    sgm_polyphase *filter = new_filter(reach, count, (count - 1) / 2);
    if (!filter)
        return SGM_ERROR_MEMORY;
    return describe(input, filter, write_taps(options, filter), problem);
}

sgm_status sgm_resample_poly_plan(sgm_device *device, const sgm_array *input,
                                  const sgm_resample_poly_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_resample_poly_options chosen = SGM_RESAMPLE_POLY_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_resample_problem(input, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}

int64_t sgm_resample_poly_length(int64_t samples, int64_t up, int64_t down)
{
    if (samples < 1 || up < 1 || down < 1)
        return 0;
    return sgm_max(scaled(samples, up, down, down - 1), 0);
}

sgm_status sgm_fir_decimation_problem(const sgm_array *input, int64_t factor, int64_t tap_count,
                                      sgm_phase phase, sgm_problem *problem)
{
    sgm_polyphase *filter = new_filter((sgm_reach){.up = 1, .down = factor}, tap_count,
                                       phase == SGM_CENTRED ? (tap_count - 1) / 2 : 0);
    if (!filter)
        return SGM_ERROR_MEMORY;
    sgm_firwin_options design = SGM_FIRWIN_DEFAULTS;
    design.cutoffs = &(const double){1 / (double)factor};
    design.cutoff_count = 1;
    return describe(input, filter, sgm_firwin(&design, tap_count, filter->taps), problem);
}
