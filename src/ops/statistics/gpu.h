/* Statistics on a GPU: how groups share the input, and the kernels that count. */
#ifndef SGM_STATISTICS_GPU_H
#define SGM_STATISTICS_GPU_H

#include "ops/statistics/statistics.h"

#define SGM_WALK_THREADS 256

/* The counts that a group keeps in the 16 KiB of shared memory that are certain. */
#define SGM_SHARED_COUNTS 4096

/* The words of a search: four for each end, as in search.fragment. */
#define SGM_SEARCH_WORDS 8

/* The Walk of walk.fragment. */
typedef struct sgm_walk_args {
    uint32_t rows, lanes_log, row_groups, part_size;
} sgm_walk_args;

/* Each group reads one part of 2^lanes_log rows. An empty input has no groups. */
typedef struct sgm_walk {
    const sgm_solver *solver;
    sgm_queue *queue;
    sgm_type type;
    bool interleaved;
    sgm_binding binding;
    sgm_kernel_view x;
    sgm_walk_args args;
    int64_t parts, groups;
} sgm_walk;

/* The candidate's variant is how many values a group should read. */
sgm_walk sgm_walk_over(const sgm_solver *solver, sgm_queue *queue, const sgm_view *x,
                       int most_lanes_log);

/* The rule of thumb, and the candidates of an operation that walks. */
double sgm_walk_estimate(const sgm_solver *solver);

#define SGM_WALK_CANDIDATES(prepare, run)                                               \
    &(const sgm_candidate){"part-32k", 1 << 15, NULL, sgm_walk_estimate, prepare, run}, \
        &(const sgm_candidate)                                                          \
    {                                                                                   \
        "part-128k", 1 << 17, NULL, sgm_walk_estimate, prepare, run                     \
    }

/* Binds so many bytes of one of the queue's slots. */
sgm_status sgm_walk_scratch(const sgm_walk *walk, int slot, int64_t bytes, sgm_binding *binding);

/* Sets 64-bit totals to 32-bit counts, or adds those. Without counts, it clears the totals. */
sgm_status sgm_widen_counts(const sgm_solver *solver, sgm_queue *queue, const sgm_binding *counts,
                            const sgm_view *totals, bool accumulate);

/* Binds so many 32-bit counts for each row, and queues their clearing. */
sgm_status sgm_clear_counts(const sgm_walk *walk, int64_t width, sgm_binding *counts);

/* A pass whose arrays are on the device, where its rows begin at `first_row`. */
typedef struct sgm_bound_pass {
    sgm_digit_pass pass;
    int64_t first_row;
    sgm_binding searches, centres;
} sgm_bound_pass;

/* Adds to the pass's counts. */
sgm_status sgm_count_digits(const sgm_walk *walk, const sgm_bound_pass *bound, sgm_binding counts);

#endif
