/* Statistics on the CPU. Its kernels take a stretch: adjacent values of one row, few enough to stay
 * in the first cache. */
#ifndef SGM_STATISTICS_CPU_H
#define SGM_STATISTICS_CPU_H

#include "device/tiles.h"
#include "ops/statistics/statistics.h"
#include "simd/isa.h"

#define SGM_STRETCH 1024

/* Values past a list's end that its kernels may write. */
#define SGM_LIST_SLACK 16

/* What is ranked: a value, or with `is_distance` how far it lies from the centre. */
typedef struct sgm_measure {
    bool is_distance;
    double centre;
} sgm_measure;

/* How a row's measures lie about two of them. Ties with those two are counted and not listed, so
 * few distinct values cannot fill the list. */
typedef struct sgm_bracket {
    sgm_measure measure;
    double low, high;
    int64_t below, up_to_low, between, up_to_high, finite;
    void *list;   /* of those between, if they are no more than `room` */
    int64_t room; /* the list has a stretch and the slack more */
} sgm_bracket;

typedef struct sgm_statistics_kernels {
    sgm_moments (*moments)(const void *stretch, int64_t count);
    void (*count_bins)(const void *stretch, int64_t count, const void *thresholds, int64_t bins,
                       int64_t *counts);
    void (*count_digits)(const void *stretch, int64_t count, sgm_measure measure, sgm_digit digit,
                         const sgm_rank_search *search, int64_t *counts);
    void (*sift)(const void *stretch, int64_t count, sgm_bracket *bracket);
    /* Gives the value of that rank in a list without NaN, which it spoils, and the next one, which
     * after the last is `ceiling`. */
    void (*select)(void *list, int64_t count, int64_t rank, double ceiling, double pair[2]);
} sgm_statistics_kernels;

SGM_PICK_KERNELS(sgm_statistics_kernels)

/* How many values of a row a quantile's sample has, and where each lies. */
int64_t sgm_values_drawn(int64_t samples);
int64_t sgm_drawn_sample(int64_t samples, int64_t drawn, int64_t index);

/* A piece's input, in batches: the rows that one thread reads together. */
typedef struct sgm_batches {
    const sgm_statistics_kernels *kernels;
    int isa;
    sgm_view x;
    int64_t rows, count;
    int64_t scratch_bytes; /* for sgm_visit_stretches(), and aligned */
} sgm_batches;

sgm_batches sgm_batches_of(const sgm_solver *solver, const sgm_piece *piece);

static inline sgm_range sgm_batch_rows(const sgm_batches *batches, int64_t batch)
{
    return (sgm_range){batch * batches->rows,
                       sgm_min((batch + 1) * batches->rows, batches->x.rows)};
}

/* A tiling whose rows are the batches, each with so many `parts` for samples. */
sgm_tiling sgm_batch_tiling(const sgm_batches *batches, int64_t parts, double cost_a_byte);

/* How many parts of at least `least` samples a row must have for all threads to be busy. */
int64_t sgm_parts_for_threads(const sgm_batches *batches, const sgm_queue *queue, int64_t least);

/* The samples of some of those parts. */
sgm_range sgm_part_samples(const sgm_batches *batches, int64_t parts, sgm_range some);

typedef void (*sgm_stretch_visitor)(void *context, int64_t row, const void *stretch, int64_t count);

/* Visits those samples of some rows of one batch. */
void sgm_visit_stretches(const sgm_batches *batches, sgm_range rows, sgm_range samples,
                         void *scratch, sgm_stretch_visitor visit, void *context);

#endif
