/* Batches of matrices too small for their rows to fill vectors. Any such batch is transposed, so
 * that each lane has one matrix. The commonest, 2 x 2 and 4 x 4, are multiplied as they lie. */
#include "ops/matmul/vectors.h"
#include "simd/transpose.h"

/* How far ahead a batch of small matrices is fetched. */
#define PREFETCH_BYTES 2048

INLINE void prefetch_stored(const sgm_matrix *matrix, const void *start, int64_t bytes)
{
    for (int64_t line = 0; matrix->batch_stride != 0 && line < bytes; line += 64)
        prefetch(start, sgm_max(bytes, PREFETCH_BYTES) + line);
}

/* Some matrices of an operand, with the values of each entry adjacent. */
typedef struct spread {
    real *values;
    int64_t row_step, column_step; /* in entries */
} spread;

static sgm_view stacked(const sgm_matrix *matrix, sgm_range matrices)
{
    const int64_t rows = matrix->stack_rows;
    const int64_t first = matrix->batch_stride == 0 ? 0 : matrices.begin * rows;
    const int64_t count = matrix->batch_stride == 0 ? rows : sgm_range_size(matrices) * rows;
    return sgm_view_part(&matrix->stack, (sgm_range){first, first + count},
                         (sgm_range){0, matrix->stack.samples});
}

static spread spread_out(const sgm_matrix *matrix, int64_t rows, int64_t columns,
                         sgm_range matrices, real *values, real *room)
{
    const sgm_view stack = stacked(matrix, matrices);
    const int64_t reals = rows * columns * (1 + sgm_type_is_complex(stack.type));
    const int64_t count = sgm_range_size(matrices);
    const real *from = sgm_view_at(&stack, 0, 0);
    if (sgm_view_is_packed(&stack, SGM_PLANAR)) {
        prefetch_stored(matrix, from, count * reals * (int64_t)sizeof(real));
    } else {
        const sgm_view packed = sgm_view_packed(&stack, SGM_PLANAR, room);
        sgm_view_copy(&stack, &packed);
        from = room;
    }
    if (matrix->batch_stride != 0)
        transpose(from, count, reals, values);
    else
        for (int64_t i = 0; i < reals; i++)
            for (int64_t lane = 0; lane < count; lane += LANES)
                store(values + i * count + lane, splat(from[i]));
    return (spread){values, matrix->turned ? 1 : columns, matrix->turned ? rows : 1};
}

/* Entries are written in rising order, so the spare lanes of one's last vector are overwritten by
 * the next. */
INLINE void multiply_spread(const sgm_product *product, spread a, spread b, real *c, int64_t count,
                            int parts)
{
    const real a_sign = sign_of(&product->a);
    const real b_sign = sign_of(&product->b);
    const int64_t pitch = count * parts;
    for (int64_t row = 0; row < product->m; row++) {
        for (int64_t column = 0; column < product->n; column++, c += pitch) {
            for (int64_t lane = 0; lane < count; lane += LANES) {
                const real *left = a.values + row * a.row_step * pitch + lane;
                const real *right = b.values + column * b.column_step * pitch + lane;
                vector sums[2][2] = {{splat(0), splat(0)}, {splat(0), splat(0)}};
                for (int64_t k = 0; k < product->k; k++) {
                    UNROLL
                    for (int i = 0; i < parts * parts; i++)
                        sums[i / 2][i % 2] +=
                            load(left + i / 2 * count) * load(right + i % 2 * count);
                    left += a.column_step * pitch;
                    right += b.row_step * pitch;
                }
                store(c + lane, sums[0][0] - a_sign * b_sign * sums[1][1]);
                if (parts == 2)
                    store(c + count + lane, b_sign * sums[0][1] + a_sign * sums[1][0]);
            }
        }
    }
}

static void multiply_in_lanes(const sgm_product *product, sgm_range matrices, real *scratch)
{
    const int64_t size = SGM_LANES_ROOM_BYTES / (int64_t)sizeof(real);
    real *results = scratch + 2 * size;
    real *room = scratch + 3 * size;
    const int64_t count = sgm_range_size(matrices);
    const spread a = spread_out(&product->a, product->m, product->k, matrices, scratch, room);
    const spread b =
        spread_out(&product->b, product->k, product->n, matrices, scratch + size, room);
    const sgm_view c = stacked(&product->c, matrices);
    const int64_t reals = product->m * product->n * (1 + sgm_type_is_complex(c.type));
    if (sgm_type_is_complex(c.type))
        multiply_spread(product, a, b, results, count, 2);
    else
        multiply_spread(product, a, b, results, count, 1);

    if (sgm_view_is_packed(&c, SGM_PLANAR)) {
        prefetch_stored(&product->c, sgm_view_at(&c, 0, 0), count * reals * (int64_t)sizeof(real));
        transpose(results, reals, count, sgm_view_at(&c, 0, 0));
    } else {
        const sgm_view packed = sgm_view_packed(&c, SGM_PLANAR, room);
        transpose(results, reals, count, room);
        sgm_view_copy(&packed, &c);
    }
}

/* The vector of c at `first`, which holds whole rows. Their rows of a are in the same vector of a,
 * and each row of b that they need is in one vector of b. */
INLINE vector square_products(const sgm_product *product, const real *a, const real *b,
                              lane_int first, lane_int side, lane_int parts)
{
    const lane_int row = side * parts;
    const vector_mask place = lane_numbers() + first;
    const vector left = load(a + first);
    vector sums[2] = {splat(0), splat(0)};
    UNROLL
    for (lane_int k = 0; k < side; k++) {
        const vector_mask in_b = place / (side * row) * (side * row) + k * row + place % row;
        const vector right = permute(load(b + in_b[0] / LANES * LANES), in_b % (lane_int)LANES);
        UNROLL
        for (lane_int part = 0; part < parts; part++)
            sums[part] += permute(left, lane_numbers() / row * row + k * parts + part) * right;
    }
    return parts == 2 ? combine_parts(product, sums[0], sums[1]) : sums[0];
}

/* Returns how many matrices it did: all but less than a vector of them, or none. */
INLINE int64_t multiply_squares(const sgm_product *product, sgm_range matrices, lane_int side,
                                lane_int parts)
{
    const int64_t size = side * side * parts;
    if (side * parts > LANES || product->m != side ||
        parts != 1 + sgm_type_is_complex(product->c.stack.type))
        return 0;
    const real *a = sgm_matrix_at(&product->a, matrices.begin, 0, 0);
    const real *b = sgm_matrix_at(&product->b, matrices.begin, 0, 0);
    real *c = sgm_matrix_at(&product->c, matrices.begin, 0, 0);
    const bool streaming = sgm_view_bytes(&product->c.stack) >= SGM_STREAMING_BYTES &&
                           (uintptr_t)c % VECTOR_BYTES == 0;
    const int64_t step = size > LANES ? size : LANES;
    const int64_t count = sgm_range_size(matrices) * size / step * step;
    for (int64_t i = 0; i < count; i += step) {
        UNROLL
        for (lane_int first = 0; first < step; first += LANES) {
            prefetch(a + i + first, PREFETCH_BYTES);
            prefetch(b + i + first, PREFETCH_BYTES);
            store_either(c + i + first, square_products(product, a + i, b + i, first, side, parts),
                         streaming);
        }
    }
    finish_streaming();
    return count / size;
}

static int64_t multiply_as_they_lie(const sgm_product *given, sgm_range matrices)
{
    const sgm_product product = *given;
    if (!are_plain_squares(&product, product.m))
        return 0;
    return multiply_squares(&product, matrices, 2, 1) + multiply_squares(&product, matrices, 2, 2) +
           multiply_squares(&product, matrices, 4, 1) + multiply_squares(&product, matrices, 4, 2);
}

/* A pass takes whole vectors of matrices, about this many bytes of the largest operand, or else the
 * less than one vector that is left. */
#define PASS_BYTES 2048

static void lanes(void *context, sgm_range matrices, sgm_range columns, void *scratch)
{
    (void)columns;
    const sgm_product *product = context;
    const int64_t largest =
        sgm_max(sgm_max(product->m, product->n) * product->k, product->m * product->n);
    const int64_t bytes = largest * (int64_t)sgm_type_size(product->c.stack.type);
    const int64_t most = sgm_max(PASS_BYTES / bytes / LANES, 1) * LANES;
    matrices.begin += multiply_as_they_lie(product, matrices);
    for (int64_t first = matrices.begin, count = 0; first < matrices.end; first += count) {
        const int64_t left = matrices.end - first;
        count = left < LANES ? left : sgm_min(left / LANES * LANES, most);
        multiply_in_lanes(product, (sgm_range){first, first + count}, scratch);
    }
}

SGM_KERNELS(sgm_lane_kernels) = {lanes};
