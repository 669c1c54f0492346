#include "ops/statistics/gpu.h"

#include "base/error.h"

/* What a group reads in one round, as in walk.fragment. */
#define ROUND_VALUES ((int64_t)SGM_WALK_THREADS * 16)

/* Parts shrink to give each of the device's units this many groups, and grow so that there are no
 * more than the most, whose results must be merged. */
#define GROUPS_A_UNIT 8
#define MOST_GROUPS 16384

typedef struct widen_args {
    sgm_kernel_view y;
    uint32_t width, total, has_counts, accumulate;
} widen_args;

typedef struct digits_args {
    sgm_kernel_view x;
    sgm_walk_args walk;
    uint32_t known, bits, counted, shares, first_row, kept_bits;
} digits_args;

sgm_walk sgm_walk_over(const sgm_solver *solver, sgm_queue *queue, const sgm_view *x,
                       int most_lanes_log)
{
    sgm_walk walk = {solver, queue, x->type,
                     .interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED};
    const int lanes_log = walk.interleaved ? (int)sgm_min(sgm_log2_up(x->rows), most_lanes_log) : 0;
    const int64_t total = x->rows * x->samples;
    const int64_t to_fill = total / (GROUPS_A_UNIT * sgm_max(solver->device->info.units, 1));
    const int64_t values =
        sgm_max(sgm_min(solver->candidate->variant, to_fill), total / MOST_GROUPS + 1);
    const int64_t part_size = sgm_round_up(values, ROUND_VALUES) >> lanes_log;
    const int64_t row_groups = sgm_divide_up(x->rows, (int64_t)1 << lanes_log);
    walk.args = (sgm_walk_args){(uint32_t)x->rows, (uint32_t)lanes_log, (uint32_t)row_groups,
                                (uint32_t)part_size};
    walk.parts = sgm_divide_up(x->samples, part_size);
    walk.groups = walk.parts * row_groups;
    if (walk.groups > 0)
        walk.x = sgm_bind_view(x, &walk.binding);
    return walk;
}

double sgm_walk_estimate(const sgm_solver *solver)
{
    return sgm_log2_up(solver->candidate->variant);
}

sgm_status sgm_walk_scratch(const sgm_walk *walk, int slot, int64_t bytes, sgm_binding *binding)
{
    sgm_buffer *buffer = NULL;
    const sgm_status status = sgm_queue_scratch(walk->queue, slot, bytes, &buffer);
    if (status == SGM_OK)
        *binding = sgm_bind_buffer(buffer);
    return status;
}

sgm_status sgm_widen_counts(const sgm_solver *solver, sgm_queue *queue, const sgm_binding *counts,
                            const sgm_view *totals, bool accumulate)
{
    widen_args args = {.width = (uint32_t)totals->width,
                       .total = (uint32_t)(totals->rows * totals->width),
                       .has_counts = counts != NULL,
                       .accumulate = accumulate};
    /* A slot that is not read still needs a buffer, and each solver that counts has a table. */
    sgm_launch launch = {sgm_divide_up(args.total, SGM_WALK_THREADS),
                         {counts ? *counts : sgm_bind_buffer(solver->tables[0].buffer)},
                         &args,
                         sizeof args};
    args.y = sgm_bind_view(totals, &launch.bindings[1]);
    const sgm_kernel kernel = {"counts_widen", sgm_counts_widen_kernel, SGM_F32,
                               .threads = SGM_WALK_THREADS};
    return sgm_kernel_launch(queue, &kernel, &launch);
}

sgm_status sgm_clear_counts(const sgm_walk *walk, int64_t width, sgm_binding *counts)
{
    sgm_view pairs = {SGM_I64, .width = (int)sgm_divide_up(walk->args.rows * width, 2), .rows = 1,
                      .samples = 1};
    SGM_TRY(sgm_walk_scratch(walk, SGM_SLOT_WORK, sgm_view_bytes(&pairs), counts));
    pairs.buffer = counts->buffer;
    return sgm_widen_counts(walk->solver, walk->queue, NULL, &pairs, false);
}

sgm_status sgm_count_digits(const sgm_walk *walk, const sgm_bound_pass *bound, sgm_binding counts)
{
    const sgm_digit_pass *pass = &bound->pass;
    const digits_args args = {
        .x = walk->x,
        .walk = walk->args,
        .known = (uint32_t)pass->digit.known,
        .bits = (uint32_t)pass->digit.bits,
        .counted = (uint32_t)sgm_searches_counted(pass->digit, pass->shares),
        .shares = (uint32_t)pass->shares,
        .first_row = (uint32_t)bound->first_row,
        .kept_bits = pass->kind == SGM_QUANTILES ? UINT32_MAX : INT32_MAX,
    };
    const sgm_kernel kernel = {
        .name = "quantile_digits",
        .text = sgm_quantile_digits_kernel,
        .precision = walk->type,
        .threads = SGM_WALK_THREADS,
        .shared_bytes = SGM_SHARED_COUNTS * sizeof(uint32_t),
        .defines = {{"INTERLEAVED", walk->interleaved},
                    {"CENTRED", pass->kind == SGM_MAD},
                    {"ROOM", SGM_SHARED_COUNTS}},
    };
    sgm_launch launch = {
        walk->groups * args.counted, {walk->binding, bound->searches, counts}, &args, sizeof args};
    if (pass->kind == SGM_MAD)
        launch.bindings[3] = bound->centres;
    return sgm_kernel_launch(walk->queue, &kernel, &launch);
}
