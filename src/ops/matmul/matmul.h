/* Matrix products: what the operation's files share.
 *
 * An operand of a piece is a stack: its matrices one below the other, each as it is stored, so that
 * a column-major matrix appears transposed. Matrices without gaps that lie any distance apart are
 * one row each instead. A stack of one matrix serves the whole batch. */
#ifndef SGM_MATMUL_MATMUL_H
#define SGM_MATMUL_MATMUL_H

#include "plan/operation.h"
#include "sigmill/matmul.h"

/* Sizes up to this are fixed by the plan, and have kernels of their own. */
#define SGM_SMALL_MATRIX 16

/* The sizes of a product, and of its pieces, by these indices. */
enum {
    SGM_BATCH,
    SGM_M,
    SGM_N,
    SGM_K,
    SGM_MATMUL_AXES,
};

typedef struct sgm_matmul {
    int64_t sizes[SGM_MATMUL_AXES]; /* that it was planned for */
    /* For a, b and c: */
    bool flipped[3]; /* the product wants the transpose of the caller's matrix */
    bool turned[3];  /* the stack holds the transpose of what the product wants */
    bool conjugated[3];
    bool shared[3]; /* it was one matrix for the whole batch when it was planned */
} sgm_matmul;

/* The two sizes that are the rows and the columns of an operand's matrices in its stack. */
void sgm_stack_axes(const sgm_matmul *matmul, int operand, int *rows, int *columns);

typedef struct sgm_matrix {
    sgm_view stack;
    int64_t stack_rows; /* of one matrix */
    bool turned, conjugated;
    int64_t batch_stride, row_stride, column_stride; /* as the product uses it */
} sgm_matrix;

/* A piece as a kernel wants it: c is row-major. */
typedef struct sgm_product {
    sgm_matrix a, b, c;
    int64_t batch, m, n, k;
    bool accumulate;
} sgm_product;

sgm_product sgm_product_of(const sgm_problem *problem, const sgm_piece *piece);

/* The product that the plan was made for, without memory. */
sgm_product sgm_planned_product(const sgm_problem *problem);

static inline bool sgm_is_small(const sgm_product *product)
{
    return sgm_max(sgm_max(product->m, product->n), product->k) <= SGM_SMALL_MATRIX &&
           sgm_min(sgm_min(product->m, product->n), product->k) > 0;
}

/* Checks that arrays can be multiplied as `matmul` uses them, and gives the sizes. */
sgm_status sgm_matmul_sizes(const sgm_matmul *matmul, const sgm_array *arrays, int64_t *sizes);

sgm_status sgm_matmul_cut(const sgm_solver *solver, const sgm_call *call, sgm_drive *drive);

extern const sgm_candidate *const sgm_matmul_cpu_candidates[];
extern const sgm_candidate *const sgm_matmul_gpu_candidates[];
extern const char sgm_matmul_direct_kernel[];
extern const char sgm_matmul_small_kernel[];
extern const char sgm_matmul_columns_kernel[];
extern const char sgm_matmul_tiled_kernel[];

#endif
