/* The dense candidates' product, which is a plan of its own. */
#include "base/memory.h"
#include "ops/matmul/matmul.h"
#include "ops/spatial/spatial.h"

/* A product reads and writes in a less favourable order, and takes a call of its own. */
#define COST_A_ROW 2.0

const char *sgm_dense_declines(const sgm_solver *solver)
{
    const sgm_weights *weights = solver->problem->parameters;
    /* One interleaved row would be repacked by the product, in scratch that may hold the piece. */
    if (sgm_range_size(weights->core_rows) < 2)
        return "it takes only matrices with two rows or more that mix channels";
    const int64_t bytes = sgm_view_sample_bytes(&solver->problem->shape.operands[0]);
    if (sgm_core_size(weights) > SGM_MAX_WEIGHTS ||
        (!sgm_device_is_cpu(solver->device) &&
         sgm_core_size(weights) * bytes > solver->device->limits.binding_bytes / 2))
        return "with its zeros, the matrix is too large";
    return NULL;
}

double sgm_dense_estimate(const sgm_solver *solver, double share, int64_t row_grain)
{
    const sgm_weights *weights = solver->problem->parameters;
    const int64_t rows = sgm_round_up(sgm_range_size(weights->core_rows), row_grain);
    return share * (double)(rows * sgm_range_size(weights->core_channels)) +
           COST_A_ROW * (double)(weights->rows + weights->channels);
}

static sgm_status fill_core(sgm_solver *solver)
{
    const sgm_weights *weights = solver->problem->parameters;
    const uint32_t *channels = weights->table + weights->rows + 1;
    double *core = sgm_allocate(sgm_core_size(weights), sizeof *core);
    if (!core)
        return SGM_ERROR_MEMORY;
    double *line = core;
    for (int64_t row = weights->core_rows.begin; row < weights->core_rows.end; row++) {
        for (int64_t place = weights->table[row]; place < weights->table[row + 1]; place++)
            line[channels[place] - weights->core_channels.begin] = weights->values[place];
        line += sgm_range_size(weights->core_channels);
    }
    const sgm_status status =
        sgm_solver_set_table(solver, SGM_TABLE_OF_CORE, solver->problem->shape.operands[0].type,
                             core, sgm_core_size(weights), 0);
    free(core);
    return status;
}

/* The product's a, b and c. */
static void find_arrays(const sgm_solver *solver, const sgm_view *operands, sgm_array *arrays)
{
    const sgm_weights *weights = solver->problem->parameters;
    const sgm_table *core = &solver->tables[SGM_TABLE_OF_CORE];
    const sgm_range instants = {0, operands[0].samples};
    const sgm_view x = sgm_view_part(&operands[0], weights->core_channels, instants);
    const sgm_view y = sgm_view_part(&operands[1], weights->core_rows, instants);
    arrays[0] = sgm_planar(core->host, x.type, y.rows, x.rows);
    if (core->buffer)
        arrays[0] = sgm_in_buffer(arrays[0], core->buffer);
    arrays[1] = sgm_view_array(&x);
    arrays[2] = sgm_view_array(&y);
}

static void free_product(void *plan)
{
    sgm_plan_free(plan);
}

sgm_status sgm_dense_prepare(sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    SGM_TRY(sgm_sparse_prepare(solver));
    SGM_TRY(fill_core(solver));
    /* A product's plan would fix a short length. */
    sgm_view shapes[2];
    for (int i = 0; i < 2; i++) {
        shapes[i] = problem->shape.operands[i];
        shapes[i].samples = sgm_max(shapes[i].samples, SGM_SMALL_MATRIX + 1);
        shapes[i] = sgm_view_packed(&shapes[i], problem->layouts[i], NULL);
    }
    sgm_array arrays[3];
    find_arrays(solver, shapes, arrays);
    sgm_matmul_options options = SGM_MATMUL_DEFAULTS;
    options.tune = ((const sgm_weights *)problem->parameters)->tune;
    sgm_plan *product = NULL;
    SGM_TRY(
        sgm_matmul_plan(solver->device, &arrays[0], &arrays[1], &arrays[2], &options, &product));
    solver->state = product;
    solver->free_state = free_product;
    return SGM_OK;
}

sgm_status sgm_dense_multiply(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    sgm_array arrays[3];
    find_arrays(solver, piece->operands, arrays);
    sgm_call call = SGM_CALL_DEFAULTS;
    call.inputs = arrays;
    call.input_count = 2;
    call.outputs = &arrays[2];
    call.queue = queue;
    return sgm_submit(solver->state, &call);
}
