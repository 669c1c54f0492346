/* The matrix products of a GPU. */
#include "ops/matmul/matmul.h"

#include <math.h>

#define THREADS 256

/* float32 sums longer than this go in blocks. */
#define BLOCK_TERMS 1024

/* The bytes of each operand that a group of the small kernel takes. */
#define SMALL_TILE_BYTES 8192

typedef struct kernel_matrix {
    uint32_t offset, batch_stride, row_stride, column_stride;
} kernel_matrix;

typedef struct matmul_args {
    kernel_matrix a, b, c;
    uint32_t batch, m, n, k;
    uint32_t conjugate_a, conjugate_b, accumulate;
} matmul_args;

/* A kernel, and the groups that it needs for a product. */
typedef struct layout {
    sgm_kernel kernel;
    int64_t groups;
} layout;

/* A square tile of c for a group, of which each thread has a smaller square. */
typedef struct tile_shape {
    int side, each, depth;
} tile_shape;

enum {
    DIRECT,
    SMALL,
    COLUMNS,
    TILED_32,
    TILED_64,
    TILED_128,
};

static const tile_shape tile_shapes[] = {
    [TILED_32] = {32, 4, 16},
    [TILED_64] = {64, 4, 8},
    [TILED_128] = {128, 8, 8},
};

static int64_t element_bytes(const sgm_product *product)
{
    return (int64_t)sgm_type_size(product->c.stack.type);
}

static sgm_kernel plain_kernel(const sgm_product *product, const char *name, const char *text)
{
    const sgm_type type = product->c.stack.type;
    return (sgm_kernel){
        .name = name,
        .text = text,
        .precision = sgm_real_type(type),
        .threads = THREADS,
        .defines = {{"COMPLEX", sgm_type_is_complex(type)}},
    };
}

static void define(sgm_kernel *kernel, const char *name, int64_t value)
{
    sgm_define *next = kernel->defines;
    while (next->name)
        next++;
    *next = (sgm_define){name, value};
}

static layout direct_layout(const sgm_product *product)
{
    return (layout){plain_kernel(product, "matmul_direct", sgm_matmul_direct_kernel),
                    sgm_divide_up(product->batch * product->m * product->n, THREADS)};
}

static layout small_layout(const sgm_product *product)
{
    const int64_t a_size = product->m * product->k;
    const int64_t b_size = product->k * product->n;
    const int64_t largest = sgm_max(sgm_max(a_size, b_size), product->m * product->n);
    const int64_t matrices = SMALL_TILE_BYTES / element_bytes(product) / largest;
    sgm_kernel kernel = plain_kernel(product, "matmul_small", sgm_matmul_small_kernel);
    kernel.shared_bytes = matrices * (a_size + b_size) * element_bytes(product);
    define(&kernel, "M", product->m);
    define(&kernel, "N", product->n);
    define(&kernel, "K", product->k);
    define(&kernel, "MATRICES", matrices);
    /* More rows a thread save loads from shared memory, but break up its stores. */
    define(&kernel, "ROWS", sgm_min(product->m, product->n >= 12 ? 4 : product->n >= 6 ? 2 : 1));
    define(&kernel, "A_TURNED", product->a.turned);
    define(&kernel, "B_TURNED", product->b.turned);
    return (layout){kernel, sgm_divide_up(product->batch, matrices)};
}

static layout columns_layout(const sgm_product *product)
{
    sgm_kernel kernel = plain_kernel(product, "matmul_columns", sgm_matmul_columns_kernel);
    define(&kernel, "K", product->k);
    return (layout){kernel, sgm_divide_up(product->batch * product->n, THREADS)};
}

static layout tiled_layout(const sgm_product *product, const tile_shape *shape)
{
    const int64_t run = sgm_min(16 / element_bytes(product), shape->each);
    sgm_kernel kernel = plain_kernel(product, "matmul_tiled", sgm_matmul_tiled_kernel);
    kernel.threads = shape->side / shape->each * (shape->side / shape->each);
    kernel.shared_bytes = 2 * shape->depth * (shape->side + run) * element_bytes(product);
    define(&kernel, "SIDE", shape->side);
    define(&kernel, "EACH", shape->each);
    define(&kernel, "DEPTH", shape->depth);
    define(&kernel, "RUN", run);
    define(&kernel, "A_TURNED", product->a.turned);
    define(&kernel, "B_TURNED", product->b.turned);
    define(&kernel, "BLOCK_TERMS",
           kernel.precision == SGM_F32 && product->k > BLOCK_TERMS ? BLOCK_TERMS : 0);
    return (layout){kernel, product->batch * sgm_divide_up(product->m, shape->side) *
                                sgm_divide_up(product->n, shape->side)};
}

static layout layout_for(int variant, const sgm_product *product)
{
    if (variant == DIRECT || product->k == 0)
        return direct_layout(product);
    if (variant == SMALL)
        return small_layout(product);
    return variant == COLUMNS ? columns_layout(product)
                              : tiled_layout(product, &tile_shapes[variant]);
}

static const char *declines(const sgm_solver *solver)
{
    const sgm_product product = sgm_planned_product(solver->problem);
    const int variant = solver->candidate->variant;
    if (variant == SMALL && !sgm_is_small(&product))
        return "it takes only sizes from 1 to 16";
    if (variant == COLUMNS && sgm_max(product.m, product.k) > SGM_SMALL_MATRIX)
        return "it takes only a small matrix times a wide one";
    if (variant == TILED_128 && element_bytes(&product) > 4)
        return "only float32 has the registers for so large a tile";
    const layout planned = layout_for(variant, &product);
    return sgm_kernel_misfit(solver->device, &planned.kernel);
}

/* A tiled kernel takes as long as its tiles, whether they are full or not, and needs enough of them
 * to occupy the device. The speeds are those of full tiles, against the direct kernel's. */
static double estimate(const sgm_solver *solver)
{
    static const double speeds[] = {[TILED_32] = 5, [TILED_64] = 6, [TILED_128] = 9};
    const sgm_product product = sgm_planned_product(solver->problem);
    const int variant = solver->candidate->variant;
    if (variant < TILED_32)
        return variant == DIRECT ? 1 : variant == SMALL ? 0.01 : 0.02;
    const double side = tile_shapes[variant].side;
    const double tiles =
        fmax((double)layout_for(variant, &product).groups, solver->device->info.units * 128 / side);
    const double outputs =
        fmax((double)(product.batch * product.m * product.n), solver->device->info.units * 1024.0);
    return tiles * side * side / outputs / speeds[variant];
}

static kernel_matrix bind(const sgm_matrix *matrix, sgm_binding *binding)
{
    return (kernel_matrix){sgm_bind_view(&matrix->stack, binding).offset,
                           (uint32_t)matrix->batch_stride, (uint32_t)matrix->row_stride,
                           (uint32_t)matrix->column_stride};
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_product product = sgm_product_of(solver->problem, piece);
    const layout chosen = layout_for(solver->candidate->variant, &product);
    matmul_args args = {
        .batch = (uint32_t)product.batch,
        .m = (uint32_t)product.m,
        .n = (uint32_t)product.n,
        .k = (uint32_t)product.k,
        .conjugate_a = product.a.conjugated,
        .conjugate_b = product.b.conjugated,
        .accumulate = product.accumulate,
    };
    sgm_launch launch = {.groups = chosen.groups, .args = &args, .args_size = sizeof args};
    /* Empty inputs have no memory to bind, and none is read. */
    args.a = bind(product.k > 0 ? &product.a : &product.c, &launch.bindings[0]);
    args.b = bind(product.k > 0 ? &product.b : &product.c, &launch.bindings[1]);
    args.c = bind(&product.c, &launch.bindings[2]);
    return sgm_kernel_launch(queue, &chosen.kernel, &launch);
}

#define CANDIDATE(name, variant)                     \
    &(const sgm_candidate)                           \
    {                                                \
        name, variant, declines, estimate, NULL, run \
    }

const sgm_candidate *const sgm_matmul_gpu_candidates[] = {
    CANDIDATE("direct", DIRECT),
    CANDIDATE("small", SMALL),
    CANDIDATE("columns", COLUMNS),
    CANDIDATE("tiled-32", TILED_32),
    CANDIDATE("tiled-64", TILED_64),
    CANDIDATE("tiled-128", TILED_128),
    NULL,
};
