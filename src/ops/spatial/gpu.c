/* The channel matrices of a GPU. */
#include "base/error.h"
#include "ops/spatial/spatial.h"

#define THREADS 256

/* Threads that read neighbouring addresses: instants if planar, and rows if interleaved. */
#define WARP 32

/* Instants a thread. A variant is that number, or DENSE. */
#define USUAL_EACH 8
#define DENSE 0

/* A dense weight's time against a sparse one's, and the rows that a product takes at once. */
#define DENSE_SHARE 0.11
#define DENSE_ROWS 32

typedef struct sparse_args {
    sgm_kernel_view x, y;
    uint32_t first_row, end_row, done_begin, done_end, channels_at, group_rows, interleaved;
} sparse_args;

static sgm_status launch_rows(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                              sgm_range rows, sgm_range done)
{
    const sgm_view *y = &piece->operands[1];
    const int64_t each =
        solver->candidate->variant == DENSE ? USUAL_EACH : solver->candidate->variant;
    const bool interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED;
    const int64_t group_rows = sgm_min((int64_t)1 << sgm_log2_up(sgm_range_size(rows)),
                                       interleaved ? WARP : THREADS / WARP);
    const sgm_kernel kernel = {
        .name = "sparse_matrix",
        .text = sgm_sparse_matrix_kernel,
        .precision = y->type,
        .threads = THREADS,
        .defines = {{"EACH", each}},
    };
    sparse_args args = {
        .first_row = (uint32_t)rows.begin,
        .end_row = (uint32_t)rows.end,
        .done_begin = (uint32_t)done.begin,
        .done_end = (uint32_t)done.end,
        .channels_at = (uint32_t)y->rows + 1,
        .group_rows = (uint32_t)group_rows,
        .interleaved = interleaved,
    };
    sgm_launch launch = {
        .groups = sgm_divide_up(sgm_range_size(rows), group_rows) *
                  sgm_divide_up(y->samples, THREADS / group_rows * each),
        .args = &args,
        .args_size = sizeof args,
    };
    args.x = sgm_bind_view(&piece->operands[0], &launch.bindings[0]);
    args.y = sgm_bind_view(y, &launch.bindings[1]);
    launch.bindings[2] = sgm_bind_buffer(solver->tables[SGM_TABLE_OF_PLACES].buffer);
    launch.bindings[3] = sgm_bind_buffer(solver->tables[SGM_TABLE_OF_VALUES].buffer);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status run_sparse(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    return launch_rows(solver, queue, piece, (sgm_range){0, piece->operands[1].rows},
                       (sgm_range){0, 0});
}

static sgm_status run_dense(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_weights *weights = solver->problem->parameters;
    const sgm_range core = weights->core_rows;
    SGM_TRY(sgm_dense_multiply(solver, queue, piece));
    if (sgm_core_has_zeros(weights))
        return launch_rows(solver, queue, piece, (sgm_range){0, weights->rows}, core);
    SGM_TRY(launch_rows(solver, queue, piece, (sgm_range){0, core.begin}, core));
    return launch_rows(solver, queue, piece, (sgm_range){core.end, weights->rows}, core);
}

static double estimate(const sgm_solver *solver)
{
    const sgm_weights *weights = solver->problem->parameters;
    if (solver->candidate->variant == DENSE)
        return sgm_dense_estimate(solver, DENSE_SHARE, DENSE_ROWS);
    return (double)(weights->count + 1) * (solver->candidate->variant == USUAL_EACH ? 1 : 1.2);
}

const sgm_candidate *const sgm_channel_matrix_gpu_candidates[] = {
    &(const sgm_candidate){"sparse-4", 4, NULL, estimate, sgm_sparse_prepare, run_sparse},
    &(const sgm_candidate){"sparse-8", USUAL_EACH, NULL, estimate, sgm_sparse_prepare, run_sparse},
    &(const sgm_candidate){"dense", DENSE, sgm_dense_declines, estimate, sgm_dense_prepare,
                           run_dense},
    NULL,
};
