#include "ops/fir/fir.h"

#include "base/memory.h"
#include "transform/candidates.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

sgm_range sgm_fir_needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    const sgm_reach *reach = problem->parameters;
    const int64_t shift = call->output_position - call->input_position;
    return sgm_reach_window(reach, (sgm_range){outputs.begin + shift, outputs.end + shift},
                            call->operands[0].samples);
}

static const sgm_operation operation = {
    .name = "FIR",
    .cpu_candidates = sgm_fir_cpu_candidates,
    .gpu_candidates = sgm_fir_gpu_candidates,
    .kernels = (const char *const[]){sgm_fir_direct_kernel, sgm_fir_tiled_kernel, sgm_fft_kernel,
                                     sgm_fir_repair_kernel, NULL},
    .check = sgm_check_outputs_within,
    .needs = sgm_fir_needs,
};

sgm_reach sgm_fir_reach(const sgm_fir_options *options)
{
    sgm_reach reach = SGM_NO_REACH;
    reach.after = options->phase == SGM_CENTRED ? (options->tap_count - 1) / 2 : 0;
    reach.before = options->tap_count - 1 - reach.after;
    reach.edge = options->edge;
    return reach;
}

sgm_status sgm_check_filter_input(const sgm_array *input, const char *what)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (input->type != SGM_F32 && input->type != SGM_F64)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; %s takes float32 or float64, so convert it first",
                        sgm_type_name(input->type), what);
    return SGM_OK;
}

sgm_status sgm_check_edge(sgm_edge edge)
{
    if ((unsigned)edge > SGM_EDGE_ODD)
        return sgm_fail(SGM_ERROR_ARGUMENT, "edge is %d, which is not an sgm_edge", (int)edge);
    return SGM_OK;
}

sgm_status sgm_check_tap_count(const double *taps, int64_t count)
{
    if (count < 1 || count > SGM_MAX_TAPS)
        return sgm_fail(count < 1 ? SGM_ERROR_ARGUMENT : SGM_ERROR_LIMIT,
                        "the filter has %" PRId64 " taps; 1 to %d are allowed", count,
                        SGM_MAX_TAPS);
    SGM_REQUIRE(taps);
    return SGM_OK;
}

static sgm_status check_options(const sgm_fir_options *options)
{
    SGM_TRY(sgm_check_tap_count(options->taps, options->tap_count));
    if ((unsigned)options->phase > SGM_CENTRED)
        return sgm_fail(SGM_ERROR_ARGUMENT, "phase is %d, which is not an sgm_phase",
                        (int)options->phase);
    return sgm_check_edge(options->edge);
}

sgm_status sgm_check_taps(const double *taps, int64_t count, int parts, sgm_type type)
{
    const double largest = type == SGM_F32 ? FLT_MAX : DBL_MAX;
    for (int64_t i = 0; i < count * parts; i++)
        if (!(fabs(taps[i]) <= largest))
            return sgm_fail(SGM_ERROR_ARGUMENT, "tap %" PRId64 " is %g; taps must be finite in %s",
                            i / parts, taps[i], sgm_type_name(type));
    return SGM_OK;
}

/* Long filters go by FFT, whose operations count for more, as few of them are fused. */
double sgm_fir_operations(const sgm_fir_options *options)
{
    const double directly = 2.0 * (double)options->tap_count;
    if (options->candidate && !strstr(options->candidate, "fft"))
        return directly;
    return fmin(directly, 20.0 * sgm_log2_up(4 * options->tap_count));
}

sgm_status sgm_fir_problem(const sgm_array *input, const sgm_fir_options *options,
                           sgm_problem *problem)
{
    SGM_TRY(sgm_check_filter_input(input, "a FIR"));
    SGM_TRY(check_options(options));
    SGM_TRY(sgm_check_taps(options->taps, options->tap_count, 1, input->type));

    const int64_t count = options->tap_count;
    sgm_fir *fir = sgm_allocate(1, sizeof *fir + (size_t)count * sizeof(double));
    if (!fir)
        return SGM_ERROR_MEMORY;
    fir->reach = sgm_fir_reach(options);
    fir->tap_count = count;
    for (int64_t k = 0; k < count; k++)
        fir->weights[k] = options->taps[options->reverse ? k : count - 1 - k];

    *problem = (sgm_problem){.operation = &operation, .parameters = fir};
    sgm_problem_add(problem, input, false);
    sgm_problem_add(problem, input, true);
    sgm_problem_set_cost(problem, sgm_fir_operations(options), input->type);
    snprintf(problem->key, sizeof problem->key, "2^%d taps", sgm_log2_up(count));
    return SGM_OK;
}

sgm_status sgm_fir_plan(sgm_device *device, const sgm_array *input, const sgm_fir_options *options,
                        sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_fir_options chosen = SGM_FIR_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_fir_problem(input, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
