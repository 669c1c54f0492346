/* Large products on the CPU through CBLAS, where the machine has it. It is loaded only for those,
 * since OpenBLAS takes longer to start than a small job takes in all. */
#include "base/library.h"
#include "ops/matmul/cpu.h"

/* Below this, in any size, the call and the packing cost more than CBLAS gains. */
#define LEAST_SIZE 128

enum {
    CBLAS_ROW_MAJOR = 101,
    CBLAS_PLAIN = 111,
    CBLAS_TRANSPOSED = 112,
    CBLAS_ADJOINT = 113,
};

#define GEMM(scalar)                                                                    \
    (int order, int use_a, int use_b, int m, int n, int k, scalar alpha, const void *a, \
     int a_stride, const void *b, int b_stride, scalar beta, void *c, int c_stride)

typedef struct cblas_api {
    void(*sgemm) GEMM(float);
    void(*dgemm) GEMM(double);
    void(*cgemm) GEMM(const float *);
    void(*zgemm) GEMM(const double *);
} cblas_api;

static cblas_api cblas;
static bool loaded;

static void load(void)
{
    static const sgm_symbol symbols[] = {
        {"cblas_sgemm", offsetof(cblas_api, sgemm)},
        {"cblas_dgemm", offsetof(cblas_api, dgemm)},
        {"cblas_cgemm", offsetof(cblas_api, cgemm)},
        {"cblas_zgemm", offsetof(cblas_api, zgemm)},
    };
    static const char *const files[] = {
        SGM_BUNDLED_BLAS, "libopenblas.so.0",
        "/System/Library/Frameworks/Accelerate.framework/Accelerate", NULL};
    loaded = sgm_library_load(files, symbols, SGM_COUNT_OF(symbols), &cblas) == SGM_OK;
    sgm_wait_first_in_forks();
}

static bool lacks_use(const sgm_matrix *matrix)
{
    return matrix->conjugated && !matrix->turned && sgm_type_is_complex(matrix->stack.type);
}

static const char *declines(const sgm_solver *solver)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const sgm_product product = sgm_planned_product(solver->problem);
    if (sgm_min(sgm_min(product.m, product.n), product.k) < LEAST_SIZE)
        return "it takes only sizes of 128 and more";
    if (lacks_use(&product.a) || lacks_use(&product.b))
        return "CBLAS conjugates only what it transposes";
    if (solver->device->info.units < sgm_processor_count())
        return "CBLAS would use more threads than the device has";
    pthread_once(&once, load);
    return loaded ? NULL : "OpenBLAS is not installed";
}

static double estimate(const sgm_solver *solver)
{
    (void)solver;
    return 1.5;
}

static int64_t stride_of(const sgm_matrix *matrix)
{
    return matrix->turned ? matrix->column_stride : matrix->row_stride;
}

/* CBLAS counts in ints, and prints a complaint about rows that overlap or run backwards. */
static bool suits(const sgm_matrix *matrix, int64_t rows, int64_t columns)
{
    return sgm_min(rows, columns) > 0 && sgm_max(rows, columns) <= INT32_MAX &&
           stride_of(matrix) >= (matrix->turned ? rows : columns) && stride_of(matrix) <= INT32_MAX;
}

static int use_of(const sgm_matrix *matrix)
{
    return !matrix->turned ? CBLAS_PLAIN : matrix->conjugated ? CBLAS_ADJOINT : CBLAS_TRANSPOSED;
}

static void multiply(const sgm_product *product, int64_t index)
{
    const float narrow[2][2] = {{1, 0}, {product->accumulate, 0}};
    const double wide[2][2] = {{1, 0}, {product->accumulate, 0}};
#define CALL(function, alpha, beta)                                                            \
    cblas.function(CBLAS_ROW_MAJOR, use_of(&product->a), use_of(&product->b), (int)product->m, \
                   (int)product->n, (int)product->k, alpha,                                    \
                   sgm_matrix_at(&product->a, index, 0, 0), (int)stride_of(&product->a),       \
                   sgm_matrix_at(&product->b, index, 0, 0), (int)stride_of(&product->b), beta, \
                   sgm_matrix_at(&product->c, index, 0, 0), (int)stride_of(&product->c))
    const sgm_type type = product->c.stack.type;
    if (type == SGM_F32)
        CALL(sgemm, narrow[0][0], narrow[1][0]);
    else if (type == SGM_F64)
        CALL(dgemm, wide[0][0], wide[1][0]);
    else if (type == SGM_C64)
        CALL(cgemm, narrow[0], narrow[1]);
    else
        CALL(zgemm, wide[0], wide[1]);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_product product = sgm_product_of(solver->problem, piece);
    if (!suits(&product.a, product.m, product.k) || !suits(&product.b, product.k, product.n) ||
        !suits(&product.c, product.m, product.n)) {
        sgm_solver other = *solver;
        other.candidate = &sgm_matmul_panels_candidate;
        return other.candidate->run(&other, queue, piece);
    }
    sgm_postpone_forks();
    for (int64_t index = 0; index < product.batch; index++)
        multiply(&product, index);
    sgm_allow_forks();
    return SGM_OK;
}

const sgm_candidate sgm_matmul_cblas_candidate = {"cblas", 0, declines, estimate, NULL, run};
