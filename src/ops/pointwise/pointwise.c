#include "ops/pointwise/pointwise.h"

#include "base/memory.h"
#include "design/cutoffs.h"
#include "ops/fir/fir.h"

#include <math.h>
#include <stdio.h>

static const char *const kernels[] = {sgm_pointwise_kernel, NULL};

static const sgm_operation by_itself = {
    .name = "pointwise function",
    .cpu_candidates = sgm_pointwise_cpu_candidates,
    .gpu_candidates = sgm_pointwise_gpu_candidates,
    .kernels = kernels,
    .in_place = true,
};

static const sgm_operation with_neighbours = {
    .name = "pointwise function",
    .cpu_candidates = sgm_pointwise_cpu_candidates,
    .gpu_candidates = sgm_pointwise_gpu_candidates,
    .kernels = kernels,
    .check = sgm_check_outputs_within,
    .needs = sgm_fir_needs,
};

sgm_type sgm_pointwise_type(sgm_type input, sgm_pointwise_function function)
{
    return function == SGM_POINTWISE_MIX ? sgm_complex_type(input) : sgm_real_type(input);
}

sgm_reach sgm_pointwise_reach(const sgm_pointwise_options *options)
{
    sgm_reach reach = SGM_NO_REACH;
    reach.before = sgm_has_neighbours(options->function);
    if (options->function == SGM_POINTWISE_TEAGER) {
        reach.after = 1;
        reach.edge = options->edge;
    }
    return reach;
}

double sgm_pointwise_operations(sgm_pointwise_function function)
{
    static const double operations[] = {
        [SGM_POINTWISE_ABS] = 10,   [SGM_POINTWISE_REAL] = 1,   [SGM_POINTWISE_IMAG] = 1,
        [SGM_POINTWISE_ANGLE] = 60, [SGM_POINTWISE_CLIP] = 2,   [SGM_POINTWISE_MIX] = 12,
        [SGM_POINTWISE_FM] = 66,    [SGM_POINTWISE_TEAGER] = 3,
    };
    return operations[function];
}

static sgm_status check_type(sgm_type type, sgm_pointwise_function function)
{
    if (sgm_type_is_integer(type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; it must be float32, float64, complex64 or complex128, so "
                        "convert it first",
                        sgm_type_name(type));
    if (function == SGM_POINTWISE_CLIP && sgm_type_is_complex(type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; clipping takes real values, so give its parts as such",
                        sgm_type_name(type));
    if (function == SGM_POINTWISE_FM && !sgm_type_is_complex(type))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input is %s; FM takes a complex signal, such as hilbert gives",
                        sgm_type_name(type));
    return SGM_OK;
}

sgm_status sgm_pointwise_check(sgm_type input, const sgm_pointwise_options *options)
{
    const sgm_pointwise_function function = options->function;
    if ((unsigned)function > SGM_POINTWISE_TEAGER)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "function is %d, which is not an sgm_pointwise_function", (int)function);
    if (function == SGM_POINTWISE_CLIP && !(options->low <= options->high))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the limits are %g and %g; they must be numbers, with the lower one first",
                        options->low, options->high);
    if (function == SGM_POINTWISE_MIX)
        SGM_TRY(sgm_check_rate(options->rate));
    if (function == SGM_POINTWISE_MIX && !isfinite(options->frequency))
        return sgm_fail(SGM_ERROR_ARGUMENT, "the frequency is %g; it must be finite",
                        options->frequency);
    if (function == SGM_POINTWISE_TEAGER)
        SGM_TRY(sgm_check_edge(options->edge));
    return check_type(input, function);
}

/* frequency / rate by long division, no step of which rounds. */
static sgm_turn turn_of(double frequency, double rate)
{
    double rest = fmod(fabs(frequency), rate);
    sgm_turn turn = 0;
    for (int bit = 0; bit < 128; bit++) {
        const bool fits = 2 * rest >= rate;
        rest = fits ? rest - (rate - rest) : 2 * rest;
        turn = turn << 1 | fits;
    }
    return frequency < 0 ? -turn : turn;
}

sgm_status sgm_pointwise_problem(const sgm_array *input, const sgm_pointwise_options *options,
                                 sgm_problem *problem)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    SGM_TRY(sgm_pointwise_check(input->type, options));
    const sgm_pointwise_function function = options->function;
    sgm_pointwise *own = sgm_allocate(1, sizeof *own);
    if (!own)
        return SGM_ERROR_MEMORY;
    *own = (sgm_pointwise){sgm_pointwise_reach(options), function, options->low, options->high, 0};

    const int time = input->axes - 1;
    sgm_array operand = *input;
    if (function == SGM_POINTWISE_MIX) {
        own->step = turn_of(options->frequency, options->rate);
        /* The oscillator is a table along time, so other layouts are repacked. */
        operand = sgm_in_buffer(
            sgm_planar(NULL, input->type, sgm_array_count(input, time), input->size[time]),
            input->buffer);
    }
    *problem = (sgm_problem){
        .operation = sgm_has_neighbours(function) ? &with_neighbours : &by_itself,
        .parameters = own,
    };
    sgm_problem_add(problem, &operand, false);
    operand.type = sgm_pointwise_type(input->type, function);
    sgm_problem_add(problem, &operand, true);
    sgm_problem_set_cost(problem, sgm_pointwise_operations(function), input->type);
    snprintf(problem->key, sizeof problem->key, "%d", (int)function);
    return SGM_OK;
}

sgm_status sgm_pointwise_plan(sgm_device *device, const sgm_array *input,
                              const sgm_pointwise_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_pointwise_options chosen = SGM_POINTWISE_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_pointwise_problem(input, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
