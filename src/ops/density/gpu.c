/* The density candidate of a GPU: five kernels, each for all of a batch's sets at once. */
#include "base/error.h"
#include "ops/density/density.h"
#include "plan/repack.h"

#include <float.h>

#define THREADS 256

/* Every thread of the last kernel reads the results of all others, so its groups are small. */
#define CURVE_THREADS 64

/* The points that a group bins on, which is all of the usual grid. */
#define TILE 512

/* As in sets.fragment. */
#define RANKS 8

/* A batch's grids take this much at most, which is several thousand sets and fills any GPU. */
#define BATCH_BYTES (32 * SGM_MIB)

typedef struct ramp {
    uint32_t rises, tops, base, hop;
} ramp;

typedef struct density_args {
    sgm_kernel_view x, summaries, curves, peaks;
    ramp begins, ends;
    uint32_t first, grid, points, peak_room, skip_zeros;
} density_args;

typedef struct batch {
    sgm_queue *queue;
    sgm_type type;
    int64_t sets;
    density_args args;
    sgm_binding x, numbers, summaries, curves, peaks;
    sgm_binding masses, smoothed; /* the ranks are in the second until they are summarised */
} batch;

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_density *density = solver->problem->parameters;
    const sgm_density_options *options = &density->options;
    const sgm_type type = solver->problem->shape.operands[0].type;
    const double largest = type == SGM_F32 ? FLT_MAX : DBL_MAX;
    /* In the order of sets.fragment. */
    const double numbers[] = {
        options->bandwidth,
        options->adjust,
        options->cut,
        options->from,
        options->to,
        options->peak_threshold,
        density->reach,
        SGM_DENSITY_MARGIN,
        SGM_DENSITY_RULE_FACTOR,
        SGM_DENSITY_QUARTILE_SPAN,
        fma(0.2, 5, -1) / 5 * M_LN2,
        M_LN2,
        1 / sqrt(2 * M_PI),
        largest,
        (double)density->grid / largest,
        0,
    };
    return sgm_solver_set_table(solver, 0, type, numbers, SGM_COUNT_OF(numbers), 0);
}

/* An edge that is at `start` for the first of a row's sets, and a hop further for each next one. */
static ramp ramp_from(int64_t start, int64_t hop, int64_t sets, int64_t samples)
{
    const int64_t rises = sgm_min(sgm_divide_up(sgm_max(-start, 0), hop), sets);
    const int64_t tops = sgm_min(sgm_divide_up(sgm_max(samples - start, 0), hop), sets);
    return (ramp){(uint32_t)rises, (uint32_t)tops, (uint32_t)(start + rises * hop), (uint32_t)hop};
}

static density_args args_of(const sgm_density *density, const sgm_piece *piece)
{
    const sgm_density_options *options = &density->options;
    const int64_t samples = piece->operands[0].samples;
    const int64_t sets = piece->operands[SGM_DENSITY_SUMMARIES].samples;
    const int64_t start = piece->output_position * options->hop - piece->input_position;
    const bool whole = options->segment == 0;
    return (density_args){
        .begins =
            whole ? ramp_from(0, 1, sets, samples) : ramp_from(start, options->hop, sets, samples),
        .ends = whole ? ramp_from(samples, 1, sets, samples)
                      : ramp_from(start + options->segment, options->hop, sets, samples),
        .grid = (uint32_t)density->grid,
        .points = (uint32_t)options->points,
        .peak_room = (uint32_t)options->peak_room,
        .skip_zeros = options->skip_zeros,
    };
}

static sgm_status launch(const batch *job, sgm_kernel kernel, sgm_launch how)
{
    kernel.precision = job->type;
    how.args = &job->args;
    how.args_size = sizeof job->args;
    return sgm_kernel_launch(job->queue, &kernel, &how);
}

static sgm_status summarise(const batch *job)
{
    const int64_t size = (int64_t)sgm_type_size(job->type);
    const sgm_kernel ranks = {"density_ranks", sgm_density_ranks_kernel, .threads = THREADS,
                              .shared_bytes = RANKS * (257 + 2) * (int64_t)sizeof(uint32_t)};
    const sgm_kernel summary = {"density_summary", sgm_density_summary_kernel, .threads = THREADS,
                                .shared_bytes = 2 * size * THREADS};
    SGM_TRY(launch(job, ranks, (sgm_launch){job->sets, .bindings = {job->x, job->smoothed}}));
    return launch(job, summary,
                  (sgm_launch){job->sets, .bindings = {job->x, job->numbers, job->smoothed,
                                                       job->smoothed, job->summaries}});
}

static sgm_status make_curves(const batch *job)
{
    const int64_t size = (int64_t)sgm_type_size(job->type);
    const int64_t points = job->sets * job->args.grid;
    const int64_t limbs = job->type == SGM_F32 ? 1 : 3;
    const sgm_kernel bins = {"density_bins", sgm_density_bins_kernel, .threads = THREADS,
                             .shared_bytes = (limbs + 2) * (TILE + 1) * (int64_t)sizeof(uint32_t),
                             .defines = {{"TILE", TILE}, {"LIMBS", limbs}}};
    const sgm_kernel smooth = {"density_smooth", sgm_density_smooth_kernel, .threads = THREADS,
                               .shared_bytes = size * THREADS};
    const sgm_kernel curve = {"density_curve", sgm_density_curve_kernel, .threads = CURVE_THREADS,
                              .shared_bytes = 3 * size * CURVE_THREADS};
    SGM_TRY(launch(job, bins,
                   (sgm_launch){points / TILE,
                                .bindings = {job->x, job->numbers, job->summaries, job->masses}}));
    SGM_TRY(launch(job, smooth,
                   (sgm_launch){points / THREADS, .bindings = {job->masses, job->numbers,
                                                               job->summaries, job->smoothed}}));
    return launch(job, curve,
                  (sgm_launch){job->sets, .bindings = {job->smoothed, job->numbers, job->summaries,
                                                       job->curves, job->peaks}});
}

/* The kernels read each value several times, so interleaved channels repay being taken apart. */
static sgm_status bind_input(const sgm_view *given, batch *job)
{
    /* An empty input has no memory to bind, and none is read. */
    job->x = job->numbers;
    if (given->samples == 0)
        return SGM_OK;
    sgm_view x = *given;
    if (!sgm_view_has_layout(given, SGM_PLANAR)) {
        sgm_buffer *scratch = NULL;
        SGM_TRY(sgm_queue_scratch(job->queue, SGM_SLOT_SPECTRA, sgm_view_bytes(given), &scratch));
        x = sgm_buffer_view(scratch, given, SGM_PLANAR);
        SGM_TRY(sgm_repack(job->queue, given, &x));
    }
    job->args.x = sgm_bind_view(&x, &job->x);
    return SGM_OK;
}

static void bind_outputs(const sgm_density *density, const sgm_view *operands, batch *job)
{
    job->args.summaries = sgm_bind_view(&operands[SGM_DENSITY_SUMMARIES], &job->summaries);
    /* Nothing is written to those that are not wanted. */
    job->curves = job->peaks = job->masses;
    if (density->curves)
        job->args.curves = sgm_bind_view(&operands[density->curves], &job->curves);
    if (density->peaks)
        job->args.peaks = sgm_bind_view(&operands[density->peaks], &job->peaks);
}

static sgm_status bind_scratch(sgm_queue *queue, int slot, int64_t bytes, sgm_binding *binding)
{
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, slot, bytes, &scratch));
    *binding = sgm_bind_buffer(scratch);
    return SGM_OK;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_density *density = solver->problem->parameters;
    const sgm_view *summaries = &piece->operands[SGM_DENSITY_SUMMARIES];
    const int64_t sets = summaries->rows * summaries->samples;
    const int64_t grid_bytes = density->grid * (int64_t)sgm_type_size(summaries->type);
    const int64_t room = sgm_min(BATCH_BYTES, solver->device->limits.binding_bytes);
    const int64_t most = sgm_clamp(room / grid_bytes, 1, sets);

    batch job = {queue, summaries->type, .args = args_of(density, piece),
                 .numbers = sgm_bind_buffer(solver->tables[0].buffer)};
    SGM_TRY(bind_scratch(queue, SGM_SLOT_WORK, most * grid_bytes, &job.masses));
    SGM_TRY(bind_scratch(queue, SGM_SLOT_MORE_WORK, most * grid_bytes, &job.smoothed));
    SGM_TRY(bind_input(&piece->operands[0], &job));
    bind_outputs(density, piece->operands, &job);
    for (int64_t first = 0; first < sets; first += most) {
        job.args.first = (uint32_t)first;
        job.sets = sgm_min(most, sets - first);
        SGM_TRY(summarise(&job));
        SGM_TRY(make_curves(&job));
    }
    return SGM_OK;
}

const sgm_candidate *const sgm_density_gpu_candidates[] = {
    &(const sgm_candidate){.name = "direct", .prepare = prepare, .run = run},
    NULL,
};
