/* A GPU's candidates for moments: one kernel sums up parts of the rows, and another merges them. */
#include "base/error.h"
#include "ops/statistics/gpu.h"

/* A warp of interleaved channels reads a whole line. */
#define MOST_LANES_LOG 5

/* With these, no thread counts more values than float32 holds exactly. */
#define MERGE_THREADS 128

/* Of the Moments of moments.fragment. */
#define STATE_FIELDS 6

typedef struct parts_args {
    sgm_kernel_view x;
    sgm_walk_args walk;
    uint32_t parts;
} parts_args;

typedef struct merge_args {
    sgm_kernel_view y;
    uint32_t parts, accumulate;
} merge_args;

static sgm_status sum_parts(const sgm_walk *walk, int64_t state_bytes, sgm_binding states)
{
    const parts_args args = {walk->x, walk->args, (uint32_t)walk->parts};
    const sgm_kernel kernel = {
        .name = "moments_parts",
        .text = sgm_moments_parts_kernel,
        .precision = walk->type,
        .threads = SGM_WALK_THREADS,
        .shared_bytes = SGM_WALK_THREADS * state_bytes,
        .defines = {{"INTERLEAVED", walk->interleaved}},
    };
    const sgm_launch launch = {walk->groups, {walk->binding, states}, &args, sizeof args};
    return sgm_kernel_launch(walk->queue, &kernel, &launch);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *y = &piece->operands[1];
    const sgm_walk walk = sgm_walk_over(solver, queue, &piece->operands[0], MOST_LANES_LOG);
    const int64_t state_bytes = STATE_FIELDS * (int64_t)sgm_type_size(y->type);
    merge_args args = {.parts = (uint32_t)walk.parts, .accumulate = piece->accumulate};
    sgm_launch launch = {.groups = y->rows, .args = &args, .args_size = sizeof args};
    SGM_TRY(sgm_walk_scratch(&walk, SGM_SLOT_WORK, y->rows * walk.parts * state_bytes,
                             &launch.bindings[0]));
    SGM_TRY(sum_parts(&walk, state_bytes, launch.bindings[0]));

    args.y = sgm_bind_view(y, &launch.bindings[1]);
    const sgm_kernel merge = {"moments_merge", sgm_moments_merge_kernel, y->type,
                              .threads = MERGE_THREADS,
                              .shared_bytes = MERGE_THREADS * state_bytes};
    return sgm_kernel_launch(queue, &merge, &launch);
}

const sgm_candidate *const sgm_moments_gpu_candidates[] = {SGM_WALK_CANDIDATES(NULL, run), NULL};
