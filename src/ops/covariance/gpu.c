/* The covariance of a GPU: three kernels for each stretch of samples. The candidates differ in the
 * tiles of the second. */
#include "base/error.h"
#include "ops/covariance/covariance.h"

#define CENTRE_THREADS 128
#define MERGE_THREADS 256

/* Longer parts would leave fewer sums to merge, but more of the device idle at the end. They are
 * shorter where there would otherwise be fewer groups than keep each multiprocessor busy. */
#define LONGEST_PART 2048
#define SHORTEST_PART 256
#define GROUPS_A_UNIT 4

/* These bound a stretch. Its spots are then about the square root of its length or more, so that no
 * outlier moves a centre by much over a deviation. */
#define MOST_PARTS 1024
#define MOST_SUM_BYTES (256 * SGM_MIB)
#define MOST_SPOTS 1024

typedef struct covariance_args {
    sgm_kernel_view x, y, means;
    uint32_t channels, side, each, run, tiles, parts, part_samples, spots, scatter;
    uint32_t before_high, before_low, divisor_high, divisor_low;
} covariance_args;

typedef struct tile_shape {
    int side, each, depth;
    double speed; /* of full tiles, in any unit */
} tile_shape;

static const tile_shape tile_shapes[] = {
    {32, 4, 16, 5.2},
    {64, 4, 16, 6.6},
    {128, 8, 16, 8.4},
};

typedef struct stretch {
    const sgm_solver *solver;
    sgm_queue *queue;
    sgm_view x, y, means;
    int64_t before, divisor, part_samples;
    sgm_buffer *centres, *sums;
} stretch;

static const tile_shape *shape_of(const sgm_solver *solver)
{
    return &tile_shapes[solver->candidate->variant];
}

static const sgm_view *planned_input(const sgm_solver *solver)
{
    return &solver->problem->shape.operands[0];
}

static int64_t tile_count(const sgm_solver *solver)
{
    const int64_t along = sgm_divide_up(planned_input(solver)->rows, shape_of(solver)->side);
    return along * (along + 1) / 2;
}

static int64_t part_bytes(const sgm_solver *solver)
{
    const int64_t side = shape_of(solver)->side;
    return tile_count(solver) * (side + 1) * side * sgm_view_sample_bytes(planned_input(solver));
}

/* Of a thread's channels, so many are adjacent. */
static int64_t run_length(const sgm_solver *solver)
{
    return SGM_BUFFER_GRAIN / sgm_view_sample_bytes(planned_input(solver));
}

static int64_t bindable_bytes(const sgm_solver *solver)
{
    const sgm_view *x = planned_input(solver);
    return sgm_binding_limit(solver->device, x->type) * sgm_view_sample_bytes(x);
}

static sgm_kernel products_kernel(const sgm_solver *solver)
{
    const tile_shape *shape = shape_of(solver);
    const int64_t bytes = sgm_view_sample_bytes(planned_input(solver));
    const int64_t run = run_length(solver);
    return (sgm_kernel){
        .name = "covariance_products",
        .text = sgm_covariance_products_kernel,
        .precision = planned_input(solver)->type,
        .threads = shape->side / shape->each * (shape->side / shape->each),
        .shared_bytes = 2 * (shape->depth * (shape->side + run) + shape->side) * bytes,
        .defines = {{"SIDE", shape->side},
                    {"EACH", shape->each},
                    {"DEPTH", shape->depth},
                    {"RUN", run},
                    {"INTERLEAVED", solver->problem->layouts[0] == SGM_INTERLEAVED}},
    };
}

static const char *declines(const sgm_solver *solver)
{
    const int64_t output_bytes = sgm_view_bytes(&solver->problem->shape.operands[1]);
    if (sgm_max(part_bytes(solver), output_bytes) > bindable_bytes(solver))
        return "the matrix is larger than a kernel can address";
    if (shape_of(solver)->each > 4 && planned_input(solver)->type != SGM_F32)
        return "only float32 has the registers for so large a tile";
    const sgm_kernel kernel = products_kernel(solver);
    return sgm_kernel_misfit(solver->device, &kernel);
}

/* A tile takes as long whether it is full or not. */
static double estimate(const sgm_solver *solver)
{
    const tile_shape *shape = shape_of(solver);
    return (double)tile_count(solver) * shape->side * shape->side / shape->speed;
}

static sgm_status run_stretch(const stretch *job)
{
    const int64_t channels = job->x.rows;
    const int64_t parts = sgm_divide_up(job->x.samples, job->part_samples);
    const sgm_binding centres = sgm_bind_buffer(job->centres);
    const sgm_binding sums = sgm_bind_buffer(job->sums);
    sgm_binding x;
    sgm_binding y;
    sgm_binding means;
    const covariance_args args = {
        .x = sgm_bind_view(&job->x, &x),
        .y = sgm_bind_view(&job->y, &y),
        .means = sgm_bind_view(&job->means, &means),
        .channels = (uint32_t)channels,
        .side = (uint32_t)shape_of(job->solver)->side,
        .each = (uint32_t)shape_of(job->solver)->each,
        .run = (uint32_t)run_length(job->solver),
        .tiles = (uint32_t)tile_count(job->solver),
        .parts = (uint32_t)parts,
        .part_samples = (uint32_t)job->part_samples,
        .spots = (uint32_t)sgm_min(job->x.samples, MOST_SPOTS),
        .scatter = SGM_SPOT_SCATTER,
        .before_high = (uint32_t)(job->before >> 32),
        .before_low = (uint32_t)job->before,
        .divisor_high = (uint32_t)(job->divisor >> 32),
        .divisor_low = (uint32_t)job->divisor,
    };
    const sgm_kernel kernels[] = {
        {.name = "covariance_centres",
         .text = sgm_covariance_centres_kernel,
         .precision = job->x.type,
         .threads = CENTRE_THREADS,
         .shared_bytes = CENTRE_THREADS * sgm_view_sample_bytes(&job->x)},
        products_kernel(job->solver),
        {.name = "covariance_merge",
         .text = sgm_covariance_merge_kernel,
         .precision = job->x.type,
         .threads = MERGE_THREADS},
    };
    const int64_t merging = sgm_divide_up(channels * channels, MERGE_THREADS);
    const sgm_launch launches[] = {
        {channels, {x, means, centres}, &args, sizeof args},
        {parts * args.tiles, {x, centres, sums}, &args, sizeof args},
        {merging, {sums, centres, y, means}, &args, sizeof args},
    };
    for (int i = 0; i < SGM_COUNT_OF(kernels); i++)
        SGM_TRY(sgm_kernel_launch(job->queue, &kernels[i], &launches[i]));
    return SGM_OK;
}

static int64_t part_length(const sgm_solver *solver, int64_t samples)
{
    const int64_t groups = sgm_max(solver->device->info.units, 1) * GROUPS_A_UNIT;
    const int64_t even = sgm_divide_up(samples, sgm_max(groups / tile_count(solver), 1));
    return sgm_clamp(sgm_round_up(even, 32), SHORTEST_PART, LONGEST_PART);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *x = &piece->operands[0];
    stretch job = {
        .solver = solver,
        .queue = queue,
        .y = piece->operands[1],
        .divisor = piece->sizes[SGM_DIVISOR],
        .part_samples = part_length(solver, x->samples),
    };
    const int64_t room = sgm_min(bindable_bytes(solver), MOST_SUM_BYTES) / part_bytes(solver);
    const int64_t parts =
        sgm_clamp(sgm_divide_up(x->samples, job.part_samples), 1, sgm_min(room, MOST_PARTS));
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK, parts * part_bytes(solver), &job.sums));
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK, 3 * x->rows * sgm_view_sample_bytes(x),
                              &job.centres));
    SGM_TRY(sgm_running_means(solver, queue, piece, &job.means));
    const int64_t length = parts * job.part_samples;
    for (int64_t first = 0; first < x->samples; first += length) {
        job.x = sgm_view_part(x, (sgm_range){0, x->rows},
                              (sgm_range){first, sgm_min(first + length, x->samples)});
        job.before = piece->sizes[SGM_SAMPLES_BEFORE] + first;
        SGM_TRY(run_stretch(&job));
    }
    return SGM_OK;
}

const sgm_candidate *const sgm_covariance_gpu_candidates[] = {
    &(const sgm_candidate){"tiled-32", 0, declines, estimate, NULL, run},
    &(const sgm_candidate){"tiled-64", 1, declines, estimate, NULL, run},
    &(const sgm_candidate){"tiled-128", 2, declines, estimate, NULL, run},
    NULL,
};
