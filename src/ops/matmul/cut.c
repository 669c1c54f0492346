/* Cutting a product into pieces that fit: along the batch first, and then into blocks of one
 * matrix, whose partial products over K accumulate. */
#include "base/error.h"
#include "ops/matmul/matmul.h"
#include "plan/call.h"
#include "plan/driver.h"
#include "plan/split.h"

#include <math.h>

typedef struct cutter {
    const sgm_solver *solver;
    const sgm_matmul *matmul;
    sgm_array arrays[3];
    int64_t sizes[SGM_MATMUL_AXES];
    int64_t steps[SGM_MATMUL_AXES]; /* the sizes of a piece */
} cutter;

static sgm_array as_batch(sgm_array array)
{
    if (array.axes == 3)
        return array;
    return (sgm_array){array.type,
                       3,
                       {1, array.size[0], array.size[1]},
                       {0, array.stride[0], array.stride[1]},
                       array.data,
                       array.buffer,
                       array.offset};
}

static int64_t batch_stride(const sgm_array *array)
{
    return array->size[0] > 1 ? array->stride[0] : 0;
}

/* One matrix of an operand, as its stack holds it. */
static sgm_view stored_matrix(const cutter *job, int operand, int64_t index)
{
    const sgm_array *array = &job->arrays[operand];

    const sgm_view matrix = {
        .type = array->type,
        .width = 1,
        .rows = array->size[1],
        .samples = array->size[2],
        .row_stride = array->stride[1],
        .sample_stride = array->stride[2],
        .offset = array->offset + index * batch_stride(array),
        .data = array->data,
        .buffer = array->buffer,
    };
    const bool turns = job->matmul->turned[operand] != job->matmul->flipped[operand];
    return turns ? sgm_view_transposed(&matrix) : matrix;
}

/* Extends a view of one matrix to the next `count` of its operand, if one stack can hold them. */
static bool stack_up(const cutter *job, int operand, int64_t count, sgm_view *stack)
{
    const int64_t stride = batch_stride(&job->arrays[operand]);
    if (count == 1 || stride == 0 || stack->rows == 0 || stack->samples == 0)
        return true;
    if (stack->rows == 1 || stride != stack->rows * stack->row_stride) {
        if (stack->rows > 1 && !sgm_view_is_packed(stack, SGM_PLANAR))
            return false;
        if (stack->rows > 1)
            stack->sample_stride = 1;
        stack->samples *= stack->rows;
        stack->rows = 1;
        stack->row_stride = stride;
    }
    stack->rows *= count;
    return true;
}

static bool stacks(const cutter *job, int operand)
{
    sgm_view matrix = stored_matrix(job, operand, 0);
    return stack_up(job, operand, job->sizes[SGM_BATCH], &matrix);
}

static sgm_piece piece_at(const cutter *job, const int64_t *first)
{
    sgm_range parts[SGM_MATMUL_AXES];
    for (int axis = 0; axis < SGM_MATMUL_AXES; axis++)
        parts[axis] =
            (sgm_range){first[axis], sgm_min(first[axis] + job->steps[axis], job->sizes[axis])};
    sgm_piece piece = {.accumulate = first[SGM_K] > 0};
    for (int axis = 0; axis < SGM_MATMUL_AXES; axis++)
        piece.sizes[axis] = sgm_range_size(parts[axis]);
    for (int i = 0; i < 3; i++) {
        int rows = 0;
        int columns = 0;
        sgm_stack_axes(job->matmul, i, &rows, &columns);
        const sgm_view matrix = stored_matrix(job, i, first[SGM_BATCH]);
        piece.operands[i] = sgm_view_part(&matrix, parts[rows], parts[columns]);
        stack_up(job, i, piece.sizes[SGM_BATCH], &piece.operands[i]);
    }
    return piece;
}

/* How far the operands are from fitting, in all: 0 if they do. The worst one alone would hide the
 * gain of a cut that helps only one of two. */
static double excess_of(const cutter *job, int64_t wanted_bytes)
{
    const sgm_piece piece = piece_at(job, (const int64_t[SGM_MATMUL_AXES]){0});
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += fmax(sgm_operand_excess(job->solver, &piece, i, wanted_bytes).wanted - 1, 0);
    return sum;
}

/* The side whose halving helps most; of equals the longest. -1 if none is left to halve. */
static int side_to_halve(const cutter *job, int64_t wanted_bytes)
{
    int best = -1;
    double least = 0;
    for (int axis = SGM_M; axis <= SGM_K; axis++) {
        cutter half = *job;
        half.steps[axis] = sgm_divide_up(job->steps[axis], 2);
        const double excess = excess_of(&half, wanted_bytes);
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
    while (excess_of(job, wanted_bytes) > 0) {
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
    for (int i = 0; i < 3; i++) {
        job->arrays[i] = as_batch(job->arrays[i]);
        SGM_TRY(sgm_check_array(job->solver->device, &job->arrays[i], names[i], i == 2));
    }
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
