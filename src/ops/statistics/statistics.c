/* The shape of a problem and of a call, which all the statistics have in common. */
#include "ops/statistics/statistics.h"

#include "base/error.h"
#include "plan/driver.h"

/* Where the splitter finds no piece of whole rows that a kernel can address, the candidate gets
 * the fewest rows that it reads well, and binds them a stretch at a time. */
static sgm_status cut_whole_rows(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_blocks blocks;
    SGM_TRY(sgm_call_blocks(solver, call, &blocks));
    const sgm_view *x = &blocks.first.operands[0];
    if (blocks.count == 0)
        return SGM_OK;
    if (x->samples > UINT32_MAX && !sgm_device_is_cpu(solver->device))
        return sgm_fail(SGM_ERROR_LIMIT,
                        "a channel has %" PRId64 " samples, and quantiles on %s take fewer than "
                        "2^32; use the CPU, or sgm_job_statistics()",
                        x->samples, solver->device->name);
    sgm_split split;
    if (sgm_split_choose(solver, &blocks.first, sgm_drive_wanted_bytes(drive), &split) != SGM_OK) {
        const bool share_lines = solver->problem->layouts[0] == SGM_INTERLEAVED &&
                                 !sgm_is_staged(solver, &blocks.first, 0);
        split = (sgm_split){share_lines ? 1 << SGM_GPU_DIGIT_LANES_LOG : 1, 1, SGM_MAX_POSITION};
    }
    return sgm_drive_blocks(drive, &blocks, split, true);
}

sgm_status sgm_statistics_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    const sgm_array *given = call->outputs;
    SGM_TRY(sgm_check_shape(given, "the output"));
    if (given->axes == SGM_MAX_AXES)
        return sgm_fail(SGM_ERROR_LIMIT, "the output has %d axes; statistics allow %d",
                        SGM_MAX_AXES, SGM_MAX_AXES - 1);
    /* [channels..., results] becomes [channels..., 1, results]. */
    const int last = given->axes - 1;
    sgm_array output = *given;
    output.axes++;
    output.size[last] = 1;
    output.size[last + 1] = output.stride[last] = given->size[last];
    output.stride[last + 1] = given->stride[last];

    sgm_call own = *call;
    own.outputs = &output;
    return (solver->problem->operation->whole_rows ? cut_whole_rows
                                                   : sgm_cut_channels)(solver, &own, drive);
}

/* An input of any length suits the one output sample. */
sgm_status sgm_statistics_check(const sgm_problem *problem, const sgm_piece *call)
{
    (void)problem;
    (void)call;
    return SGM_OK;
}

sgm_range sgm_statistics_needs(const sgm_problem *problem, const sgm_piece *call, sgm_range outputs)
{
    (void)problem;
    (void)outputs;
    return (sgm_range){0, call->operands[0].samples};
}

sgm_status sgm_statistics_check_input(const sgm_array *input)
{
    SGM_TRY(sgm_check_shape(input, "the input"));
    if (sgm_compute_type(input->type) == input->type && !sgm_type_is_complex(input->type))
        return SGM_OK;
    return sgm_fail(SGM_ERROR_ARGUMENT,
                    "the input is %s; statistics take float32 or float64, so convert it first",
                    sgm_type_name(input->type));
}

void sgm_statistics_describe(sgm_problem *problem, const sgm_array *input, sgm_type result,
                             int64_t width, double operations_a_value)
{
    sgm_problem_add(problem, input, false);
    sgm_problem_add_output(problem, result, (int)width, 1, SGM_PLANAR);
    problem->wide[1] = true;
    sgm_problem_set_cost(problem, operations_a_value * (double)problem->shape.operands[0].samples,
                         input->type);
}
