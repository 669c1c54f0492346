/* Matrix products in vectors, in two ways. `panels` has rows of c in the vectors, and suits any
 * product whose rows fill them. `lanes` has one small matrix in each lane. */
#include "ops/matmul/cpu.h"
#include "simd/transpose.h"

/* Rows of accumulators, two vectors wide. A complex row takes two: b times a's real part, and b
 * times its imaginary part. */
#if VECTOR_REGISTERS == 32
#define HEIGHT 8
#elif defined(__FMA__)
#define HEIGHT 6
#else
#define HEIGHT 4
#endif

/* Rows of a that are swept for each panel, and stay in the second-level cache meanwhile. */
#define ROWS_IN_CACHE 192

/* How far ahead a batch of small matrices is fetched. */
#define PREFETCH_BYTES 2048

/* Part of a matrix of b and of c: up to two vectors of each row. Sizes count reals. */
typedef struct panel {
    const sgm_product *product;
    const real *a, *b;
    real *c;
    int64_t b_stride, width, depth;
    bool adds;
} panel;

INLINE real sign_of(const sgm_matrix *matrix)
{
    return matrix->conjugated ? -1 : 1;
}

INLINE void write_vector(real *to, vector value, int64_t count, bool adds)
{
    if (count >= LANES)
        store(to, adds ? value + load(to) : value);
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = adds ? value[i] + to[i] : value[i];
}

/* `parts` is 2 for complex numbers. Rows past `count` repeat the last one and are not written. */
INLINE void multiply_rows(const panel *own, int64_t first, int64_t count, int parts, int vectors)
{
    const sgm_product *product = own->product;
    const real *rows[HEIGHT];
    vector sums[HEIGHT][2];
    UNROLL
    for (int r = 0; r < HEIGHT; r++) {
        rows[r] = own->a + (first + sgm_min(r / parts, count - 1)) * product->a.row_stride * parts +
                  r % parts;
        sums[r][0] = sums[r][1] = splat(0);
    }
    const int64_t step = product->a.column_stride * parts;
    for (int64_t k = 0; k < own->depth; k++) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            const vector right = load(own->b + k * own->b_stride + v * LANES);
            UNROLL
            for (int r = 0; r < HEIGHT; r++)
                sums[r][v] += splat(rows[r][k * step]) * right;
        }
    }
    const real a_sign = sign_of(&product->a);
    const real b_sign = sign_of(&product->b);
    UNROLL
    for (int r = 0; r < HEIGHT; r += parts) {
        real *to = own->c + (first + sgm_min(r / parts, count - 1)) * product->c.row_stride * parts;
        UNROLL
        for (int v = 0; v < vectors; v++) {
            vector value = sums[r][v];
            if (parts == 2)
                value = value * splat_pair(1, b_sign) +
                        swap_parts(sums[r + 1][v]) * splat_pair(-a_sign * b_sign, a_sign);
            if (r / parts < count)
                write_vector(to + v * LANES, value, own->width - v * LANES, own->adds);
        }
    }
}

INLINE void multiply_panel(const panel *own, sgm_range rows, int parts)
{
    for (int64_t row = rows.begin; row < rows.end; row += HEIGHT / parts) {
        if (own->width > LANES)
            multiply_rows(own, row, rows.end - row, parts, 2);
        else
            multiply_rows(own, row, rows.end - row, parts, 1);
    }
}

/* A panel is used where it lies if it is whole vectors of a small row-major matrix. */
INLINE void pack_panel(panel *own, int parts, real *room)
{
    const sgm_matrix *b = &own->product->b;
    if (!b->turned && own->width % LANES == 0 && own->product->m <= SGM_SMALL_MATRIX)
        return;
    for (int64_t k = 0; k < own->depth; k++) {
        const real *from = own->b + k * own->b_stride;
        real *to = room + k * 2 * LANES;
        const bool is_whole = !b->turned && own->width == 2 * LANES;
        store(to, is_whole ? load(from) : splat(0));
        store(to + LANES, is_whole ? load(from + LANES) : splat(0));
        for (int64_t i = 0; !is_whole && i < own->width; i++)
            to[i] = from[i / parts * b->column_stride * parts + i % parts];
    }
    own->b = room;
    own->b_stride = 2 * LANES;
}

INLINE void prefetch_stored(const sgm_matrix *matrix, const void *start, int64_t bytes)
{
    for (int64_t line = 0; matrix->batch_stride != 0 && line < bytes; line += 64)
        prefetch(start, sgm_max(bytes, PREFETCH_BYTES) + line);
}

INLINE void multiply_matrix(const sgm_product *product, int64_t index, sgm_range rows,
                            sgm_range columns, int parts, real *room)
{
    const real *a = sgm_matrix_at(&product->a, index, 0, 0);
    const real *b = sgm_matrix_at(&product->b, index, 0, 0);
    real *c = sgm_matrix_at(&product->c, index, 0, 0);
    if (sgm_is_small(product)) {
        const int64_t size = parts * (int64_t)sizeof(real);
        prefetch_stored(&product->a, a, product->m * product->k * size);
        prefetch_stored(&product->b, b, product->k * product->n * size);
        prefetch_stored(&product->c, c, product->m * product->n * size);
    }
    for (int64_t k = 0; k < product->k; k += SGM_PANEL_DEPTH) {
        for (int64_t column = columns.begin; column < columns.end; column += 2 * LANES / parts) {
            panel own = {
                .product = product,
                .a = a + k * product->a.column_stride * parts,
                .b = b + (k * product->b.row_stride + column * product->b.column_stride) * parts,
                .c = c + column * parts,
                .b_stride = product->b.row_stride * parts,
                .width = sgm_min((columns.end - column) * parts, 2 * LANES),
                .depth = sgm_min(product->k - k, SGM_PANEL_DEPTH),
                .adds = product->accumulate || k > 0,
            };
            pack_panel(&own, parts, room);
            multiply_panel(&own, rows, parts);
        }
    }
}

static void panels(void *context, sgm_range matrices, sgm_range columns, void *scratch)
{
    const sgm_product product = *(const sgm_product *)context;
    const bool is_complex = sgm_type_is_complex(product.c.stack.type);
    for (int64_t index = matrices.begin; index < matrices.end; index++) {
        for (int64_t row = 0; row < product.m; row += ROWS_IN_CACHE) {
            const sgm_range rows = {row, sgm_min(row + ROWS_IN_CACHE, product.m)};
            if (is_complex)
                multiply_matrix(&product, index, rows, columns, 2, scratch);
            else
                multiply_matrix(&product, index, rows, columns, 1, scratch);
        }
    }
}

/* Some matrices of an operand, with each entry's values adjacent: `pitch` of them. */
typedef struct spread {
    real *values;
    int64_t row_step, column_step; /* in entries */
} spread;

static sgm_view stacked(const sgm_matrix *matrix, int64_t rows, sgm_range matrices)
{
    const int64_t first = matrix->batch_stride == 0 ? 0 : matrices.begin * rows;
    const int64_t count = matrix->batch_stride == 0 ? rows : sgm_range_size(matrices) * rows;
    return sgm_view_part(&matrix->stack, (sgm_range){first, first + count},
                         (sgm_range){0, matrix->stack.samples});
}

static spread spread_out(const sgm_matrix *matrix, int64_t rows, int64_t columns,
                         sgm_range matrices, real *values, real *room)
{
    const sgm_view stack = stacked(matrix, matrix->turned ? columns : rows, matrices);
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
    const sgm_view c = stacked(&product->c, product->m, matrices);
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
    for (int64_t first = matrices.begin, count = 0; first < matrices.end; first += count) {
        const int64_t left = matrices.end - first;
        count = left < LANES ? left : sgm_min(left / LANES * LANES, most);
        multiply_in_lanes(product, (sgm_range){first, first + count}, scratch);
    }
}

SGM_KERNELS(sgm_matmul_kernels) = {panels, lanes, VECTOR_BYTES};
