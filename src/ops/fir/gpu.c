/* The FIR candidates of a GPU. */
#include "base/memory.h"
#include "ops/fir/fir.h"

#define DIRECT_THREADS 256

typedef struct fir_args {
    sgm_kernel_view x, y;
    uint32_t rows, taps, first_input, edge;
    uint32_t groups_along; /* groups along the axis whose elements are adjacent */
    uint32_t first_record, records;
} fir_args;

typedef struct tile_shape {
    int each;              /* outputs a thread; 4 times an odd number, so that banks differ */
    int planar_threads;    /* of a group that takes one channel */
    int interleaved_lanes; /* channels that a group takes of an interleaved array */
    int interleaved_threads;
} tile_shape;

enum {
    TILED_12,
    TILED_20,
    TILED_WIDE,
};

static const tile_shape tile_shapes[] = {
    [TILED_12] = {12, 128, 8, 256},
    [TILED_20] = {20, 128, 32, 256},
    [TILED_WIDE] = {20, 256, 32, 512},
};

/* A tile has room for one of these numbers of taps, and each is a compile. The first two fit in
 * constant memory as float32. */
static const int64_t capacities[] = {160, 768, 4096, 32768};

typedef struct tiling {
    sgm_kernel kernel;
    int64_t lanes, span; /* a group's channels, and its outputs in each */
    int64_t capacity;
    bool constant_taps;
} tiling;

static sgm_status launch_fir(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                             const tiling *tiles)
{
    const sgm_fir *fir = solver->problem->parameters;
    const sgm_view *y = &piece->operands[1];
    const int64_t row_groups = sgm_divide_up(y->rows, tiles->lanes);
    const int64_t time_groups = sgm_divide_up(y->samples, tiles->span);
    const bool planar = solver->problem->layouts[0] == SGM_PLANAR;
    fir_args args = {
        .rows = (uint32_t)y->rows,
        .taps = (uint32_t)fir->tap_count,
        .first_input = (uint32_t)sgm_fir_first_input(fir, piece),
        .edge = fir->reach.edge,
        .groups_along = (uint32_t)(planar ? time_groups : row_groups),
        .first_record = (uint32_t)(fir->records > 1 ? piece->first_row : 0),
        .records = (uint32_t)fir->records,
    };
    sgm_launch launch = {
        .groups = row_groups * time_groups, .args = &args, .args_size = sizeof args};
    args.x = sgm_bind_view(&piece->operands[0], &launch.bindings[0]);
    args.y = sgm_bind_view(y, &launch.bindings[1]);
    launch.bindings[2] = sgm_bind_buffer(solver->tables[0].buffer);
    if (tiles->constant_taps)
        launch.bindings[2].constant = solver->tables[0].host;
    return sgm_kernel_launch(queue, &tiles->kernel, &launch);
}

static sgm_status prepare_taps(sgm_solver *solver, int64_t room)
{
    const sgm_fir *fir = solver->problem->parameters;
    return sgm_solver_set_table(solver, 0, solver->problem->shape.operands[0].type, fir->weights,
                                fir->tap_count, room);
}

static int64_t interleaved_lanes(const sgm_problem *problem, int64_t most)
{
    return sgm_min((int64_t)1 << sgm_log2_up(problem->shape.operands[0].rows), most);
}

static tiling direct_tiling(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const bool interleaved = problem->layouts[0] == SGM_INTERLEAVED;
    const int threads = (int)sgm_min(DIRECT_THREADS, solver->device->limits.group_threads);
    const int64_t lanes = interleaved ? interleaved_lanes(problem, 32) : 1;
    return (tiling){
        .kernel = {.name = "fir_direct",
                   .text = sgm_fir_direct_kernel,
                   .precision = problem->shape.operands[0].type,
                   .threads = threads,
                   .defines = {{"LANES", lanes}, {"INTERLEAVED", interleaved}}},
        .lanes = lanes,
        .span = threads / lanes,
    };
}

static double estimate_direct(const sgm_solver *solver)
{
    (void)solver;
    return 10; /* it is there for the tiles that do not fit, and to check the others */
}

static sgm_status prepare_direct(sgm_solver *solver)
{
    return prepare_taps(solver, 0);
}

static sgm_status run_direct(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const tiling tiles = direct_tiling(solver);
    return launch_fir(solver, queue, piece, &tiles);
}

static int64_t capacity_for(int64_t taps)
{
    for (int i = 0; i < SGM_COUNT_OF(capacities); i++)
        if (taps <= capacities[i])
            return capacities[i];
    return taps;
}

/* Rows much shorter than a tile share a group. */
static int64_t planar_lanes(const sgm_problem *problem, int64_t outputs_a_group)
{
    const sgm_view *shape = &problem->shape.operands[0];
    const int64_t lanes = 8;
    return shape->rows >= lanes && shape->samples * (lanes / 2) <= outputs_a_group ? lanes : 1;
}

static tiling tiling_of(const sgm_solver *solver, int halvings)
{
    const sgm_problem *problem = solver->problem;
    const sgm_fir *fir = problem->parameters;
    const tile_shape *shape = &tile_shapes[solver->candidate->variant];
    const sgm_type type = problem->shape.operands[0].type;
    const bool interleaved = problem->layouts[0] == SGM_INTERLEAVED;
    const int threads =
        (interleaved ? shape->interleaved_threads : shape->planar_threads) >> halvings;
    const int64_t outputs = (int64_t)threads * shape->each;

    tiling tiles = {.capacity = capacity_for(fir->tap_count)};
    tiles.lanes = interleaved ? interleaved_lanes(problem, shape->interleaved_lanes)
                              : planar_lanes(problem, outputs);
    tiles.span = outputs / tiles.lanes;
    tiles.constant_taps = fir->records == 0 &&
                          tiles.capacity * (int64_t)sgm_type_size(type) <= SGM_MAX_CONSTANT_BYTES;
    /* Again 4 times an odd number, which spreads the channels over the banks. */
    const int64_t pitch = sgm_round_up(tiles.span + tiles.capacity, 8) + 4;
    tiles.kernel = (sgm_kernel){
        .name = "fir_tiled",
        .text = sgm_fir_tiled_kernel,
        .precision = type,
        .threads = threads,
        .shared_bytes = tiles.lanes * pitch * (int64_t)sgm_type_size(type),
        .defines = {{"LANES", tiles.lanes},
                    {"INTERLEAVED", interleaved},
                    {"EACH", shape->each},
                    {"CAPACITY", tiles.capacity},
                    {"PITCH", pitch},
                    {"CONSTANT_TAPS", tiles.constant_taps},
                    {"RECORDS", fir->records > 0},
                    {"BLOCK_TAPS", SGM_FIR_BLOCK_TAPS}},
    };
    return tiles;
}

/* Half a group still beats the direct kernel, and suits the 32 KiB of many WebGPU adapters. */
static tiling tiled_tiling(const sgm_solver *solver)
{
    const tiling whole = tiling_of(solver, 0);
    return sgm_kernel_misfit(solver->device, &whole.kernel) ? tiling_of(solver, 1) : whole;
}

static const char *declines_tiled(const sgm_solver *solver)
{
    const tiling tiles = tiled_tiling(solver);
    if (tiles.capacity > capacities[SGM_COUNT_OF(capacities) - 1])
        return "the filter is longer than its largest tile";
    return sgm_kernel_misfit(solver->device, &tiles.kernel);
}

/* More outputs a thread mean fewer loads for each tap, but float64 has not the registers for them.
 * An interleaved tile is short, so a long filter's overhang weighs more there, and 32 channels of
 * it leave room for too few groups. */
static double estimate_tiled(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const sgm_fir *fir = problem->parameters;
    int best = problem->shape.operands[0].type == SGM_F64 ? TILED_12 : TILED_20;
    if (problem->layouts[0] == SGM_INTERLEAVED && fir->tap_count > 96)
        best = TILED_12;
    return solver->candidate->variant == best ? 1 : 2;
}

/* Side by side, so that the threads of neighbouring channels read neighbouring values. */
static sgm_status prepare_records(sgm_solver *solver)
{
    const sgm_fir *fir = solver->problem->parameters;
    const int64_t count = sgm_fir_table_size(fir);
    const int64_t size = sgm_fir_record_size(fir);
    double *values = sgm_allocate(count, sizeof *values);
    if (!values)
        return SGM_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        values[i % size * fir->records + i / size] = fir->weights[i];
    const sgm_status status =
        sgm_solver_set_table(solver, 0, solver->problem->shape.operands[0].type, values, count, 0);
    free(values);
    return status;
}

static sgm_status prepare_tiled(sgm_solver *solver)
{
    if (((const sgm_fir *)solver->problem->parameters)->records > 0)
        return prepare_records(solver);
    return prepare_taps(solver, tiled_tiling(solver).capacity);
}

static sgm_status run_tiled(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const tiling tiles = tiled_tiling(solver);
    return launch_fir(solver, queue, piece, &tiles);
}

#define TILED(name, variant)                                                    \
    &(const sgm_candidate)                                                      \
    {                                                                           \
        name, variant, declines_tiled, estimate_tiled, prepare_tiled, run_tiled \
    }

const sgm_candidate *const sgm_fir_gpu_candidates[] = {
    &(const sgm_candidate){"direct", 0, NULL, estimate_direct, prepare_direct, run_direct},
    TILED("tiled-12", TILED_12),
    TILED("tiled-20", TILED_20),
    TILED("tiled-wide", TILED_WIDE),
    &sgm_fir_gpu_fft_16,
    &sgm_fir_gpu_fft_32,
    NULL,
};

const sgm_candidate *const sgm_delay_gpu_candidates[] = {
    TILED("tiled-12", TILED_12),
    TILED("tiled-20", TILED_20),
    NULL,
};
