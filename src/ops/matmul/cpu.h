/* The CPU's kernels for matrix products. */
#ifndef SGM_MATMUL_CPU_H
#define SGM_MATMUL_CPU_H

#include "ops/matmul/matmul.h"
#include "simd/isa.h"

/* Columns of b are packed in panels of two vectors by this many rows. Sums go in such blocks. */
#define SGM_PANEL_DEPTH 512
#define SGM_PANEL_BYTES ((int64_t)SGM_PANEL_DEPTH * 2 * 64)

/* Three stacks with one matrix in each lane and a fourth to gather in: of the largest small complex
 * matrices, and a vector to spare. */
#define SGM_LANES_ROOM_BYTES ((int64_t)(2 * SGM_SMALL_MATRIX * SGM_SMALL_MATRIX + 1) * 64)
#define SGM_LANES_BYTES (4 * SGM_LANES_ROOM_BYTES)

/* Each `multiply` is an sgm_tile_function over an sgm_product's matrices (as rows) and columns. */
typedef struct sgm_panel_kernels {
    void (*multiply)(void *product, sgm_range matrices, sgm_range columns, void *scratch);
    int vector_bytes;
} sgm_panel_kernels;

typedef struct sgm_lane_kernels {
    void (*multiply)(void *product, sgm_range matrices, sgm_range columns, void *scratch);
} sgm_lane_kernels;

SGM_PICK_KERNELS(sgm_panel_kernels)
SGM_PICK_KERNELS(sgm_lane_kernels)

extern const sgm_candidate sgm_matmul_panels_candidate;
extern const sgm_candidate sgm_matmul_cblas_candidate;

static inline void *sgm_matrix_at(const sgm_matrix *matrix, int64_t index, int64_t row,
                                  int64_t column)
{
    const int64_t place =
        index * matrix->batch_stride + row * matrix->row_stride + column * matrix->column_stride;
    return (char *)sgm_view_at(&matrix->stack, 0, 0) +
           place * (int64_t)sgm_type_size(matrix->stack.type);
}

#endif
