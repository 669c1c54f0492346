/* The butterflies, and the passes that they make over a block. */
#include "transform/cpu/columns.h"

#include "transform/cpu/point.h"

/* A block of this size stays in the first cache for all its passes. */
#define CACHED_POINTS (24 * 1024 / (int64_t)sizeof(point))

#define LARGEST_UNROLLED_RADIX 16

INLINE void butterfly_2(point *a, point *b)
{
    const point sum = plus(*a, *b);
    *b = minus(*a, *b);
    *a = sum;
}

INLINE void butterfly_4(point *x)
{
    butterfly_2(&x[0], &x[2]);
    butterfly_2(&x[1], &x[3]);
    const point odd = times_minus_i(x[3]);
    const point even = x[2];
    x[2] = minus(x[0], x[1]);
    x[0] = plus(x[0], x[1]);
    x[1] = plus(even, odd);
    x[3] = minus(even, odd);
}

/* a * exp(-2 pi i k / 16), for a constant k below 8. */
INLINE point times_sixteenth(point a, int k)
{
    const real cosine = (real)0.92387953251128675613;
    const real sine = (real)0.38268343236508977173;
    if (k % 4 == 1)
        a = times(a, (point){splat(cosine), splat(-sine)});
    else if (k % 4 == 2)
        a = (point){(a.re + a.im) * (real)M_SQRT1_2, (a.im - a.re) * (real)M_SQRT1_2};
    else if (k % 4 == 3)
        a = times(a, (point){splat(sine), splat(-cosine)});
    return k >= 4 ? times_minus_i(a) : a;
}

INLINE void unzip(const point *x, point *even, point *odd, int half)
{
    UNROLL
    for (int64_t k = 0; k < half; k++) {
        even[k] = x[2 * k];
        odd[k] = x[2 * k + 1];
    }
}

/* Makes a transform from those of its even and its odd points. */
INLINE void join(point *x, const point *even, const point *odd, int half)
{
    UNROLL
    for (int k = 0; k < half; k++) {
        x[k] = even[k];
        x[k + half] = times_sixteenth(odd[k], k * 8 / half);
        butterfly_2(&x[k], &x[k + half]);
    }
}

INLINE void butterfly_8(point *x)
{
    point even[4];
    point odd[4];
    unzip(x, even, odd, 4);
    butterfly_4(even);
    butterfly_4(odd);
    join(x, even, odd, 4);
}

INLINE void butterfly_16(point *x)
{
    point even[8];
    point odd[8];
    unzip(x, even, odd, 8);
    butterfly_8(even);
    butterfly_8(odd);
    join(x, even, odd, 8);
}

/* For an odd radix, bins k and radix - k are the same sums of cosines and of sines. This adds the
 * terms of one pair of points, given their sum and their difference. */
INLINE void add_pair(point *cosines, point *sines, point sum, point difference, const real *root)
{
    *cosines = (point){cosines->re + sum.re * root[0], cosines->im + sum.im * root[0]};
    *sines = (point){sines->re - difference.im * root[1], sines->im + difference.re * root[1]};
}

/* Adding to -0 changes nothing, so the compiler drops it. */
#define EMPTY_SUM ((point){splat(-0.0F), splat(-0.0F)})

INLINE void butterfly_odd(point *x, int radix, const real *roots)
{
    point pairs[LARGEST_UNROLLED_RADIX];
    const point first = x[0];
    UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        pairs[j] = plus(x[j], x[radix - j]);
        pairs[radix - j] = minus(x[j], x[radix - j]);
        x[0] = plus(x[0], pairs[j]);
    }
    UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        x[k] = first;
        x[radix - k] = EMPTY_SUM;
        UNROLL
        for (int64_t j = 1; j <= radix / 2; j++)
            add_pair(&x[k], &x[radix - k], pairs[j], pairs[radix - j], &roots[j * k % radix * 2]);
        butterfly_2(&x[k], &x[radix - k]);
    }
}

INLINE void butterfly(point *x, int radix, const real *roots)
{
    if (radix == 2)
        butterfly_2(&x[0], &x[1]);
    else if (radix == 4)
        butterfly_4(x);
    else if (radix == 8)
        butterfly_8(x);
    else if (radix == 16)
        butterfly_16(x);
    else
        butterfly_odd(x, radix, roots);
}

/* What a pass does to each butterfly's points, as a constant that chooses among compiled loops. */
typedef enum way {
    LAST,    /* just the butterfly */
    FORWARD, /* and then the twiddles */
    BACK,    /* the twiddles first: this takes the order of points that FORWARD leaves */
    FILTER,  /* LAST, the conjugates of the products with a spectrum, and LAST again */
} way;

/* `factors` are the twiddles, or the spectrum's points. */
INLINE void run_butterfly(point *points, int64_t span, int radix, const real *roots,
                          const void *factors, way how)
{
    const real *twiddles = factors;
    point x[LARGEST_UNROLLED_RADIX];
    UNROLL
    for (int64_t q = 0; q < radix; q++) {
        x[q] = (point){in_register(points[q * span].re), in_register(points[q * span].im)};
        if (how == BACK && q > 0)
            x[q] = times(x[q], splat_number(&twiddles[2 * q - 2]));
    }
    butterfly(x, radix, roots);
    if (how == FILTER) {
        UNROLL
        for (int q = 0; q < radix; q++)
            x[q] = conjugate_of_product(x[q], ((const point *)factors)[q]);
        butterfly(x, radix, roots);
    }
    UNROLL
    for (int64_t q = 0; q < radix; q++) {
        if (how == FORWARD && q > 0)
            x[q] = times(x[q], splat_number(&twiddles[2 * q - 2]));
        points[q * span].re = x[q].re;
        points[q * span].im = x[q].im;
    }
}

/* The points that a pass goes over, and for FILTER those of the spectrum. */
typedef struct stretch {
    point *points;
    const point *spectrum;
    int64_t count;
} stretch;

INLINE void run_radix(const sgm_pass *pass, stretch some, int radix, way how)
{
    real roots[2 * LARGEST_UNROLLED_RADIX];
    memcpy(roots, pass->roots, sizeof(real) * 2 * (size_t)radix);
    const real *twiddles = pass->twiddles;
    const int64_t span = pass->span;
    if (how == LAST || how == FILTER) {
        for (int64_t at = 0; at < some.count; at += radix)
            run_butterfly(some.points + at, 1, radix, roots,
                          how == FILTER ? some.spectrum + at : NULL, how);
    } else if (radix != 2 && radix != 16) { /* these two only ever come last */
        for (int64_t at = 0; at < some.count; at += radix * span)
            for (int64_t j = 0; j < span; j++)
                run_butterfly(some.points + at + j, span, radix, roots,
                              twiddles + j * 2 * (radix - 1), how);
    }
}

/* butterfly_odd() with its loops kept, for the rare radices. */
static void run_large_butterfly(const sgm_pass *pass, point *x, int64_t step)
{
    const int64_t radix = pass->radix;
    const int64_t span = pass->span;
    const real *roots = pass->roots;
    const real *twiddles = (const real *)pass->twiddles + step * 2 * (radix - 1);
    point pairs[SGM_LARGEST_RADIX];
    const point first = x[0];
    point total = first;
    for (int64_t j = 1; j <= radix / 2; j++) {
        pairs[j] = plus(x[j * span], x[(radix - j) * span]);
        pairs[radix - j] = minus(x[j * span], x[(radix - j) * span]);
        total = plus(total, pairs[j]);
    }
    x[0] = total;
    for (int64_t k = 1; k <= radix / 2; k++) {
        point cosines = first;
        point sines = EMPTY_SUM;
        for (int64_t j = 1, root = k; j <= radix / 2; j++) {
            add_pair(&cosines, &sines, pairs[j], pairs[radix - j], &roots[2 * root]);
            root += root + k < radix ? k : k - radix;
        }
        x[k * span] = times(plus(cosines, sines), splat_number(&twiddles[2 * (k - 1)]));
        x[(radix - k) * span] =
            times(minus(cosines, sines), splat_number(&twiddles[2 * (radix - k - 1)]));
    }
}

INLINE void run_pass(const sgm_pass *pass, stretch some, way how)
{
    switch (pass->radix) {
#define RADIX(radix)                       \
    case radix:                            \
        run_radix(pass, some, radix, how); \
        break
        RADIX(2);
        RADIX(3);
        RADIX(4);
        RADIX(5);
        RADIX(7);
        RADIX(8);
        RADIX(16);
#undef RADIX
    default:
        for (int64_t at = 0; at < some.count; at += pass->radix * pass->span)
            for (int64_t j = 0; j < pass->span; j++)
                run_large_butterfly(pass, some.points + at + j, j);
    }
}

/* Goes depth first until what is left fits the cache. With a spectrum, it also comes back. */
static void run_passes(const sgm_pass *pass, point *points, const point *spectrum, int64_t count)
{
    const stretch all = {points, spectrum, count};
    if (pass->span == 1 && spectrum) {
        run_pass(pass, all, FILTER);
    } else if (pass->span == 1) {
        run_pass(pass, all, LAST);
    } else {
        run_pass(pass, all, FORWARD);
        const int64_t part = count > CACHED_POINTS ? pass->span : count;
        for (int64_t at = 0; at < count; at += part)
            run_passes(pass + 1, points + at, spectrum ? spectrum + at : NULL, part);
        if (spectrum)
            run_pass(pass, all, BACK);
    }
}

static void convolve(const sgm_columns *columns, void *block, const void *spectrum)
{
    run_passes(columns->passes, block, spectrum, columns->length);
}

static void transform(const sgm_columns *columns, void *block)
{
    if (columns->pass_count > 0)
        run_passes(columns->passes, block, NULL, columns->length);
}

SGM_KERNELS(sgm_column_kernels) = {LANES, transform, convolve};
