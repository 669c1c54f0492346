/* Problems for matrix products. */
#include "sigmill/matmul.h"
#include "catalogue/examples/arrays.h"

enum {
    ADJOINT_A = 1,
    ADJOINT_B = 2,
};

static sgm_array matrices(const sgm_kernel_options *problem, int64_t rows, int64_t columns,
                          bool turned)
{
    const int64_t shape[] = {problem->channels, turned ? columns : rows, turned ? rows : columns};
    return sgm_dense(NULL, problem->type, 3, shape);
}

static sgm_status plan_matmul(sgm_device *device, const sgm_kernel_options *problem, int variant,
                              sgm_example_call *call)
{
    sgm_matmul_options options = SGM_MATMUL_DEFAULTS;
    options.candidate = problem->candidate;
    options.tune = SGM_TUNE_OFF;
    options.a = variant & ADJOINT_A ? SGM_MATRIX_ADJOINT : SGM_MATRIX_PLAIN;
    options.b = variant & ADJOINT_B ? SGM_MATRIX_ADJOINT : SGM_MATRIX_PLAIN;
    const int64_t m = problem->sizes[0];
    const int64_t n = problem->sizes[1];
    const int64_t k = problem->sizes[2];
    *call = (sgm_example_call){
        .arrays = {matrices(problem, m, k, variant & ADJOINT_A),
                   matrices(problem, k, n, variant & ADJOINT_B), matrices(problem, m, n, false)},
        .inputs = 2,
        .outputs = 1,
    };
    return sgm_matmul_plan(device, &call->arrays[0], &call->arrays[1], &call->arrays[2], &options,
                           &call->plan);
}

static const sgm_kernel_options matmul_problems[] = {
    {.type = SGM_F32, .sizes = {384, 30000, 384}, .channels = 1},
    {.type = SGM_C64, .sizes = {4, 65536, 4}, .channels = 16},
    {.type = SGM_C64, .sizes = {4}, .channels = 65536},
    {.type = SGM_C128, .sizes = {16}, .channels = 4096},
    {0},
};

static const sgm_kernel_options adjoint_a_problems[] = {{.type = SGM_F32, .sizes = {13, 7, 5}},
                                                        {0}};
static const sgm_kernel_options adjoint_b_problems[] = {
    {.type = SGM_C64, .sizes = {33, 33, 1100}},
    {.type = SGM_C64, .sizes = {3, 13, 2}},
    {0},
};

#define BATCH .sizes_are = "M x N x K", .channels = 256, .plan = plan_matmul

const sgm_examples sgm_matmul_examples[] = {
    {"matmul", BATCH, .problems = matmul_problems},
    {"matmul-adjoint-a", ADJOINT_A, BATCH, .problems = adjoint_a_problems},
    {"matmul-adjoint-b", ADJOINT_B, BATCH, .problems = adjoint_b_problems},
    {0},
};
