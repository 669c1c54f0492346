/* The CPU's candidates for the running median, and the one that sorts each window whole. */
#include "ops/median/cpu.h"

#include "device/tiles.h"

/* Past this, a thread's tiles would take over 30 MB. */
#define MOST_TILED_WIDTH 32767

/* A signal's ends go through a padded copy of this many channels. */
#define PADDED_CHANNELS 64
#define PADDED_VALUES ((int64_t)PADDED_CHANNELS * 2 * SGM_MEDIAN_NETWORK_WIDTH)

/* Cuts in time fall on whole cache lines. */
#define GRAIN 16

enum {
    HEAPS,
    NETWORK,
    TILES,
};

/* Both views are of one channel, or interleaved. */
static void sort_windows(const sgm_median_job *job, const sgm_view *x, const sgm_view *y)
{
    sgm_median_run run = {.count = y->rows, .step = x->sample_stride, .width = job->width};
    int64_t runs = y->samples;
    if (x->sample_stride == x->rows && y->sample_stride == y->rows) {
        run.count *= y->samples;
        run.streaming = job->streaming;
        runs = sgm_min(runs, 1);
    }
    for (int64_t t = 0; t < runs; t++) {
        run.x = sgm_view_at(x, 0, t);
        run.y = sgm_view_at(y, 0, t);
        job->kernels->sort_windows(&run);
    }
}

/* For fewer outputs than the width, or rows that fit the padded copy whole. */
static void sort_padded_windows(const sgm_median_job *job, sgm_range rows, sgm_range outputs)
{
    double room[PADDED_VALUES];
    for (int64_t row = rows.begin; row < rows.end && outputs.end > outputs.begin;
         row += PADDED_CHANNELS) {
        const sgm_range some = {row, sgm_min(row + PADDED_CHANNELS, rows.end)};
        const sgm_view x = sgm_view_part(job->x, some, (sgm_range){0, job->x->samples});
        const sgm_view y = sgm_view_part(job->y, some, outputs);
        sgm_view padded = y;
        padded.samples += job->width - 1;
        padded = sgm_view_packed(&padded, SGM_INTERLEAVED, room);
        sgm_read_with_edges(&x, job->edge, job->first_input + outputs.begin, &padded);
        sort_windows(job, &padded, &y);
    }
}

static void by_network(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    (void)scratch;
    const sgm_median_job *job = context;
    sgm_range middle = {.begin = sgm_clamp(-job->first_input, outputs.begin, outputs.end)};
    middle.end =
        sgm_clamp(job->x->samples - job->first_input - job->width + 1, middle.begin, outputs.end);
    const sgm_range inputs = {job->first_input + middle.begin,
                              job->first_input + middle.end + job->width - 1};
    const bool interleaved = job->x->row_stride == 1 && job->y->row_stride == 1;
    const int64_t together = interleaved ? sgm_range_size(rows) : 1;
    const bool is_short = sgm_range_size(middle) < sgm_range_size(outputs) &&
                          together * (sgm_range_size(outputs) + job->width - 1) <= PADDED_VALUES;
    for (int64_t row = rows.begin; row < rows.end; row += together) {
        const sgm_range some = {row, row + together};
        /* Copying it all is then cheaper than sorting its ends apart. */
        if (is_short) {
            sort_padded_windows(job, some, outputs);
            continue;
        }
        const sgm_view x = sgm_view_part(job->x, some, inputs);
        const sgm_view y = sgm_view_part(job->y, some, middle);
        sort_padded_windows(job, some, (sgm_range){outputs.begin, middle.begin});
        sort_windows(job, &x, &y);
        sort_padded_windows(job, some, (sgm_range){middle.end, outputs.end});
    }
}

static const char *declines(const sgm_solver *solver)
{
    const int64_t width = sgm_median_width(solver);
    if (solver->candidate->variant == NETWORK && width > SGM_MEDIAN_NETWORK_WIDTH)
        return "the window is too wide to sort in registers";
    if (solver->candidate->variant == TILES && width < SGM_MEDIAN_LEAST_TILE - 1)
        return "the window is narrower than its least tile";
    if (solver->candidate->variant == TILES && width > MOST_TILED_WIDTH)
        return "the window is wider than its largest tile";
    return NULL;
}

static double estimate(const sgm_solver *solver)
{
    static const double times[] = {[HEAPS] = 20, [NETWORK] = 1, [TILES] = 2};
    return times[solver->candidate->variant];
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_median *median = solver->problem->parameters;
    const sgm_view *y = &piece->operands[1];
    sgm_median_job job = {
        .kernels = sgm_median_kernels_for(solver->device->index, y->type),
        .x = &piece->operands[0],
        .y = y,
        .width = median->width,
        .first_input = sgm_median_first_input(median, piece),
        .edge = median->reach.edge,
        .isa = solver->device->index,
        .streaming = sgm_view_bytes(y) > SGM_STREAMING_BYTES,
    };
    sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .layout = solver->problem->layouts[0],
        .grain = GRAIN * sgm_median_tile(median->width),
        .cost = 2.0 * (double)sgm_view_sample_bytes(y) + sgm_median_operations(median->width) / 4,
    };
    if (solver->candidate->variant == NETWORK)
        return sgm_for_tiles(queue, &tiling, by_network, &job);
    const bool heaps = solver->candidate->variant == HEAPS;
    tiling.scratch_bytes = (heaps ? sgm_median_heaps_scratch : sgm_median_tiles_scratch)(job.width);
    return sgm_for_tiles(queue, &tiling, heaps ? sgm_median_by_heaps : sgm_median_by_tiles, &job);
}

const sgm_candidate *const sgm_median_cpu_candidates[] = {
    &(const sgm_candidate){"heaps", HEAPS, declines, estimate, NULL, run},
    &(const sgm_candidate){"network", NETWORK, declines, estimate, NULL, run},
    &(const sgm_candidate){"tiles", TILES, declines, estimate, NULL, run},
    NULL,
};
