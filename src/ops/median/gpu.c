/* The candidates of a GPU for the running median. */
#include "ops/median/median.h"

#include "base/error.h"

#define THREADS 128
#define MOST_STEP_THREADS 256
#define LEAST_STEP_THREADS 32
#define BANKS 32

/* Interleaved channels that a group takes, so that it uses whole 32-byte sectors. */
#define INTERLEAVED_LANES 8

/* A thread's tile, and the window whose core is then as much as select.fragment sorts. */
#define MOST_REGISTER_TILE 16
#define MOST_REGISTER_WIDTH 79
#define LEAST_EACH 8

/* Past this, counting takes too long even to try, and `passes` serves on any device. */
#define MOST_DIRECT_WIDTH 511

/* The work of the tiles that go through their steps together. A step touches a fifth of it,
 * which stays in the last cache. */
#define BATCH_BYTES (128 * SGM_MIB)

enum {
    DIRECT,
    REGISTERS,
    SHARED,
    PASSES,
};

/* As in median_steps.kernel. */
enum {
    STEP_LOAD,
    STEP_SAVE,
    STEP_FOLD,
    STEP_ORDER,
    STEP_CLAMP,
    STEP_STORE,
};

typedef struct median_args {
    sgm_kernel_view x, y;
    uint32_t rows, width, first_input, edge;
    uint32_t groups_along; /* groups along the axis whose elements are adjacent */
    uint32_t first_tile, levels, step, level, items;
} median_args;

typedef struct tiling {
    sgm_kernel kernel;
    int64_t lanes, span; /* a group's channels, and its outputs in each */
} tiling;

static sgm_type type_of(const sgm_solver *solver)
{
    return solver->problem->shape.operands[0].type;
}

static bool is_interleaved(const sgm_solver *solver)
{
    return solver->problem->layouts[0] == SGM_INTERLEAVED;
}

static int64_t lanes_of(const sgm_solver *solver)
{
    const int64_t rows = solver->problem->shape.operands[0].rows;
    return is_interleaved(solver) ? sgm_min((int64_t)1 << sgm_log2_up(rows), INTERLEAVED_LANES) : 1;
}

static tiling direct_tiling(const sgm_solver *solver)
{
    const int64_t lanes = lanes_of(solver);
    return (tiling){
        .kernel = {.name = "median_direct",
                   .text = sgm_median_direct_kernel,
                   .precision = type_of(solver),
                   .threads = THREADS,
                   .defines = {{"LANES", lanes}, {"INTERLEAVED", is_interleaved(solver)}}},
        .lanes = lanes,
        .span = THREADS / lanes,
    };
}

static tiling register_tiling(const sgm_solver *solver)
{
    const int64_t width = sgm_median_width(solver);
    const int64_t tile = sgm_min(sgm_median_tile(width + 2) / 2, MOST_REGISTER_TILE);
    const int64_t each = sgm_max(tile, LEAST_EACH);
    const int64_t lanes = lanes_of(solver);
    const int64_t span = THREADS / lanes * each;
    const int64_t inputs = span + width - 1;
    const int64_t pitch = sgm_round_up(inputs + inputs / each, BANKS) + BANKS / lanes;
    return (tiling){
        .kernel = {.name = "median_registers",
                   .text = sgm_median_registers_kernel,
                   .precision = type_of(solver),
                   .threads = THREADS,
                   .shared_bytes = lanes * pitch * (int64_t)sgm_type_size(type_of(solver)),
                   .defines = {{"LANES", lanes},
                               {"INTERLEAVED", is_interleaved(solver)},
                               {"WIDTH", width},
                               {"TILE", tile},
                               {"EACH", each},
                               {"PITCH", pitch}}},
        .lanes = lanes,
        .span = span,
    };
}

static int64_t tile_bytes(const sgm_solver *solver)
{
    const int64_t tile = sgm_median_tile(sgm_median_width(solver));
    return (3 + sgm_log2_up(tile)) * tile * (int64_t)sgm_type_size(type_of(solver));
}

static tiling step_tiling(const sgm_solver *solver)
{
    const int64_t tile = sgm_median_tile(sgm_median_width(solver));
    const bool shared = solver->candidate->variant == SHARED;
    const int64_t threads = shared ? tile / 4 : MOST_STEP_THREADS;
    return (tiling){
        .kernel = {.name = "median_steps",
                   .text = sgm_median_steps_kernel,
                   .precision = type_of(solver),
                   .threads = (int)sgm_clamp(threads, LEAST_STEP_THREADS, MOST_STEP_THREADS),
                   .shared_bytes = shared ? tile_bytes(solver) : 0,
                   .defines = {{"LEVELS", shared ? sgm_log2_up(tile) : 0}}},
        .lanes = 1,
        .span = tile,
    };
}

static tiling tiling_of(const sgm_solver *solver)
{
    if (solver->candidate->variant == DIRECT)
        return direct_tiling(solver);
    return solver->candidate->variant == REGISTERS ? register_tiling(solver) : step_tiling(solver);
}

static const char *declines(const sgm_solver *solver)
{
    const int64_t width = sgm_median_width(solver);
    const int variant = solver->candidate->variant;
    if (variant == DIRECT && width > MOST_DIRECT_WIDTH)
        return "the window is too wide to count for each output";
    if (variant == REGISTERS && width > MOST_REGISTER_WIDTH)
        return "the window is too wide to sort in registers";
    const tiling tiles = tiling_of(solver);
    if (variant >= SHARED && tiles.span / 2 < tiles.kernel.threads)
        return "the window is too narrow to occupy a group";
    if (variant == PASSES && tile_bytes(solver) > solver->device->limits.binding_bytes)
        return "the work of one tile is more than a kernel can address";
    return sgm_kernel_misfit(solver->device, &tiles.kernel);
}

static double estimate(const sgm_solver *solver)
{
    static const double times[] = {[DIRECT] = 1000, [REGISTERS] = 1, [SHARED] = 10, [PASSES] = 100};
    return times[solver->candidate->variant];
}

static median_args bind_piece(const sgm_solver *solver, const sgm_piece *piece, sgm_launch *launch)
{
    const sgm_median *median = solver->problem->parameters;
    return (median_args){
        .x = sgm_bind_view(&piece->operands[0], &launch->bindings[0]),
        .y = sgm_bind_view(&piece->operands[1], &launch->bindings[1]),
        .rows = (uint32_t)piece->operands[1].rows,
        .width = (uint32_t)median->width,
        .first_input = (uint32_t)sgm_median_first_input(median, piece),
        .edge = median->reach.edge,
    };
}

static sgm_status run_spans(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const tiling tiles = tiling_of(solver);
    const int64_t row_groups = sgm_divide_up(piece->operands[1].rows, tiles.lanes);
    const int64_t time_groups = sgm_divide_up(piece->operands[1].samples, tiles.span);
    median_args args;
    sgm_launch launch = {
        .groups = row_groups * time_groups, .args = &args, .args_size = sizeof args};
    args = bind_piece(solver, piece, &launch);
    args.groups_along = (uint32_t)(is_interleaved(solver) ? row_groups : time_groups);
    return sgm_kernel_launch(queue, &tiles.kernel, &launch);
}

/* Some tiles on their way through the steps. */
typedef struct batch {
    sgm_queue *queue;
    tiling tiles;
    sgm_launch launch;
    median_args args;
    int64_t count;
} batch;

static sgm_status run_step(batch *own, int step, int level, int64_t items)
{
    own->args.step = (uint32_t)step;
    own->args.level = (uint32_t)level;
    own->args.items = (uint32_t)items;
    own->launch.groups = own->count * items / own->tiles.kernel.threads;
    return sgm_kernel_launch(own->queue, &own->tiles.kernel, &own->launch);
}

/* A step that leaves bitonic blocks of 2^level values, and those that sort them. */
static sgm_status run_merge(batch *own, int first_step, int level, int64_t pairs)
{
    SGM_TRY(run_step(own, first_step, level, pairs));
    while (level-- > 0)
        SGM_TRY(run_step(own, STEP_ORDER, level, pairs));
    return SGM_OK;
}

static sgm_status run_batch(batch *own)
{
    const int64_t tile = own->tiles.span;
    const int levels = (int)own->args.levels;
    SGM_TRY(run_step(own, STEP_LOAD, 0, 3 * tile));
    for (int level = 0; level < levels; level++) {
        SGM_TRY(run_step(own, STEP_SAVE, level, tile));
        SGM_TRY(run_merge(own, STEP_FOLD, level, (level + 1 < levels ? 3 : 1) * tile / 2));
    }
    for (int level = levels - 1; level >= 0; level--)
        SGM_TRY(run_merge(own, STEP_CLAMP, level, tile / 2));
    return run_step(own, STEP_STORE, 0, tile);
}

static sgm_status run_steps(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *y = &piece->operands[1];
    batch own = {.queue = queue, .tiles = step_tiling(solver)};
    const int64_t total = y->rows * sgm_divide_up(y->samples, own.tiles.span);
    own.launch = (sgm_launch){.groups = total, .args = &own.args, .args_size = sizeof own.args};
    own.args = bind_piece(solver, piece, &own.launch);
    own.args.levels = (uint32_t)sgm_log2_up(own.tiles.span);
    if (solver->candidate->variant == SHARED)
        return sgm_kernel_launch(queue, &own.tiles.kernel, &own.launch);

    const int64_t room = sgm_min(BATCH_BYTES, solver->device->limits.binding_bytes);
    const int64_t most = sgm_clamp(room / tile_bytes(solver), 1, total);
    sgm_buffer *work = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK, most * tile_bytes(solver), &work));
    own.launch.bindings[2] = sgm_bind_buffer(work);
    for (int64_t first = 0; first < total; first += most) {
        own.args.first_tile = (uint32_t)first;
        own.count = sgm_min(most, total - first);
        SGM_TRY(run_batch(&own));
    }
    return SGM_OK;
}

const sgm_candidate *const sgm_median_gpu_candidates[] = {
    &(const sgm_candidate){"direct", DIRECT, declines, estimate, NULL, run_spans},
    &(const sgm_candidate){"registers", REGISTERS, declines, estimate, NULL, run_spans},
    &(const sgm_candidate){"shared", SHARED, declines, estimate, NULL, run_steps},
    &(const sgm_candidate){"passes", PASSES, declines, estimate, NULL, run_steps},
    NULL,
};
