/* The tiles that median.h describes, in each lane of vectors; for filter.simd.c.
 *
 * The extras of all halves of one size are neighbouring blocks of the signal, to the left and to
 * the right of the core. A merge sort of each side therefore sorts those of every size on its way.
 */
#ifndef SGM_MEDIAN_TILES_H
#define SGM_MEDIAN_TILES_H

#include "ops/median/cpu.h"
#include "simd/sort.h"

/* A tile of this size is finished in registers. */
#define LEAF SGM_MEDIAN_LEAST_TILE

/* How a bitonic sequence of n values is read. */
typedef enum source {
    AS_IT_IS,
    HALVES,  /* two sorted halves, the second one backwards */
    CLAMPED, /* sorted extras, backwards, each between its two of 2 n sorted values */
} source;

INLINE vector clamped(const vector *middle, const vector *extras, int64_t n, int64_t i)
{
    return greater(middle[i], lesser(middle[n + i], extras[n - 1 - i]));
}

/* Leaves `radix` bitonic sequences, each of which lies wholly below the next. */
INLINE void split_bitonic(source kind, const vector *from, const vector *extras, int64_t n,
                          int radix, vector *to)
{
    const int64_t step = n / radix;
    for (int64_t first = 0; first < step; first++) {
        vector values[2 * LEAF];
        UNROLL
        for (int k = 0; k < radix; k++) {
            const int64_t i = first + k * step;
            if (kind == CLAMPED)
                values[k] = clamped(from, extras, n, i);
            else
                values[k] = from[kind == HALVES && k >= radix / 2 ? n + n / 2 - 1 - i : i];
        }
        sort_bitonic(values, radix);
        UNROLL
        for (int k = 0; k < radix; k++)
            to[first + k * step] = values[k];
    }
}

/* Sorts `count` values that are in bitonic sequences of n, where n is LEAF or more. */
static void finish_bitonic(vector *values, int64_t count, int64_t n)
{
    for (; n > 2L * LEAF; n /= n == 4L * LEAF ? 4 : 8) {
        for (vector *part = values; part < values + count; part += n) {
            if (n == 4L * LEAF)
                split_bitonic(AS_IT_IS, part, NULL, 4L * LEAF, 4, part);
            else
                split_bitonic(AS_IT_IS, part, NULL, n, 8, part);
        }
    }
    for (vector *part = values; part < values + count; part += n) {
        if (n == LEAF)
            split_bitonic(AS_IT_IS, part, NULL, LEAF, LEAF, part);
        else
            split_bitonic(AS_IT_IS, part, NULL, 2L * LEAF, 2 * LEAF, part);
    }
}

INLINE void sort_from(source kind, const vector *from, const vector *extras, int64_t n, vector *to)
{
    if (n == 2L * LEAF) {
        split_bitonic(kind, from, extras, 2L * LEAF, 2 * LEAF, to);
    } else if (n == 4L * LEAF) {
        split_bitonic(kind, from, extras, 4L * LEAF, 4, to);
        finish_bitonic(to, n, LEAF);
    } else {
        split_bitonic(kind, from, extras, n, 8, to);
        finish_bitonic(to, n, n / 8);
    }
}

static void merge_halves(const vector *from, int64_t n, vector *to)
{
    sort_from(HALVES, from, NULL, n, to);
}

/* Sorts the first `count` of LEAF values, filled up. */
INLINE void sort_leaf(const vector *from, int64_t count, vector *to)
{
    vector values[LEAF];
    UNROLL
    for (int i = 0; i < LEAF; i++)
        values[i] = i < count ? from[i] : filler(i);
    sort_vectors(values, LEAF);
    UNROLL
    for (int i = 0; i < LEAF; i++)
        to[i] = values[i];
}

/* From the middle of a tile of 2 n outputs to that of its first or second half. */
INLINE void halve_in_registers(const vector *middle, int n, const vector *x, int64_t width,
                               int64_t half, vector *halved)
{
    vector extras[LEAF / 2];
    UNROLL
    for (int i = 0; i < n; i++)
        extras[i] = x[(half == 0 ? n - 1 : width) + i];
    sort_vectors(extras, n);
    UNROLL
    for (int i = 0; i < n; i++)
        halved[i] = clamped(middle, extras, n, i);
    sort_bitonic(halved, n);
}

INLINE void finish_leaf(const vector *middle, const vector *x, int64_t width, vector *y)
{
    UNROLL
    for (int64_t i = 0; i < LEAF; i += 4) {
        vector four[4];
        halve_in_registers(middle, 4, x, width, i, four);
        UNROLL
        for (int64_t j = 0; j < 4; j += 2) {
            vector two[2];
            halve_in_registers(four, 2, x + i, width, j, two);
            halve_in_registers(two, 1, x + i + j, width, 0, &y[i + j]);
            halve_in_registers(two, 1, x + i + j, width, 1, &y[i + j + 1]);
        }
    }
}

typedef struct tile {
    const vector *x;
    vector *y;
    int64_t width, size;
    /* For blocks of LEAF, 2 LEAF and so on: x[-1] onwards, and then x[width] onwards, each `size`
     * long and sorted in blocks. The first on the left and the last on the right are no extras. */
    vector *sides;
} tile;

static vector *sides_in_blocks(const tile *own, int64_t block)
{
    return own->sides + 2 * own->size * __builtin_ctzll((uint64_t)block / LEAF);
}

/* Sorts the blocks that lie within some places of `sides`. Each is merged as soon as its halves
 * are, while they are in the nearest cache. */
static void sort_side(const tile *own, const vector *from, sgm_range places)
{
    for (int64_t end = places.begin + LEAF; end <= places.end; end += LEAF, from += LEAF) {
        vector *sorted = own->sides + end;
        sort_leaf(from, LEAF, sorted - LEAF);
        for (int64_t block = 2L * LEAF; (end & (block - 1)) == 0 && end - block >= places.begin;
             block *= 2) {
            merge_halves(sorted - block, block, sorted + 2 * own->size - block);
            sorted += 2 * own->size;
        }
    }
}

/* Sorts the core in two places of the tile's size, in turn, so as to end in the first. */
static void sort_core(const tile *own, vector *middle)
{
    const int64_t size = own->size;
    const int64_t count = own->width - size + 1;
    vector *from = middle + __builtin_ctzll((uint64_t)size / LEAF) % 2 * size;
    for (int64_t i = 0; i < size; i += LEAF) {
        if (i + LEAF <= count)
            sort_leaf(own->x + size - 1 + i, LEAF, from + i);
        else
            sort_leaf(own->x + size - 1 + i, count - i, from + i);
    }
    for (int64_t block = 2L * LEAF; block <= size; block *= 2) {
        vector *to = from == middle ? middle + size : middle;
        for (int64_t i = 0; i < size; i += block)
            merge_halves(from + i, block, to + i);
        from = to;
    }
}

/* Takes the 2 n outputs from `first` on, whose middle is followed by room for as much again. */
// NOLINTNEXTLINE(misc-no-recursion)
static void halve(const tile *own, int64_t first, int64_t n, vector *middle)
{
    const vector *sides = sides_in_blocks(own, n);
    for (int64_t t = first; t < first + 2 * n; t += n) {
        const vector *extras = sides + first + (t == first ? n : own->size);
        if (n == LEAF) {
            vector halved[LEAF];
            split_bitonic(CLAMPED, middle, extras, LEAF, LEAF, halved);
            finish_leaf(halved, own->x + t, own->width, own->y + t);
        } else {
            sort_from(CLAMPED, middle, extras, n, middle + 2 * n);
            halve(own, t, n / 2, middle + 2 * n);
        }
    }
}

static bool holds_nan(const real *values, int64_t count)
{
    vector_mask any = {0};
    for (int64_t i = 0; i < count; i += LANES)
        any |= is_nan(load_before(values, i, count));
    return any_lane(any);
}

/* An output rests on its own window alone, so a NaN has harmed no others than these. */
static void spoil_windows(const vector *x, int64_t width, int64_t outputs, vector *y)
{
    if (!holds_nan((const real *)x, (outputs + width - 1) * LANES))
        return;
    vector spoiled_for = {0};
    for (int64_t t = 1 - width; t < outputs; t++) {
        spoiled_for = choose(is_nan(x[t + width - 1]), splat((real)width), spoiled_for - 1);
        if (t >= 0)
            y[t] = choose(spoiled_for > 0, splat(NAN), y[t]);
    }
}

static void filter_tiles(const void *x, int64_t width, int64_t outputs, void *y, void *work)
{
    const int64_t size = sgm_max(sgm_median_tile(width), LEAF);
    vector *middle = work;
    for (int64_t t = 0; t < outputs; t += size) {
        const tile own = {(const vector *)x + t, (vector *)y + t, width, size, middle + 2 * size};
        sort_side(&own, own.x + LEAF - 1, (sgm_range){LEAF, size});
        sort_side(&own, own.x + width, (sgm_range){size, 2 * size - LEAF});
        sort_core(&own, middle);
        if (size == LEAF)
            finish_leaf(middle, own.x, width, own.y);
        else
            halve(&own, 0, size / 2, middle);
    }
    spoil_windows(x, width, outputs, y);
}

#endif
