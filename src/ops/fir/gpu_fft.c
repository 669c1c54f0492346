/* The FIR candidates of a GPU that convolve by FFT: overlap-save, two blocks to a transform. */
#include "base/memory.h"
#include "ops/fir/fir.h"
#include "transform/gpu/route.h"

#include <math.h>

/* With fewer taps, the direct sums are as fast as memory. */
#define FEWEST_TAPS 64

#define LEAST_BLOCK 1024

/* Longer blocks than this many times the taps save little more of the overlap. */
#define MOST_BLOCK_OVER_TAPS 16

/* Blocks begin at whole cache lines. */
#define HOP_GRAIN 32

/* What a tap of the tiled sums costs, in a route's units. That makes them equal near 85 taps. */
#define COST_A_TAP 0.9

#define REPAIR_THREADS 256

/* A repairing thread takes outputs until it has about this many products. */
#define PRODUCTS_A_THREAD 32768

typedef struct repair_args {
    sgm_kernel_view x, y;
    uint32_t taps, first_input, edge;
    uint32_t pairs, pair_outputs, shares;
} repair_args;

static sgm_route route_with(const sgm_solver *solver, int64_t block)
{
    const sgm_problem *problem = solver->problem;
    const sgm_fir *fir = problem->parameters;
    const sgm_view *signal = &problem->shape.operands[0];
    const int64_t hop = (block - fir->tap_count + 1) / HOP_GRAIN * HOP_GRAIN;
    const sgm_recipe recipe = {
        .precision = signal->type,
        .length = block,
        .scale = 1,
        .source = SGM_FORM_REAL,
        .inputs = block,
        .hop = hop,
        .sink = SGM_FORM_REAL,
        .outputs = hop,
        .rows = signal->rows,
        .frames = sgm_divide_up(signal->samples, hop),
        .source_layout = problem->layouts[0],
        .sink_layout = problem->layouts[1],
    };
    return sgm_filter_route_for(solver->device, &recipe,
                                (sgm_style){solver->candidate->variant, false});
}

static double cost_an_output(const sgm_solver *solver, const sgm_route *route)
{
    const int64_t samples = sgm_max(solver->problem->shape.operands[1].samples, 1);
    if (route->cost == INFINITY)
        return INFINITY;
    return route->cost * (double)sgm_divide_up(samples, 2 * route->recipe.hop) / (double)samples;
}

static sgm_route best_route(const sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const int64_t taps = fir->tap_count;
    const int64_t least = sgm_max((int64_t)1 << sgm_log2_up(taps + taps / 2), LEAST_BLOCK);
    sgm_route best = route_with(solver, least);
    for (int64_t block = 2 * least; block <= MOST_BLOCK_OVER_TAPS * taps; block *= 2) {
        const sgm_route route = route_with(solver, block);
        if (cost_an_output(solver, &route) < cost_an_output(solver, &best))
            best = route;
    }
    return best;
}

static const char *declines(const sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    if (fir->tap_count < FEWEST_TAPS)
        return "the filter is too short to gain from an FFT";
    if (solver->candidate->variant > 16 && solver->problem->shape.operands[0].type == SGM_F64)
        return "32 values of float64 do not fit in a thread's registers";
    if (best_route(solver).cost == INFINITY)
        return "the filter is too long for the device's memory";
    return NULL;
}

/* On the scale of the tiled candidates, whose best is 1. */
static double estimate(const sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_route route = best_route(solver);
    return cost_an_output(solver, &route) / (COST_A_TAP * (double)fir->tap_count);
}

static void free_route(void *route)
{
    sgm_route_release(route);
    free(route);
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    sgm_route *route = sgm_allocate(1, sizeof *route);
    if (!route)
        return SGM_ERROR_MEMORY;
    *route = best_route(solver);
    solver->state = route;
    solver->free_state = free_route;
    SGM_TRY(sgm_route_fill(route, solver->device, fir->weights, fir->tap_count));
    return sgm_solver_set_table(solver, 0, route->recipe.precision, fir->weights, fir->tap_count,
                                0);
}

static sgm_status repair(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_route *route = solver->state;
    const sgm_view *y = &piece->operands[1];
    const sgm_kernel kernel = {
        .name = "fir_repair",
        .text = sgm_fir_repair_kernel,
        .precision = y->type,
        .threads = (int)sgm_min(REPAIR_THREADS, solver->device->limits.group_threads),
    };
    const int64_t pair_outputs = 2 * route->recipe.hop;
    const int64_t pairs = sgm_divide_up(y->samples, pair_outputs);
    const int64_t share = kernel.threads * sgm_max(PRODUCTS_A_THREAD / fir->tap_count, 1);
    const int64_t shares = sgm_divide_up(sgm_min(pair_outputs, y->samples), share);
    repair_args args = {
        .taps = (uint32_t)fir->tap_count,
        .first_input = (uint32_t)sgm_fir_first_input(fir, piece),
        .edge = fir->reach.edge,
        .pairs = (uint32_t)pairs,
        .pair_outputs = (uint32_t)pair_outputs,
        .shares = (uint32_t)shares,
    };
    sgm_launch launch = {
        .groups = y->rows * pairs * shares, .args = &args, .args_size = sizeof args};
    args.x = sgm_bind_view(&piece->operands[0], &launch.bindings[0]);
    args.y = sgm_bind_view(y, &launch.bindings[1]);
    launch.bindings[2] = sgm_bind_buffer(solver->tables[0].buffer);
    launch.bindings[3] = sgm_bind_buffer(queue->scratch[SGM_SLOT_MORE_WORK]);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_route *route = solver->state;
    const sgm_batch batch = {
        .frames = sgm_divide_up(piece->operands[1].samples, route->recipe.hop),
        .source = {.views = {piece->operands[0]}},
        .sink = {.views = {piece->operands[1]}},
        .first = sgm_fir_first_input(fir, piece),
        .margin = sgm_max(fir->reach.before, fir->reach.after),
        .edge = fir->reach.edge,
    };
    SGM_TRY(sgm_route_run(route, queue, &batch));
    return repair(solver, queue, piece);
}

/* A variant is the number of values that a thread holds. */
const sgm_candidate sgm_fir_gpu_fft_16 = {"fft-16", 16, declines, estimate, prepare, run};
const sgm_candidate sgm_fir_gpu_fft_32 = {"fft-32", 32, declines, estimate, prepare, run};
