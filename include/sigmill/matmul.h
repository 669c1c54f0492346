/* Matrix products, real and complex, one at a time or in batches. */
#ifndef SIGMILL_MATMUL_H
#define SIGMILL_MATMUL_H

#include "sigmill/plan.h"

SGM_BEGIN_DECLS

/* How a product uses an operand. Real matrices are their own conjugates. */
typedef enum sgm_matrix_use {
    SGM_MATRIX_PLAIN,
    SGM_MATRIX_TRANSPOSED,
    SGM_MATRIX_CONJUGATED,
    SGM_MATRIX_ADJOINT, /* transposed and conjugated */
} sgm_matrix_use;

typedef struct sgm_matmul_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    sgm_matrix_use a, b;
} sgm_matmul_options;

/* clang-format off */
#define SGM_MATMUL_DEFAULTS \
    {sizeof(sgm_matmul_options), NULL, SGM_TUNE_AUTO, SGM_MATRIX_PLAIN, SGM_MATRIX_PLAIN}
/* clang-format on */

/* Plans c = a b for arrays like these, where a is M x K and b is K x N as they are used. A call has
 * the inputs a and b and the output c, which may overlap neither.
 *
 * Each array is [rows, columns] or [batch, rows, columns], and all have one type: float32, float64,
 * complex64 or complex128. An input that is one matrix is shared by the whole batch. The plan fixes
 * M, N and K where they are 16 or less; larger ones, and the batch, may differ from call to call.
 *
 * Any strides work. A batch runs at once if its matrices have no gaps, or follow each other like
 * the rows of one matrix; otherwise they run one by one. float32 keeps its accuracy of 2e-6 up to
 * K = 2^22. */
SGM_API sgm_status sgm_matmul_plan(sgm_device *device, const sgm_array *a, const sgm_array *b,
                                   const sgm_array *c, const sgm_matmul_options *options,
                                   sgm_plan **plan);

SGM_END_DECLS

#endif
