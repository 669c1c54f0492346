/* A GPU's candidates for counting. A piece is counted in 32 bits, and then added to the totals. */
#include "base/memory.h"
#include "ops/statistics/gpu.h"

#define MOST_LANES_LOG 5

enum {
    SEARCHES,
    CENTRES
};

typedef struct bins_args {
    sgm_kernel_view x;
    sgm_walk_args walk;
    uint32_t bins, first_row, range_stride;
} bins_args;

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_tally *tally = solver->problem->parameters;
    if (tally->bins > 0)
        return sgm_prepare_thresholds(solver);
    const sgm_digit_pass *pass = &tally->pass;
    const sgm_view *x = &solver->problem->shape.operands[0];
    if (pass->kind == SGM_MAD)
        SGM_TRY(sgm_solver_set_table(solver, CENTRES, x->type, pass->centres, x->rows, 0));

    const int64_t count = x->rows * pass->shares * SGM_SEARCH_WORDS;
    uint32_t *words = sgm_allocate(count, sizeof *words);
    if (!words)
        return SGM_ERROR_MEMORY;
    for (int64_t end = 0; end < 2 * x->rows * pass->shares; end++) {
        const uint64_t prefix = pass->searches[end / 2].prefixes[end % 2];
        words[end * SGM_SEARCH_WORDS / 2] = (uint32_t)prefix;
        words[end * SGM_SEARCH_WORDS / 2 + 1] = (uint32_t)(prefix >> 32);
    }
    const sgm_status status =
        sgm_table_fill_words(&solver->tables[SEARCHES], solver->device, words, count);
    free(words);
    return status;
}

static sgm_status count_digits(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                               sgm_binding *counts)
{
    const sgm_tally *tally = solver->problem->parameters;
    const sgm_walk walk = sgm_walk_over(solver, queue, &piece->operands[0], 0);
    sgm_bound_pass bound = {tally->pass, piece->first_row,
                            .searches = sgm_bind_buffer(solver->tables[SEARCHES].buffer)};
    if (tally->pass.kind == SGM_MAD)
        bound.centres = sgm_bind_buffer(solver->tables[CENTRES].buffer);
    SGM_TRY(sgm_clear_counts(&walk, sgm_pass_width(&tally->pass), counts));
    return sgm_count_digits(&walk, &bound, *counts);
}

static sgm_status count_bins(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                             sgm_binding *counts)
{
    const sgm_tally *tally = solver->problem->parameters;
    /* A group takes as many rows as it can count in shared memory, if it can count one. */
    const int fitting_log = sgm_log2_up(SGM_SHARED_COUNTS) - sgm_log2_up(tally->bins);
    const sgm_walk walk =
        sgm_walk_over(solver, queue, &piece->operands[0],
                      fitting_log < 0 ? MOST_LANES_LOG : (int)sgm_min(fitting_log, MOST_LANES_LOG));
    SGM_TRY(sgm_clear_counts(&walk, tally->bins, counts));
    const bins_args args = {walk.x, walk.args, (uint32_t)tally->bins, (uint32_t)piece->first_row,
                            tally->has_ranges ? (uint32_t)tally->bins + 1 : 0};
    const sgm_kernel kernel = {
        .name = "histogram_bins",
        .text = sgm_histogram_bins_kernel,
        .precision = walk.type,
        .threads = SGM_WALK_THREADS,
        .shared_bytes = SGM_SHARED_COUNTS * sizeof(uint32_t),
        .defines = {{"INTERLEAVED", walk.interleaved}, {"ROOM", SGM_SHARED_COUNTS}},
    };
    const sgm_binding thresholds = sgm_bind_buffer(solver->tables[0].buffer);
    const sgm_launch launch = {
        walk.groups, {walk.binding, thresholds, *counts}, &args, sizeof args};
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_tally *tally = solver->problem->parameters;
    sgm_binding counts;
    SGM_TRY((tally->bins > 0 ? count_bins : count_digits)(solver, queue, piece, &counts));
    return sgm_widen_counts(solver, queue, &counts, &piece->operands[1],
                            sgm_tally_adds(tally, piece));
}

const sgm_candidate *const sgm_tally_gpu_candidates[] = {SGM_WALK_CANDIDATES(prepare, run), NULL};
