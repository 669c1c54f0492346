/* Matrix products with rows of c in the vectors, for any product whose rows fill them. */
#include "base/memory.h"
#include "ops/matmul/vectors.h"

/* Rows of accumulators, two vectors wide. A complex row takes two: b times a's real part, and b
 * times its imaginary part. */
#if VECTOR_REGISTERS == 32
#define HEIGHT 8
#elif HAS_FMA
#define HEIGHT 6
#else
#define HEIGHT 4
#endif

/* Rows of a that are swept for each panel, and stay in the second-level cache meanwhile. */
#define ROWS_IN_CACHE 192

/* Part of a matrix of b and of c: up to two vectors of each row. Sizes count reals. */
typedef struct panel {
    const sgm_product *product;
    const real *a, *b;
    real *c;
    int64_t b_stride, width, depth;
    bool adds;
} panel;

INLINE void write_vector(real *to, vector value, int64_t count, bool adds)
{
    if (count >= LANES)
        store(to, adds ? value + load(to) : value);
    else
        store_first(to, adds ? value + load_first(to, count) : value, count);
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

    UNROLL
    for (int r = 0; r < HEIGHT; r += parts) {
        real *to = own->c + (first + sgm_min(r / parts, count - 1)) * product->c.row_stride * parts;
        UNROLL
        for (int v = 0; v < vectors; v++) {
            vector value = sums[r][v];
            if (parts == 2)
                value = combine_parts(product, value, sums[r + 1][v]);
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
        const int64_t adjacent = b->turned ? 0 : own->width;
        store(to, load_before(from, 0, adjacent));
        store(to + LANES, load_before(from, LANES, adjacent));
        for (int64_t i = adjacent; i < own->width; i++)
            to[i] = from[i / parts * b->column_stride * parts + i % parts];
    }
    own->b = room;
    own->b_stride = 2 * LANES;
}

INLINE void multiply_matrix(const sgm_product *product, int64_t index, sgm_range rows,
                            sgm_range columns, int parts, real *room)
{
    const real *a = sgm_matrix_at(&product->a, index, 0, 0);
    const real *b = sgm_matrix_at(&product->b, index, 0, 0);
    real *c = sgm_matrix_at(&product->c, index, 0, 0);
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

/* The vectors of a small square's rows that are summed at once. */
#define SQUARE_SUMS (VECTOR_REGISTERS / 4)
#define SQUARE_BYTES_AHEAD 4096

/* Those of c, whose rows are `vectors` wide, from the same rows of a. */
INLINE void multiply_square_rows(const sgm_product *product, const real *a, const real *b, real *c,
                                 int side, int vectors, bool streaming)
{
    vector sums[SQUARE_SUMS][2] = {0};
    for (int64_t k = 0; k < side; k++) {
        UNROLL
        for (int64_t i = 0; i < SQUARE_SUMS; i++) {
            const vector right = load(b + (k * vectors + i % vectors) * LANES);
            const real *left = a + (i / vectors * side + k) * 2;
            sums[i][0] += splat(left[0]) * right;
            sums[i][1] += splat(left[1]) * right;
        }
    }
    UNROLL
    for (int64_t i = 0; i < SQUARE_SUMS; i++)
        store_either(c + i * LANES, combine_parts(product, sums[i][0], sums[i][1]), streaming);
}

/* Dense complex squares whose rows are whole vectors. With its sizes as constants, a small one
 * costs half as much. Returns whether they are such, of this side. */
INLINE bool multiply_squares(const sgm_product *product, sgm_range matrices, int side)
{
    const int vectors = (int)(2 * side / LANES);
    if (vectors > SQUARE_SUMS || !are_plain_squares(product, side))
        return false;
    const real *a = sgm_matrix_at(&product->a, matrices.begin, 0, 0);
    const real *b = sgm_matrix_at(&product->b, matrices.begin, 0, 0);
    real *c = sgm_matrix_at(&product->c, matrices.begin, 0, 0);
    const bool streaming = sgm_view_bytes(&product->c.stack) >= SGM_STREAMING_BYTES &&
                           (uintptr_t)c % VECTOR_BYTES == 0;
    const int64_t size = 2 * side * side;
    for (int64_t first = 0; first < sgm_range_size(matrices) * size; first += size) {
        for (int64_t at = first; at < first + size; at += SQUARE_SUMS * LANES) {
            UNROLL
            for (int64_t line = 0; line < SQUARE_SUMS * VECTOR_BYTES; line += SGM_ALIGNMENT) {
                prefetch(a + at, SQUARE_BYTES_AHEAD + line);
                prefetch(b + at, SQUARE_BYTES_AHEAD + line);
            }
            multiply_square_rows(product, a + at, b + first, c + at, side, vectors, streaming);
        }
    }
    finish_streaming();
    return true;
}

static void panels(void *context, sgm_range matrices, sgm_range columns, void *scratch)
{
    const sgm_product product = *(const sgm_product *)context;
    const bool is_complex = sgm_type_is_complex(product.c.stack.type);
    if (is_complex && !product.accumulate &&
        (multiply_squares(&product, matrices, 8) || multiply_squares(&product, matrices, 16)))
        return;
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

SGM_KERNELS(sgm_panel_kernels) = {panels, VECTOR_BYTES};
