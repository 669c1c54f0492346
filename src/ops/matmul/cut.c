/* Cutting a product into pieces that fit: along the batch first, and then into blocks of one
 * matrix, whose partial products over K accumulate. */
#include "base/error.h"
#include "ops/matmul/matmul.h"
#include "plan/call.h"
#include "plan/driver.h"
#include "plan/split.h"

typedef struct cutter {
    const sgm_solver *solver;
    const sgm_matmul *matmul;
    sgm_array arrays[3];
    int64_t sizes[SGM_MATMUL_AXES];
    int64_t steps[SGM_MATMUL_AXES]; /* the sizes of a piece */
} cutter;

static int64_t batch_stride(const sgm_array *array)
{
    return array->axes == 3 && array->size[0] > 1 ? array->stride[0] : 0;
}

/* One matrix of an operand, as its stack holds it. */
static sgm_view stored_matrix(const cutter *job, int operand, int64_t index)
{
    const sgm_array *array = &job->arrays[operand];
    const int row = array->axes - 2;
    const sgm_view matrix = {
        .type = array->type,
        .width = 1,
        .rows = array->size[row],
        .samples = array->size[row + 1],
        .row_stride = array->stride[row],
        .sample_stride = array->stride[row + 1],
        .offset = array->offset + index * batch_stride(array),
        .data = array->data,
        .buffer = array->buffer,
    };
    const bool turns = job->matmul->turned[operand] != job->matmul->flipped[operand];
    return turns ? sgm_view_transposed(&matrix) : matrix;
}

/* Whether an operand's matrices lie below each other, or are all one if the plan expects that. */
static bool stacks(const cutter *job, int operand)
{
    const sgm_view matrix = stored_matrix(job, operand, 0);
    const int64_t stride = batch_stride(&job->arrays[operand]);
    if (job->matmul->shared[operand])
        return stride == 0;
    return matrix.rows <= 1 || stride == matrix.rows * matrix.row_stride;
}

static sgm_piece piece_at(const cutter *job, const int64_t *first)
{
    sgm_range parts[SGM_MATMUL_AXES];
    for (int axis = 0; axis < SGM_MATMUL_AXES; axis++)
        parts[axis] =
            (sgm_range){first[axis], sgm_min(first[axis] + job->steps[axis], job->sizes[axis])};
    sgm_piece piece = {.batch = sgm_range_size(parts[SGM_BATCH]), .accumulate = first[SGM_K] > 0};
    for (int i = 0; i < 3; i++) {
        int rows = 0;
        int columns = 0;
        sgm_stack_axes(job->matmul, i, &rows, &columns);
        const sgm_view matrix = stored_matrix(job, i, first[SGM_BATCH]);
        sgm_view *stack = &piece.operands[i];
        *stack = sgm_view_part(&matrix, parts[rows], parts[columns]);
        if (piece.batch > 1 && !job->matmul->shared[i]) {
            if (stack->rows == 1)
                stack->row_stride = batch_stride(&job->arrays[i]);
            stack->rows *= piece.batch;
        }
    }
    return piece;
}

static sgm_excess excess_of(const cutter *job, int64_t wanted_bytes)
{
    const sgm_piece piece = piece_at(job, (const int64_t[SGM_MATMUL_AXES]){0});
    return sgm_piece_excess(job->solver, &piece, wanted_bytes);
}

/* The side whose halving helps most; of equals the longest. -1 if none is left to halve. */
static int side_to_halve(const cutter *job, int64_t wanted_bytes)
{
    int best = -1;
    double least = 0;
    for (int axis = SGM_M; axis <= SGM_K; axis++) {
        cutter half = *job;
        half.steps[axis] = sgm_divide_up(job->steps[axis], 2);
        const double excess = excess_of(&half, wanted_bytes).wanted;
        if (job->steps[axis] > 1 && (best < 0 || excess < least ||
                                     (excess == least && job->steps[axis] > job->steps[best]))) {
            best = axis;
            least = excess;
        }
    }
    return best;
}

static void choose_steps(cutter *job, int64_t wanted_bytes)
{
    for (int axis = 0; axis < SGM_MATMUL_AXES; axis++)
        job->steps[axis] = sgm_max(job->sizes[axis], 1);
    if (!stacks(job, 0) || !stacks(job, 1) || !stacks(job, 2))
        job->steps[SGM_BATCH] = 1;
    while (excess_of(job, wanted_bytes).wanted > 1) {
        const int axis = job->steps[SGM_BATCH] > 1 ? SGM_BATCH : side_to_halve(job, wanted_bytes);
        if (axis < 0)
            return;
        job->steps[axis] = sgm_divide_up(job->steps[axis], 2);
    }
}

static sgm_status check_call(cutter *job)
{
    static const char *const names[] = {"a", "b", "c"};
    static const char *const size_names[] = {[SGM_M] = "M", [SGM_N] = "N", [SGM_K] = "K"};
    SGM_TRY(sgm_matmul_sizes(job->matmul, job->arrays, job->sizes));
    const sgm_type type = job->solver->problem->shape.operands[0].type;
    if (job->arrays[0].type != type)
        return sgm_fail(SGM_ERROR_ARGUMENT, "the matrices are %s; the plan is for %s",
                        sgm_type_name(job->arrays[0].type), sgm_type_name(type));
    for (int axis = SGM_M; axis <= SGM_K; axis++) {
        const int64_t planned = job->matmul->sizes[axis];
        if (planned <= SGM_SMALL_MATRIX && job->sizes[axis] != planned)
            return sgm_fail(SGM_ERROR_ARGUMENT, "%s is %" PRId64 "; the plan is for %" PRId64,
                            size_names[axis], job->sizes[axis], planned);
    }
    for (int i = 0; i < 3; i++)
        SGM_TRY(sgm_check_array(job->solver->device, &job->arrays[i], names[i], i == 2));
    for (int i = 0; i < 2; i++)
        if (sgm_arrays_overlap(&job->arrays[i], &job->arrays[2]))
            return sgm_fail(SGM_ERROR_ARGUMENT, "c overlaps %s; give it memory of its own",
                            names[i]);
    return SGM_OK;
}

/* Counts through the pieces, with K fastest. */
static bool next_piece(const cutter *job, int64_t *first)
{
    for (int axis = SGM_K; axis >= SGM_BATCH; axis--) {
        first[axis] += job->steps[axis];
        if (first[axis] < job->sizes[axis])
            return true;
        first[axis] = 0;
    }
    return false;
}

sgm_status sgm_matmul_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive)
{
    cutter job = {
        .solver = solver,
        .matmul = solver->problem->parameters,
        .arrays = {call->inputs[0], call->inputs[1], call->outputs[0]},
    };
    SGM_TRY(check_call(&job));
    if (sgm_array_count(&job.arrays[2], job.arrays[2].axes) == 0)
        return SGM_OK;
    choose_steps(&job, sgm_drive_wanted_bytes(drive));
    double pieces = 1;
    for (int axis = 0; axis < SGM_MATMUL_AXES; axis++)
        pieces *= (double)sgm_divide_up(sgm_max(job.sizes[axis], 1), job.steps[axis]);

    int64_t first[SGM_MATMUL_AXES] = {0};
    sgm_piece piece = piece_at(&job, first);
    SGM_TRY(sgm_drive_begin(drive, pieces, pieces > 1 && sgm_wants_lanes(solver, &piece)));
    do {
        piece = piece_at(&job, first);
        SGM_TRY(
            sgm_drive_piece(drive, &piece, first[SGM_K] + job.steps[SGM_K] >= job.sizes[SGM_K], 1));
    } while (next_piece(&job, first));
    return SGM_OK;
}
