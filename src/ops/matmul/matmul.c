#include "ops/matmul/matmul.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* The tuner tries a product of at most this many elements an operand, and multiply-adds in all. */
#define TRIAL_ELEMENTS ((int64_t)1 << 22)
#define TRIAL_WORK 0x1p29

static const sgm_operation operation = {
    .name = "matrix product",
    .cpu_candidates = sgm_matmul_cpu_candidates,
    .gpu_candidates = sgm_matmul_gpu_candidates,
    .kernels = (const char *const[]){sgm_matmul_direct_kernel, sgm_matmul_small_kernel,
                                     sgm_matmul_columns_kernel, sgm_matmul_tiled_kernel, NULL},
    .cut = sgm_matmul_cut,
};

static const char *const names[] = {"a", "b", "c"};

/* The rows and columns of a, b and c as the product uses them. */
static const int used_axes[3][2] = {{SGM_M, SGM_K}, {SGM_K, SGM_N}, {SGM_M, SGM_N}};

void sgm_stack_axes(const sgm_matmul *matmul, int operand, int *rows, int *columns)
{
    *rows = used_axes[operand][matmul->turned[operand]];
    *columns = used_axes[operand][!matmul->turned[operand]];
}

static sgm_matrix matrix_of(const sgm_matmul *matmul, const sgm_piece *piece, int operand)
{
    const sgm_view *stack = &piece->operands[operand];
    const bool turned = matmul->turned[operand];
    int rows = 0;
    int columns = 0;
    sgm_stack_axes(matmul, operand, &rows, &columns);
    const bool is_one_row = stack->samples != piece->sizes[columns];
    const int64_t stack_rows = is_one_row ? 1 : piece->sizes[rows];
    const int64_t stride = is_one_row ? piece->sizes[columns] : stack->row_stride;
    return (sgm_matrix){
        .stack = *stack,
        .stack_rows = stack_rows,
        .turned = turned,
        .conjugated = matmul->conjugated[operand],
        .batch_stride = stack->rows == stack_rows ? 0 : stack_rows * stack->row_stride,
        .row_stride = turned ? 1 : stride,
        .column_stride = turned ? stride : 1,
    };
}

static sgm_matrix transposed(sgm_matrix matrix)
{
    const int64_t row_stride = matrix.row_stride;
    matrix.row_stride = matrix.column_stride;
    matrix.column_stride = row_stride;
    matrix.turned = !matrix.turned;
    return matrix;
}

sgm_product sgm_product_of(const sgm_problem *problem, const sgm_piece *piece)
{
    const int64_t *sizes = piece->sizes;
    const sgm_matrix a = matrix_of(problem->parameters, piece, 0);
    const sgm_matrix b = matrix_of(problem->parameters, piece, 1);
    const sgm_matrix c = matrix_of(problem->parameters, piece, 2);
    /* The transpose of a b is that of b times that of a. */
    if (c.turned)
        return (sgm_product){transposed(b), transposed(a), transposed(c), sizes[SGM_BATCH],
                             sizes[SGM_N],  sizes[SGM_M],  sizes[SGM_K],  piece->accumulate};
    return (sgm_product){
        a, b, c, sizes[SGM_BATCH], sizes[SGM_M], sizes[SGM_N], sizes[SGM_K], piece->accumulate};
}

static sgm_piece shape_of(const sgm_matmul *matmul, sgm_type type, const int64_t *sizes)
{
    sgm_piece shape = {
        .sizes = {sgm_max(sizes[SGM_BATCH], 1), sizes[SGM_M], sizes[SGM_N], sizes[SGM_K]}};
    for (int i = 0; i < 3; i++) {
        int rows = 0;
        int columns = 0;
        sgm_stack_axes(matmul, i, &rows, &columns);
        const int64_t stacked = matmul->shared[i] ? 1 : shape.sizes[SGM_BATCH];
        const sgm_view stack = {
            .type = type, .width = 1, .rows = stacked * sizes[rows], .samples = sizes[columns]};
        shape.operands[i] = sgm_view_packed(&stack, SGM_PLANAR, NULL);
    }
    return shape;
}

sgm_product sgm_planned_product(const sgm_problem *problem)
{
    const sgm_matmul *matmul = problem->parameters;
    const sgm_piece shape = shape_of(matmul, problem->shape.operands[0].type, matmul->sizes);
    return sgm_product_of(problem, &shape);
}

static sgm_status check_array(const sgm_array *arrays, int operand)
{
    const sgm_array *array = &arrays[operand];
    SGM_TRY(sgm_check_shape(array, names[operand]));
    if (array->axes != 2 && array->axes != 3)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s has %d axes; it must be [rows, columns] or [batch, rows, columns]",
                        names[operand], array->axes);
    if (sgm_type_is_integer(array->type) || array->type != arrays[0].type)
        return sgm_fail(
            SGM_ERROR_ARGUMENT,
            "%s is %s; all three must be one of float32, float64, complex64 and complex128",
            names[operand], sgm_type_name(array->type));
    return SGM_OK;
}

static int64_t batch_of(const sgm_array *array)
{
    return array->axes == 3 ? array->size[0] : 1;
}

sgm_status sgm_matmul_sizes(const sgm_matmul *matmul, const sgm_array *arrays, int64_t *sizes)
{
    int64_t used[3][2];
    for (int i = 0; i < 3; i++) {
        SGM_TRY(check_array(arrays, i));
        used[i][0] = arrays[i].size[arrays[i].axes - 2 + matmul->flipped[i]];
        used[i][1] = arrays[i].size[arrays[i].axes - 1 - matmul->flipped[i]];
    }
    if (used[0][1] != used[1][0] || used[2][0] != used[0][0] || used[2][1] != used[1][1])
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "as they are used, a is %" PRId64 " x %" PRId64 ", b %" PRId64 " x %" PRId64
                        " and c %" PRId64 " x %" PRId64 "; they must be M x K, K x N and M x N",
                        used[0][0], used[0][1], used[1][0], used[1][1], used[2][0], used[2][1]);
    sizes[SGM_BATCH] = batch_of(&arrays[2]);
    sizes[SGM_M] = used[0][0];
    sizes[SGM_N] = used[1][1];
    sizes[SGM_K] = used[0][1];
    for (int i = 0; i < 2; i++)
        if (batch_of(&arrays[i]) != 1 && batch_of(&arrays[i]) != sizes[SGM_BATCH])
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "%s has %" PRId64 " matrices; it must have c's %" PRId64 ", or one",
                            names[i], batch_of(&arrays[i]), sizes[SGM_BATCH]);
    return SGM_OK;
}

static bool is_column_major(const sgm_array *array)
{
    const int row = array->axes - 2;
    const sgm_view matrix = {
        .rows = array->size[row],
        .row_stride = array->stride[row],
        .sample_stride = array->stride[row + 1],
    };
    return array->size[row + 1] > 1 && sgm_view_layout(&matrix) == SGM_INTERLEAVED;
}

static sgm_status describe(const sgm_array *arrays, const sgm_matmul_options *options,
                           sgm_matmul *matmul)
{
    const sgm_matrix_use uses[3] = {options->a, options->b, SGM_MATRIX_PLAIN};
    for (int i = 0; i < 3; i++) {
        if ((unsigned)uses[i] > SGM_MATRIX_ADJOINT)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "the use of %s is %d, which is not an sgm_matrix_use", names[i],
                            (int)uses[i]);
        matmul->flipped[i] = uses[i] == SGM_MATRIX_TRANSPOSED || uses[i] == SGM_MATRIX_ADJOINT;
        matmul->conjugated[i] = uses[i] >= SGM_MATRIX_CONJUGATED;
    }
    SGM_TRY(sgm_matmul_sizes(matmul, arrays, matmul->sizes));
    for (int i = 0; i < 3; i++) {
        matmul->turned[i] = matmul->flipped[i] != is_column_major(&arrays[i]);
        const bool repeats = arrays[i].axes == 2 || arrays[i].stride[0] == 0 ||
                             (arrays[i].size[0] == 1 && matmul->sizes[SGM_BATCH] != 1);
        matmul->shared[i] = i < 2 && repeats;
    }
    return SGM_OK;
}

static double work_of(const int64_t *sizes)
{
    return (double)sizes[SGM_BATCH] * (double)sizes[SGM_M] * (double)sizes[SGM_N] *
           (double)sizes[SGM_K];
}

static double elements_of(const sgm_piece *shape, int operand)
{
    return (double)shape->operands[operand].rows * (double)shape->operands[operand].samples;
}

/* Halves the batch, and then the longest side, until a trial is quick. */
static sgm_piece trial_shape(const sgm_matmul *matmul, sgm_type type)
{
    int64_t sizes[SGM_MATMUL_AXES];
    memcpy(sizes, matmul->sizes, sizeof sizes);
    for (;;) {
        const sgm_piece shape = shape_of(matmul, type, sizes);
        bool fits = work_of(sizes) <= TRIAL_WORK;
        for (int i = 0; i < 3; i++)
            fits &= elements_of(&shape, i) <= (double)TRIAL_ELEMENTS;
        if (fits)
            return shape;
        int longest = SGM_BATCH;
        for (int axis = SGM_M; sizes[SGM_BATCH] <= 1 && axis <= SGM_K; axis++)
            longest = sizes[axis] > sizes[longest] ? axis : longest;
        sizes[longest] /= 2;
    }
}

static sgm_problem problem_of(sgm_matmul *matmul, const sgm_array *arrays)
{
    const sgm_type type = arrays[0].type;
    const int64_t *sizes = matmul->sizes;
    const sgm_piece whole = shape_of(matmul, type, sizes);
    sgm_problem problem = {
        .operation = &operation, .parameters = matmul, .inputs = 2, .outputs = 1};
    problem.shape = trial_shape(matmul, type);
    problem.cost.operations = (sgm_type_is_complex(type) ? 8 : 2) * work_of(sizes);
    problem.cost.float64 = sgm_real_type(type) == SGM_F64;
    int form = 0;
    for (int i = 0; i < 3; i++) {
        problem.cost.bytes += elements_of(&whole, i) * (double)sgm_type_size(type);
        problem.resident = arrays[i].buffer ? arrays[i].buffer : problem.resident;
        form = 4 * form + 2 * matmul->turned[i] + matmul->shared[i];
    }
    problem.cost.transfer_bytes = problem.cost.bytes;
    snprintf(problem.key, sizeof problem.key, "2^%d 2^%d 2^%d %d", sgm_log2_up(sizes[SGM_M]),
             sgm_log2_up(sizes[SGM_N]), sgm_log2_up(sizes[SGM_K]), form);
    return problem;
}

sgm_status sgm_matmul_plan(sgm_device *device, const sgm_array *a, const sgm_array *b,
                           const sgm_array *c, const sgm_matmul_options *options, sgm_plan **plan)
{
    SGM_REQUIRE(plan);
    *plan = NULL;
    SGM_REQUIRE(a);
    SGM_REQUIRE(b);
    SGM_REQUIRE(c);
    sgm_matmul_options chosen = SGM_MATMUL_DEFAULTS;
    SGM_TRY(sgm_read_options(&chosen, sizeof chosen, options));
    const sgm_array arrays[3] = {*a, *b, *c};
    sgm_matmul described = {0};
    SGM_TRY(describe(arrays, &chosen, &described));
    sgm_matmul *matmul = sgm_allocate(1, sizeof *matmul);
    if (!matmul)
        return SGM_ERROR_MEMORY;
    *matmul = described;
    const sgm_problem problem = problem_of(matmul, arrays);
    return sgm_plan_create(device, &problem, chosen.candidate, chosen.tune, plan);
}
