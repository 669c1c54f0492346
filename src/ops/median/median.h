/* The running median: what the operation's files share.
 *
 * The fast candidates take a *tile* of T outputs at a time, a power of two, with minima and maxima
 * alone. The T windows have a *core* in common, and each has T - 1 values more, so only the core's
 * middle T values can be a median. Each half of the tile has T / 2 more values in common, its
 * *extras*. Those are sorted, and each is clamped between a value of the lower half of the middle
 * and one of the upper, which leaves the middle T / 2 of them all, in bitonic order. Halving goes
 * on down to single outputs, at about log2(T)^2 steps for each.
 *
 * For a tile whose first window begins at x[0], the core is x[T - 1] to x[width - 1]. The first
 * half's extras begin at x[T / 2 - 1], and the second's at x[width]. */
#ifndef SGM_MEDIAN_MEDIAN_H
#define SGM_MEDIAN_MEDIAN_H

#include "ops/fir/fir.h"
#include "sigmill/median.h"

typedef struct sgm_median {
    sgm_reach reach;
    int64_t width;
} sgm_median;

/* Checks the options, and gives their reach. */
sgm_status sgm_median_reach(const sgm_median_options *options, sgm_reach *reach);

/* The operations for each output, roughly. */
double sgm_median_operations(int64_t width);

/* sgm_median_plan(), short of making the plan. */
sgm_status sgm_median_problem(const sgm_array *input, const sgm_median_options *options,
                              sgm_problem *problem);

static inline int64_t sgm_median_width(const sgm_solver *solver)
{
    return ((const sgm_median *)solver->problem->parameters)->width;
}

/* Where in a piece's input the window of its first output begins. */
static inline int64_t sgm_median_first_input(const sgm_median *median, const sgm_piece *piece)
{
    return piece->output_position - piece->input_position - median->reach.before;
}

/* The least tile that its core fits in. Infinities of either sign fill that up. */
static inline int64_t sgm_median_tile(int64_t width)
{
    return (int64_t)1 << sgm_log2_up((width + 1) / 2);
}

extern const sgm_candidate *const sgm_median_cpu_candidates[];
extern const sgm_candidate *const sgm_median_gpu_candidates[];
extern const char sgm_median_direct_kernel[];
extern const char sgm_median_registers_kernel[];
extern const char sgm_median_steps_kernel[];

#endif
