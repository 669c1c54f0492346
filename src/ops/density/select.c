/* Exact order statistics of a set, in two passes for most, and without changing or copying it. */
#include "ops/density/cpu.h"

#include <float.h>

/* 2^32 over the golden ratio, whose multiples spread evenly. */
#define GOLDEN_SHARE UINT32_C(0x9e3779b9)

/* The values of one cell that holds a wanted rank. */
typedef struct bucket {
    int64_t below; /* values in earlier cells */
    int64_t count;
    double least, most;
    double *list; /* all its values, if they fit */
} bucket;

typedef struct selection {
    sgm_ruler ruler;
    bucket buckets[SGM_SET_RANKS];
    uint8_t bucket_of[SGM_SELECT_CELLS]; /* counted from 1; 0 for a cell that holds no rank */
    int32_t wanted[SGM_SET_RANKS];       /* each rank's cell, and then the last again */
    int used;
} selection;

/* The first and the last cell take what lies outside, and the one before the last `high` itself. */
static sgm_ruler ruler_between(double low, double high)
{
    const double root = sqrt(SGM_SELECT_CELLS - 4) / sqrt(fmin(high - low, DBL_MAX));
    return (sgm_ruler){low, root, 1.5, SGM_SELECT_CELLS - 1};
}

static void count_cells(sgm_set *set, const sgm_ruler *ruler, sgm_select_scratch *scratch)
{
    for (int i = 0; i < SGM_SELECT_CELLS; i++)
        scratch->counts[i] = 0;
    for (int64_t block = 0; sgm_set_read(set, block); block++) {
        const int64_t count = set->count;
        set->kernels->find_cells(set->block, count, ruler, scratch->cells);
        int64_t i = 0;
        for (; i + 4 <= count; i += 4) {
            const sgm_four_cells at = sgm_read_four(scratch->cells + i);
            scratch->counts[at.a]++;
            scratch->counts[at.b]++;
            scratch->counts[at.c]++;
            scratch->counts[at.d]++;
        }
        for (; i < count; i++)
            scratch->counts[scratch->cells[i]]++;
    }
}

static void choose_buckets(selection *own, const int64_t *ranks, int count,
                           sgm_select_scratch *scratch)
{
    int cell = 0;
    int64_t below = 0;
    for (int i = 0; i < SGM_SET_RANKS; i++) {
        while (i < count && below + scratch->counts[cell] <= ranks[i])
            below += scratch->counts[cell++];
        own->wanted[i] = cell;
        if (own->bucket_of[cell])
            continue;
        own->buckets[own->used] = (bucket){below, 0, DBL_MAX, -DBL_MAX, scratch->lists[own->used]};
        own->bucket_of[cell] = (uint8_t)++own->used;
    }
}

static void put(bucket *own, double value)
{
    own->list[own->count++ & (SGM_SELECT_ROOM - 1)] = value;
    own->least = value < own->least ? value : own->least;
    own->most = value > own->most ? value : own->most;
}

static void fill_buckets(sgm_set *set, selection *own, sgm_select_scratch *scratch)
{
    for (int64_t block = 0; sgm_set_read(set, block); block++) {
        /* The cells of a set's only block are still there from counting. */
        if (set->samples.samples > SGM_SET_BLOCK)
            set->kernels->find_cells(set->block, set->count, &own->ruler, scratch->cells);
        const int32_t *hits = scratch->hits;
        const int64_t found =
            set->kernels->find_hits(scratch->cells, set->count, own->wanted, scratch->hits);
        for (int64_t i = 0; i < found; i++)
            put(&own->buckets[own->bucket_of[scratch->cells[hits[i]]] - 1], set->block[hits[i]]);
    }
}

/* Moves the values below `limit`, or with `ties` those up to it, to the front, and counts them. It
 * has no branch to mispredict. */
static int64_t partition(double *list, int64_t count, double limit, bool ties)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = list[i];
        list[i] = list[front];
        list[front] = value;
        front += ties ? value <= limit : value < limit;
    }
    return front;
}

double sgm_quickselect(double *list, int64_t count, int64_t rank)
{
    /* Pivots at a fixed place would be slow for values that fall and then rise. */
    for (uint32_t share = UINT32_C(1) << 31;; share += GOLDEN_SHARE) {
        const double pivot = list[(int64_t)((double)count * 0x1p-32 * share)];
        const int64_t lower = partition(list, count, pivot, false);
        if (rank < lower) {
            count = lower;
            continue;
        }
        const int64_t passed = lower + partition(list + lower, count - lower, pivot, true);
        if (rank < passed)
            return pivot;
        list += passed;
        count -= passed;
        rank -= passed;
    }
}

/* Of a bucket whose values are all listed. A rank is sought only past the one before it. */
static void select_in(const bucket *own, const int64_t *ranks, int count, double *values)
{
    int64_t done = 0;
    for (int i = 0; i < count; i++) {
        const int64_t rank = ranks[i] - own->below;
        values[i] = sgm_quickselect(own->list + done, own->count - done, rank - done);
        done = rank + 1;
    }
}

void sgm_set_select(sgm_set *set, double low, double high, const int64_t *ranks, int count,
                    sgm_select_scratch *scratch, double *values)
{
    selection own = {.ruler = ruler_between(low, high)};
    count_cells(set, &own.ruler, scratch);
    choose_buckets(&own, ranks, count, scratch);
    fill_buckets(set, &own, scratch);

    /* The ranks in a bucket that has overflowed are left until no list is needed any more. */
    int firsts[SGM_SET_RANKS + 1] = {0};
    bool unsettled[SGM_SET_RANKS] = {false};
    for (int b = 0, i = 0; b < own.used; firsts[++b] = i) {
        const bucket *one = &own.buckets[b];
        for (; i < count && ranks[i] < one->below + one->count; i++)
            values[i] = one->least;
        const bool varies = one->most - one->least > 0;
        unsettled[b] = varies && one->count > SGM_SELECT_ROOM;
        if (varies && !unsettled[b])
            select_in(one, ranks + firsts[b], i - firsts[b], values + firsts[b]);
    }
    for (int b = 0; b < own.used; b++)
        if (unsettled[b])
            sgm_set_select(set, own.buckets[b].least, own.buckets[b].most, ranks + firsts[b],
                           firsts[b + 1] - firsts[b], scratch, values + firsts[b]);
}
