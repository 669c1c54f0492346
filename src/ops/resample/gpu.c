/* The polyphase candidates of a GPU. resample_banded.kernel explains the terms. */
#include "ops/resample/bands.h"

#include "base/error.h"

#define THREADS 256
#define WARP 32
#define WARPS_SHIFT 3

/* The kernel takes this many rows of a band at a time. */
#define BAND_STEP 4

/* A float32 sum of more terms than this is not accurate enough. */
#define MOST_PART_LENGTH 2048

/* With this many taps an output, a warp shares one in the direct kernel. */
#define TAPS_FOR_A_TEAM 128

/* A sector of memory, in float32. More would leave a group fewer periods to share an overhang. */
#define INTERLEAVED_LANES 8

typedef struct polyphase_args {
    sgm_kernel_view x, y;
    uint32_t rows, edge, up, down, taps, skipped, newest, phase, groups_along;
    uint32_t team, interleaved;
    uint32_t oldest, period, period_samples, sections, section_shift, part_length;
    uint32_t extent, width, reciprocal, padding;
} polyphase_args;

typedef struct block_shape {
    int height, each;
    double estimate;
} block_shape;

enum {
    BANDED_8X1,
    BANDED_8X2,
    BANDED_4X4,
};

static const block_shape block_shapes[] = {
    [BANDED_8X1] = {8, 1, 1.5},
    [BANDED_8X2] = {8, 2, 1.2},
    [BANDED_4X4] = {4, 4, 1},
};

/* A tile has one of these sizes, and each is a compile. Larger ones leave room for fewer groups. */
static const struct {
    int64_t bytes;
    double penalty;
} tile_sizes[] = {{32 * SGM_KIB, 1}, {48 * SGM_KIB, 1.1}, {96 * SGM_KIB, 1.3}};

typedef struct tiling {
    sgm_kernel kernel;
    sgm_bands bands;
    int64_t lanes, periods; /* of a group */
    int section_shift;
    int64_t part_length, extent, width, padding;
    int64_t elements; /* that the tile must hold */
    double penalty;
} tiling;

static sgm_status launch(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece,
                         const sgm_kernel *kernel, int64_t groups, polyphase_args args)
{
    const sgm_polyphase *filter = solver->problem->parameters;
    const sgm_origin origin = sgm_origin_of(filter, piece, 0);
    const sgm_range touched = sgm_touched(filter, 0);
    args.rows = (uint32_t)piece->operands[1].rows;
    args.edge = filter->reach.edge;
    args.up = (uint32_t)filter->reach.up;
    args.down = (uint32_t)filter->reach.down;
    args.taps = (uint32_t)filter->tap_count;
    args.skipped = (uint32_t)origin.skipped;
    args.oldest = (uint32_t)(origin.input + touched.begin);
    args.newest = (uint32_t)(origin.input + touched.end - 1);
    args.phase = (uint32_t)(filter->centre % filter->reach.up);

    sgm_launch call = {.groups = groups, .args = &args, .args_size = sizeof args};
    args.x = sgm_bind_view(&piece->operands[0], &call.bindings[0]);
    args.y = sgm_bind_view(&piece->operands[1], &call.bindings[1]);
    for (int i = 0; i < SGM_MAX_TABLES && solver->tables[i].buffer; i++)
        call.bindings[2 + i] = sgm_bind_buffer(solver->tables[i].buffer);
    return sgm_kernel_launch(queue, kernel, &call);
}

static sgm_status prepare_taps(sgm_solver *solver)
{
    const sgm_polyphase *filter = solver->problem->parameters;
    return sgm_solver_set_table(solver, SGM_TAPS_TABLE, solver->problem->shape.operands[0].type,
                                filter->taps, filter->tap_count, 0);
}

static double estimate_direct(const sgm_solver *solver)
{
    (void)solver;
    return 10; /* it is there for the tiles that do not fit or fill, and to check the others */
}

static sgm_status run_direct(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *y = &piece->operands[1];
    const bool interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED && y->rows >= WARP;
    const bool is_long = sgm_taps_an_output(solver->problem->parameters) >= TAPS_FOR_A_TEAM;
    const polyphase_args args = {.team = is_long && !interleaved ? WARP : 1,
                                 .interleaved = interleaved};
    const sgm_kernel kernel = {
        .name = "resample_direct",
        .text = sgm_resample_direct_kernel,
        .precision = y->type,
        .threads = THREADS,
        .shared_bytes = THREADS * sgm_view_sample_bytes(y),
    };
    return launch(solver, queue, piece, &kernel,
                  sgm_divide_up(y->rows * y->samples, THREADS / args.team), args);
}

static int64_t lanes_of(const sgm_problem *problem)
{
    if (problem->layouts[0] == SGM_PLANAR)
        return 1;
    return problem->shape.operands[0].rows <= INTERLEAVED_LANES / 2 ? 2 : INTERLEAVED_LANES;
}

/* An odd pitch puts a warp's streams into different banks. Runs that a band reads across can only
 * be padded between two of its steps; of the others, half are odd and half conflict in pairs. */
static tiling tiling_with(const sgm_solver *solver, int section_shift, int64_t bytes)
{
    const sgm_polyphase *filter = solver->problem->parameters;
    const sgm_type type = solver->problem->shape.operands[0].type;
    const block_shape *shape = &block_shapes[solver->candidate->variant];
    const int64_t blocks = (int64_t)1 << section_shift;
    const int64_t parts = THREADS / WARP / blocks;
    tiling tiles = {.bands = sgm_bands_of(filter, shape->height, blocks),
                    .lanes = lanes_of(solver->problem),
                    .section_shift = section_shift};
    sgm_bands *bands = &tiles.bands;
    const bool can_pad = bands->period_samples % BAND_STEP == 0;
    if (can_pad)
        sgm_bands_align(filter, bands, BAND_STEP);
    bands->length = sgm_round_up(bands->length, parts * BAND_STEP);
    tiles.part_length = bands->length / parts;
    tiles.extent = sgm_bands_extent(filter, bands, blocks);
    tiles.width = sgm_min(tiles.extent, bands->period_samples);
    tiles.padding = tiles.width % 2 == 0 && (can_pad || tiles.width == tiles.extent);
    tiles.periods = WARP * shape->each / tiles.lanes;

    const int64_t samples = (tiles.periods - 1) * tiles.width + tiles.extent;
    tiles.elements = tiles.lanes * sgm_max(samples + samples / tiles.width * tiles.padding,
                                           parts * tiles.periods * (blocks * shape->height + 1));
    tiles.kernel = (sgm_kernel){
        .name = "resample_banded",
        .text = sgm_resample_banded_kernel,
        .precision = type,
        .threads = THREADS,
        .shared_bytes = bytes,
        .defines = {{"LANES", tiles.lanes},
                    {"HEIGHT", shape->height},
                    {"EACH", shape->each},
                    {"CAPACITY", bytes / (int64_t)sgm_type_size(type)}},
    };
    return tiles;
}

static const char *misfit(const sgm_solver *solver, const tiling *tiles)
{
    const int64_t bytes = tiles->elements * (int64_t)sgm_type_size(tiles->kernel.precision);
    if (bytes > tiles->kernel.shared_bytes || tiles->part_length > MOST_PART_LENGTH)
        return "the filter is longer than its largest tile";
    const char *why = sgm_bands_misfit(&tiles->bands);
    return why ? why : sgm_kernel_misfit(solver->device, &tiles->kernel);
}

/* The smallest tile that fits, with the most blocks; or else one that does not fit. */
static tiling tiling_of(const sgm_solver *solver)
{
    tiling tiles;
    for (int size = 0; size < SGM_COUNT_OF(tile_sizes); size++) {
        const int64_t bytes = sgm_min(tile_sizes[size].bytes, solver->device->limits.shared_bytes);
        for (int shift = WARPS_SHIFT; shift >= 0; shift--) {
            tiles = tiling_with(solver, shift, bytes);
            tiles.penalty = tile_sizes[size].penalty;
            if (!misfit(solver, &tiles))
                return tiles;
        }
    }
    return tiles;
}

static const char *declines_banded(const sgm_solver *solver)
{
    const tiling tiles = tiling_of(solver);
    return misfit(solver, &tiles);
}

/* A group computes all its periods, however few of them the signal has. */
static double estimate_banded(const sgm_solver *solver)
{
    const tiling tiles = tiling_of(solver);
    const int64_t outputs = sgm_max(solver->problem->shape.operands[1].samples, 1);
    const int64_t computed = sgm_round_up(outputs, tiles.periods * tiles.bands.period);
    return block_shapes[solver->candidate->variant].estimate * tiles.penalty * (double)computed /
           (double)outputs;
}

/* The starts of bands that fit a tile are well below 2^24, and so exact in float32. */
static sgm_status prepare_banded(sgm_solver *solver)
{
    const tiling tiles = tiling_of(solver);
    SGM_TRY(prepare_taps(solver));
    return sgm_bands_prepare(solver, &tiles.bands, tiles.kernel.precision);
}

static sgm_status run_banded(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const tiling tiles = tiling_of(solver);
    const sgm_bands *bands = &tiles.bands;
    const sgm_view *y = &piece->operands[1];
    const int64_t outputs =
        sgm_origin_of(solver->problem->parameters, piece, 0).skipped + y->samples;
    const int64_t sections = bands->blocks >> tiles.section_shift;
    const int64_t time_groups = sgm_divide_up(outputs, tiles.periods * bands->period) * sections;
    const int64_t row_groups = sgm_divide_up(y->rows, tiles.lanes);
    const polyphase_args args = {
        .groups_along = (uint32_t)(tiles.lanes == 1 ? time_groups : row_groups),
        .period = (uint32_t)bands->period,
        .period_samples = (uint32_t)bands->period_samples,
        .sections = (uint32_t)sections,
        .section_shift = (uint32_t)tiles.section_shift,
        .part_length = (uint32_t)tiles.part_length,
        .extent = (uint32_t)tiles.extent,
        .width = (uint32_t)tiles.width,
        /* That of 1 wraps around to 0, but such runs have neither gaps nor padding. */
        .reciprocal = (uint32_t)sgm_divide_up((int64_t)1 << 32, tiles.width),
        .padding = (uint32_t)tiles.padding,
    };
    return launch(solver, queue, piece, &tiles.kernel, row_groups * time_groups, args);
}

#define BANDED(name, variant)                                                       \
    &(const sgm_candidate)                                                          \
    {                                                                               \
        name, variant, declines_banded, estimate_banded, prepare_banded, run_banded \
    }

const sgm_candidate *const sgm_resample_gpu_candidates[] = {
    &(const sgm_candidate){"direct", 0, NULL, estimate_direct, prepare_taps, run_direct},
    BANDED("banded-8x1", BANDED_8X1),
    BANDED("banded-8x2", BANDED_8X2),
    BANDED("banded-4x4", BANDED_4X4),
    NULL,
};
