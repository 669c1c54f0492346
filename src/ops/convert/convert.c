#include "ops/convert/convert.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>

static const sgm_operation operation = {
    .name = "conversion",
    .cpu_candidates = sgm_convert_cpu_candidates,
    .gpu_candidates = sgm_convert_gpu_candidates,
    .kernels = (const char *const[]){sgm_convert_kernel, NULL},
    .counts = SGM_CONVERT_COUNTS,
    .in_place = true,
};

sgm_status sgm_convert_prepare(sgm_solver *solver)
{
    const sgm_conversion *conversion = solver->problem->parameters;
    return sgm_solver_set_table(solver, 0, conversion->precision, conversion->scales,
                                2 * conversion->channels, 0);
}

static sgm_status check_arrays(const sgm_array *input, const sgm_array *output)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    SGM_TRY(sgm_check_shape(output, "the output"));
    if (sgm_type_is_complex(input->type) || sgm_type_is_complex(output->type))
        return sgm_fail(SGM_ERROR_ARGUMENT, "cannot convert %s to %s; both types must be real",
                        sgm_type_name(input->type), sgm_type_name(output->type));
    const int64_t channels = sgm_array_count(input, input->axes - 1);
    if (sgm_array_count(output, output->axes - 1) != channels ||
        output->size[output->axes - 1] != input->size[input->axes - 1])
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input and the output differ in shape; a conversion needs one shape");
    return SGM_OK;
}

static sgm_status set_scales(sgm_conversion *conversion, const sgm_convert_options *options)
{
    const double largest = conversion->precision == SGM_F32 ? FLT_MAX : DBL_MAX;
    for (int64_t c = 0; c < conversion->channels; c++) {
        const double gain = options->gains ? options->gains[c] : 1;
        const double offset = options->offsets ? options->offsets[c] : 0;
        if (!(fabs(gain) <= largest && fabs(offset) <= largest))
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64
                            " has gain %g and offset %g; both must be finite in %s",
                            c, gain, offset, sgm_type_name(conversion->precision));
        conversion->scales[c] = gain;
        /* Adding +0 would turn a sample of -0 into +0. */
        conversion->scales[conversion->channels + c] = offset == 0 ? -0.0 : offset;
    }
    return SGM_OK;
}

sgm_status sgm_convert_problem(const sgm_array *input, const sgm_array *output,
                               const sgm_convert_options *options, sgm_problem *problem)
{
    SGM_TRY(check_arrays(input, output));
    const int64_t channels = sgm_array_count(input, input->axes - 1);
    sgm_conversion *conversion =
        sgm_allocate(1, sizeof *conversion + 2 * (size_t)channels * sizeof(double));
    if (!conversion)
        return SGM_ERROR_MEMORY;
    const bool wide =
        sgm_compute_type(input->type) == SGM_F64 || sgm_compute_type(output->type) == SGM_F64;
    conversion->precision = wide ? SGM_F64 : SGM_F32;
    conversion->channels = channels;
    const sgm_status status = set_scales(conversion, options);
    if (status != SGM_OK) {
        free(conversion);
        return status;
    }
    *problem = (sgm_problem){.operation = &operation, .parameters = conversion};
    sgm_problem_add(problem, input, false);
    sgm_problem_add(problem, output, true);
    sgm_problem_set_cost(problem, 2, conversion->precision);
    return SGM_OK;
}

sgm_status sgm_convert_plan(sgm_device *device, const sgm_array *input, const sgm_array *output,
                            const sgm_convert_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_convert_options chosen = SGM_CONVERT_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    sgm_problem problem;
    SGM_TRY(sgm_convert_problem(input, output, &chosen, &problem));
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
