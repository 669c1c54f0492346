/* The channel matrix. Its output has other rows than its input, so it cuts its own calls. */
#include "ops/spatial/spatial.h"

#include "base/error.h"
#include "ops/reference/reference.h"
#include "plan/driver.h"

#include <stdio.h>

/* The tuner tries at most this many elements an operand, and multiply-adds in all. */
#define TRIAL_ELEMENTS ((int64_t)1 << 24)
#define TRIAL_WORK ((int64_t)1 << 31)

/* Pieces start at multiples of this where they can, which keeps them aligned. */
#define GRAIN 32

static sgm_status view_of(const sgm_solver *solver, int operand, const sgm_array *given,
                          sgm_array *array, sgm_view *view)
{
    const char *name = operand ? "the output" : "the input";
    const sgm_view *planned = &solver->problem->shape.operands[operand];
    SGM_TRY(sgm_check_shape(given, name));
    *array = *given;
    SGM_TRY(sgm_check_array(solver->device, array, name, operand == 1));
    return sgm_block_view(array, name, planned->type, planned->rows, view);
}

static sgm_status check_call(const sgm_solver *solver, const sgm_call *call, sgm_piece *whole)
{
    sgm_array arrays[2];
    SGM_TRY(view_of(solver, 0, call->inputs, &arrays[0], &whole->operands[0]));
    SGM_TRY(view_of(solver, 1, call->outputs, &arrays[1], &whole->operands[1]));
    if (whole->operands[0].samples != whole->operands[1].samples)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the input has %" PRId64 " samples and the output %" PRId64
                        "; a channel matrix needs equal lengths",
                        whole->operands[0].samples, whole->operands[1].samples);
    if (sgm_arrays_overlap(&arrays[0], &arrays[1]))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the output overlaps the input; give it memory of its own");
    return SGM_OK;
}

static sgm_piece piece_of(const sgm_piece *whole, sgm_range instants)
{
    sgm_piece piece = *whole;
    for (int i = 0; i < 2; i++)
        piece.operands[i] =
            sgm_view_part(&whole->operands[i], (sgm_range){0, whole->operands[i].rows}, instants);
    return piece;
}

static bool fits(const sgm_solver *solver, const sgm_piece *piece, int64_t wanted_bytes)
{
    return sgm_operand_excess(solver, piece, 0, wanted_bytes).wanted <= 1 &&
           sgm_operand_excess(solver, piece, 1, wanted_bytes).wanted <= 1;
}

/* One instant always fits a binding, since its rows are gathered if they lie too far apart. */
static sgm_status cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    sgm_piece whole = {0};
    SGM_TRY(check_call(solver, call, &whole));
    const int64_t samples = whole.operands[0].samples;
    int64_t step = samples;
    sgm_piece piece = whole;
    while (step > 1 && !fits(solver, &piece, sgm_drive_wanted_bytes(drive))) {
        step = sgm_round_up(sgm_divide_up(step, 2), step > GRAIN ? GRAIN : 1);
        piece = piece_of(&whole, (sgm_range){0, step});
    }
    SGM_TRY(
        sgm_drive_begin(drive, (double)samples, step < samples && sgm_wants_lanes(solver, &piece)));
    for (int64_t first = 0; first < samples; first += step) {
        piece = piece_of(&whole, (sgm_range){first, sgm_min(first + step, samples)});
        SGM_TRY(sgm_drive_piece(drive, &piece, true, (double)piece.operands[0].samples));
    }
    return SGM_OK;
}

static const sgm_operation operation = {
    .name = "channel matrix",
    .cpu_candidates = sgm_channel_matrix_cpu_candidates,
    .gpu_candidates = sgm_channel_matrix_gpu_candidates,
    .kernels = (const char *const[]){sgm_sparse_matrix_kernel, NULL},
    .all_rows = true,
    .cut = cut,
};

sgm_status sgm_sparse_prepare(sgm_solver *solver)
{
    const sgm_weights *weights = solver->problem->parameters;
    SGM_TRY(sgm_table_fill_words(&solver->tables[SGM_TABLE_OF_PLACES], solver->device,
                                 weights->table, weights->rows + 1 + weights->count));
    return sgm_solver_set_table(solver, SGM_TABLE_OF_VALUES,
                                solver->problem->shape.operands[0].type, weights->values,
                                weights->count, 0);
}

sgm_problem sgm_channel_matrix_problem(const sgm_array *input, sgm_weights *weights)
{
    const int64_t most = sgm_min(TRIAL_ELEMENTS / sgm_max(weights->rows, weights->channels),
                                 TRIAL_WORK / sgm_max(weights->count, 1));
    sgm_array trial = *input;
    trial.size[1] = sgm_min(input->size[1], most / GRAIN * GRAIN);
    sgm_problem problem = {.operation = &operation, .parameters = weights};
    sgm_problem_add(&problem, &trial, false);
    sgm_problem_add(&problem, &trial, true);
    sgm_view *output = &problem.shape.operands[1];
    output->rows = weights->rows;
    *output = sgm_view_packed(output, problem.layouts[1], NULL);

    const double samples = (double)input->size[1];
    const double bytes =
        samples * (double)(weights->rows + weights->channels) * (double)sgm_type_size(input->type);
    problem.cost = (sgm_cost){
        .operations = 2 * samples * (double)weights->count,
        .bytes = bytes,
        .transfer_bytes = bytes,
        .float64 = input->type == SGM_F64,
    };
    snprintf(problem.key, sizeof problem.key, "2^%d of 2^%d", sgm_log2_up(weights->count),
             sgm_log2_up(sgm_core_size(weights)));
    return problem;
}

sgm_status sgm_channel_matrix_plan(sgm_device *device, const sgm_array *input,
                                   const sgm_channel_matrix_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    sgm_channel_matrix_options chosen = SGM_CHANNEL_MATRIX_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    SGM_TRY(sgm_check_across_channels(input, "a channel matrix"));
    sgm_weights *weights = NULL;
    SGM_TRY(sgm_weights_create(&chosen, input->size[0], input->type, &weights));
    const sgm_problem problem = sgm_channel_matrix_problem(input, weights);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
