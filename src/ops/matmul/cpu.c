/* The matrix products of the CPU. */
#include "ops/matmul/cpu.h"

#include "device/tiles.h"

enum {
    DIRECT,
    LANES,
    PANELS,
};

typedef struct number {
    double real, imaginary;
} number;

static number number_at(const sgm_matrix *matrix, int64_t index, int64_t row, int64_t column)
{
    const sgm_type type = matrix->stack.type;
    const void *at = sgm_matrix_at(matrix, index, row, column);
    double parts[2] = {0, 0};
    for (int part = 0; part <= sgm_type_is_complex(type); part++)
        parts[part] =
            sgm_real_type(type) == SGM_F32 ? ((const float *)at)[part] : ((const double *)at)[part];
    return (number){parts[0], matrix->conjugated ? -parts[1] : parts[1]};
}

static void direct_entry(const sgm_product *product, int64_t index, int64_t row, int64_t column)
{
    number sum = product->accumulate ? number_at(&product->c, index, row, column) : (number){0, 0};
    for (int64_t k = 0; k < product->k; k++) {
        const number a = number_at(&product->a, index, row, k);
        const number b = number_at(&product->b, index, k, column);
        sum.real += a.real * b.real - a.imaginary * b.imaginary;
        sum.imaginary += a.real * b.imaginary + a.imaginary * b.real;
    }
    const sgm_type type = product->c.stack.type;
    void *at = sgm_matrix_at(&product->c, index, row, column);
    for (int part = 0; part <= sgm_type_is_complex(type); part++) {
        const double value = part ? sum.imaginary : sum.real;
        if (sgm_real_type(type) == SGM_F32)
            ((float *)at)[part] = (float)value;
        else
            ((double *)at)[part] = value;
    }
}

static void direct(void *context, sgm_range matrices, sgm_range columns, void *scratch)
{
    (void)scratch;
    const sgm_product *product = context;
    for (int64_t index = matrices.begin; index < matrices.end; index++)
        for (int64_t row = 0; row < product->m; row++)
            for (int64_t column = columns.begin; column < columns.end; column++)
                direct_entry(product, index, row, column);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    sgm_product product = sgm_product_of(solver->problem, piece);
    /* Only a small matrix with vast strides is cut along K, and `lanes` cannot add to c. */
    int variant = product.k == 0 ? DIRECT : solver->candidate->variant;
    if (variant == LANES && product.accumulate)
        variant = PANELS;
    const sgm_type type = product.c.stack.type;
    const sgm_tiling tiling = {
        .rows = product.batch,
        .samples = product.n,
        .grain = 32, /* a panel, and all of a small matrix */
        .cost = (double)sgm_type_size(type) * (double)product.m * (3 + (double)product.k / 16),
        .scratch_bytes = variant == LANES ? SGM_LANES_BYTES : SGM_PANEL_BYTES,
    };
    const sgm_tile_function functions[] = {
        [DIRECT] = direct,
        [LANES] = sgm_lane_kernels_for(solver->device->index, type)->multiply,
        [PANELS] = sgm_panel_kernels_for(solver->device->index, type)->multiply,
    };
    return sgm_for_tiles(queue, &tiling, functions[variant], &product);
}

static const char *declines_lanes(const sgm_solver *solver)
{
    const sgm_product product = sgm_planned_product(solver->problem);
    return sgm_is_small(&product) ? NULL : "it takes only sizes from 1 to 16";
}

/* Panels need no transposing, and win as soon as a row of c fills a vector. */
static double estimate(const sgm_solver *solver)
{
    const sgm_product product = sgm_planned_product(solver->problem);
    const sgm_type type = product.c.stack.type;
    const int vector_bytes = sgm_panel_kernels_for(solver->device->index, type)->vector_bytes;
    const bool is_narrow = product.n * (int64_t)sgm_type_size(type) < vector_bytes;
    const bool suits_lanes =
        (is_narrow || sgm_max(product.m, product.n) <= 4) && product.batch >= 8;
    const double estimates[] = {[DIRECT] = 10, [LANES] = suits_lanes ? 1 : 3, [PANELS] = 2};
    return estimates[solver->candidate->variant];
}

const sgm_candidate sgm_matmul_panels_candidate = {"panels", PANELS, NULL, estimate, NULL, run};

const sgm_candidate *const sgm_matmul_cpu_candidates[] = {
    &(const sgm_candidate){"direct", DIRECT, NULL, estimate, NULL, run},
    &(const sgm_candidate){"lanes", LANES, declines_lanes, estimate, NULL, run},
    &sgm_matmul_panels_candidate,
    &sgm_matmul_cblas_candidate,
    NULL,
};
