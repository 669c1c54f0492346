/* Products of centred channels, with time in the lanes. That needs no transposing and fills the
 * vectors with any number of channels, and a lane's sum is too short to lose digits. */
#include "ops/covariance/cpu.h"
#include "simd/copy.h"
#include "simd/vector.h"

#define DEPTH (SGM_BLOCK_ROW_BYTES / (int64_t)sizeof(real))
#define PITCH (SGM_BLOCK_PITCH_BYTES / (int64_t)sizeof(real))

/* The products that are in registers at once. SUMS is a multiple of any LANES. */
#define HEIGHT (VECTOR_REGISTERS == 32 ? 4 : 3)
#define WIDTH 4
#define SUMS 16

/* Rows that stay in the first-level cache while all columns pass. */
#define BAND ((int64_t)2 * HEIGHT)

/* Centred samples of some channels, followed by zeros up to a whole vector. */
typedef struct block {
    real *values;
    sgm_range channels;
    int64_t depth;
} block;

INLINE const real *row_of(const block *own, int64_t channel)
{
    return own->values + (sgm_min(channel, own->channels.end - 1) - own->channels.begin) * PITCH;
}

/* Returns the sum of the centred samples. */
INLINE double centre_row(const real *from, int64_t count, real centre, real *to)
{
    vector sum = splat(0);
    for (int64_t t = 0; t < count; t += LANES) {
        vector value = load_before(from, t, count) - centre;
        if (t + LANES > count)
            value = choose(first_lanes(count - t), value, splat(0));
        store(to + t, value);
        sum += value;
    }
    double total = 0;
    for (int i = 0; i < LANES; i++)
        total += sum[i];
    return total;
}

static void fill_block(const sgm_scatter_tile *tile, sgm_range samples, double *totals, block *own)
{
    sgm_view from = sgm_view_part(&tile->x, own->channels, samples);
    if (from.sample_stride != 1) {
        sgm_view planar = sgm_view_packed(&from, SGM_PLANAR, own->values);
        planar.row_stride = PITCH;
        sgm_copy_in_vectors(tile->isa, &from, &planar, false);
        from = planar;
    }
    own->depth = from.samples;
    for (int64_t row = 0; row < from.rows; row++) {
        const int64_t channel = own->channels.begin + row;
        const double total = centre_row(sgm_view_at(&from, row, 0), from.samples,
                                        (real)tile->centres[channel], own->values + row * PITCH);
        if (totals)
            totals[channel] += total;
    }
}

/* Adds up the lanes of each of SUMS vectors. */
INLINE void add_lanes(vector *sums, real *totals)
{
    UNROLL
    for (int count = SUMS / 2; count >= SUMS / LANES; count /= 2) {
        UNROLL
        for (int64_t i = 0; i < count; i++)
            sums[i] = evens(sums[2 * i], sums[2 * i + 1]) + odds(sums[2 * i], sums[2 * i + 1]);
    }
    UNROLL
    for (int i = 0; i < SUMS / LANES; i++)
        store(totals + i * LANES, sums[i]);
}

/* Channels past a block's end repeat its last one. */
INLINE void multiply(const block *left, int64_t row, const block *right, int64_t column,
                     real *totals)
{
    const real *rows[HEIGHT];
    const real *columns[WIDTH];
    vector sums[SUMS];
    UNROLL
    for (int i = 0; i < SUMS; i++) {
        rows[i % HEIGHT] = row_of(left, row + i % HEIGHT);
        columns[i % WIDTH] = row_of(right, column + i % WIDTH);
        sums[i] = splat(0);
    }
    for (int64_t t = 0; t < left->depth; t += LANES) {
        vector held[HEIGHT];
        UNROLL
        for (int r = 0; r < HEIGHT; r++)
            held[r] = in_register(load(rows[r] + t));
        UNROLL
        for (int c = 0; c < WIDTH; c++) {
            const vector passing = in_register(load(columns[c] + t));
            UNROLL
            for (int r = 0; r < HEIGHT; r++)
                sums[r * WIDTH + c] += held[r] * passing;
        }
    }
    add_lanes(sums, totals);
}

INLINE void add_totals(const real *totals, int64_t height, int64_t width, double *to, int64_t pitch)
{
    for (int64_t r = 0; r < height; r++)
        for (int64_t c = 0; c < width; c++)
            to[r * pitch + c] += totals[r * WIDTH + c];
}

static void multiply_band(const sgm_scatter_tile *tile, const block *left, const block *right,
                          sgm_range band)
{
    const int64_t pitch = tile->x.rows;
    const int64_t end = tile->columns.end;
    for (int64_t column = sgm_max(tile->columns.begin, band.begin); column < end; column += WIDTH) {
        for (int64_t row = band.begin; row < sgm_min(band.end, column + WIDTH); row += HEIGHT) {
            real totals[SUMS];
            multiply(left, row, right, column, totals);
            double *to = tile->sums + row * pitch + column;
            if (row + HEIGHT <= band.end && column + WIDTH <= end)
                add_totals(totals, HEIGHT, WIDTH, to, pitch);
            else
                add_totals(totals, sgm_min(band.end - row, HEIGHT), sgm_min(end - column, WIDTH),
                           to, pitch);
        }
    }
}

static void add(const sgm_scatter_tile *tile, void *scratch)
{
    const bool on_diagonal = tile->rows.begin == tile->columns.begin;
    double *totals = on_diagonal ? tile->sums + tile->x.rows * tile->x.rows : NULL;
    block left = {scratch, tile->rows, 0};
    block right = {left.values + sgm_range_size(tile->rows) * PITCH, tile->columns, 0};
    for (int64_t first = 0; first < tile->x.samples; first += DEPTH) {
        const sgm_range samples = {first, sgm_min(first + DEPTH, tile->x.samples)};
        fill_block(tile, samples, totals, &left);
        if (!on_diagonal)
            fill_block(tile, samples, NULL, &right);
        for (int64_t row = tile->rows.begin; row < tile->rows.end; row += BAND)
            multiply_band(tile, &left, on_diagonal ? &left : &right,
                          (sgm_range){row, sgm_min(row + BAND, tile->rows.end)});
    }
}

SGM_KERNELS(sgm_scatter_kernels) = {add};
