/* The covariance of the CPU. Threads take tiles of the upper triangle, and parts of the time if
 * there are too few tiles. Each part has its own sums in float64. */
#include "ops/covariance/cpu.h"

#include "base/error.h"
#include "device/tiles.h"

#include <math.h>
#include <string.h>

/* A shorter part would take less time than clearing and merging its sums. */
#define LEAST_PART 1024

typedef struct stretch {
    int isa;
    sgm_view x, y, means;
    double before, divisor;
    int64_t tiles, side; /* along an edge of the matrix, and the channels of one */
    int64_t parts;
    double *sums; /* of each part, as sgm_scatter_tile has them */
    /* For each channel: its centre, its mean less that, and its mean less the earlier samples'. */
    double *centres, *residues, *steps;
} stretch;

static double value_at(const sgm_view *view, int64_t row, int64_t column)
{
    const int64_t at = view->offset + row * view->row_stride + column * view->sample_stride;
    return view->type == SGM_F32 ? ((const float *)view->data)[at]
                                 : ((const double *)view->data)[at];
}

static void set_value(const sgm_view *view, int64_t row, int64_t column, double value)
{
    const int64_t at = view->offset + row * view->row_stride + column * view->sample_stride;
    if (view->type == SGM_F32)
        ((float *)view->data)[at] = (float)value;
    else
        ((double *)view->data)[at] = value;
}

static double *sums_of(const stretch *job, int64_t part)
{
    return job->sums + part * (job->x.rows + 1) * job->x.rows;
}

/* With the square root of the length as spots, no outlier moves a centre by over a deviation. */
static void find_centres(const stretch *job)
{
    const sgm_view *x = &job->x;
    const int64_t spots = (int64_t)sqrt((double)x->samples);
    const int64_t share = x->samples / spots;
    memset(job->centres, 0, (size_t)x->rows * sizeof *job->centres);
    for (int64_t spot = 0; spot < spots; spot++) {
        const int64_t t = spot * share + ((uint32_t)spot * SGM_SPOT_SCATTER >> 8) % share;
        for (int64_t c = 0; c < x->rows; c++)
            job->centres[c] += value_at(x, c, t) - value_at(x, c, 0);
    }
    for (int64_t c = 0; c < x->rows; c++) {
        const double centre = value_at(x, c, 0) + job->centres[c] / (double)spots;
        job->centres[c] = x->type == SGM_F32 ? (float)centre : centre;
    }
}

static sgm_range channels_of(const stretch *job, int64_t tile)
{
    return (sgm_range){tile * job->side, sgm_min((tile + 1) * job->side, job->x.rows)};
}

static void sum_tile(const stretch *job, int64_t pair, int64_t part, void *scratch)
{
    int64_t across = 0;
    for (; pair > across; across++)
        pair -= across + 1;
    const int64_t channels = job->x.rows;
    const sgm_range samples = {sgm_scale_down(job->x.samples, part, job->parts),
                               sgm_scale_down(job->x.samples, part + 1, job->parts)};
    const sgm_scatter_tile tile = {
        .isa = job->isa,
        .x = sgm_view_part(&job->x, (sgm_range){0, channels}, samples),
        .centres = job->centres,
        .rows = channels_of(job, pair),
        .columns = channels_of(job, across),
        .sums = sums_of(job, part),
    };
    const size_t row_bytes = (size_t)sgm_range_size(tile.columns) * sizeof *tile.sums;
    for (int64_t row = tile.rows.begin; row < tile.rows.end; row++)
        memset(tile.sums + row * channels + tile.columns.begin, 0, row_bytes);
    if (pair == across)
        memset(tile.sums + channels * channels + tile.columns.begin, 0, row_bytes);
    sgm_scatter_kernels_for(job->isa, job->x.type)->add(&tile, scratch);
}

static void sum_tiles(void *job, sgm_range pairs, sgm_range parts, void *scratch)
{
    for (int64_t pair = pairs.begin; pair < pairs.end; pair++)
        for (int64_t part = parts.begin; part < parts.end; part++)
            sum_tile(job, pair, part, scratch);
}

/* Adds all parts' sums in one row, from a column on, to those of the first part. */
static const double *total_row(const stretch *job, int64_t row, int64_t first)
{
    const int64_t channels = job->x.rows;
    double *totals = job->sums + row * channels;
    for (int64_t part = 1; part < job->parts; part++) {
        const double *more = sums_of(job, part) + row * channels;
        for (int64_t column = first; column < channels; column++)
            totals[column] += more[column];
    }
    return totals;
}

static void merge_means(const stretch *job)
{
    const double count = (double)job->x.samples;
    const double *totals = total_row(job, job->x.rows, 0);
    for (int64_t c = 0; c < job->x.rows; c++) {
        job->residues[c] = totals[c] / count;
        if (job->before == 0) {
            job->steps[c] = 0;
            set_value(&job->means, c, 0, job->centres[c]);
            set_value(&job->means, c, 1, job->residues[c]);
            continue;
        }
        const double residue = value_at(&job->means, c, 1);
        job->steps[c] =
            (job->centres[c] - value_at(&job->means, c, 0)) + (job->residues[c] - residue);
        set_value(&job->means, c, 1, residue + job->steps[c] * count / (job->before + count));
    }
}

static void merge_rows(void *context, sgm_range rows, sgm_range unused, void *scratch)
{
    (void)unused;
    (void)scratch;
    const stretch job = *(const stretch *)context;
    const double count = (double)job.x.samples;
    const double weight = job.before * count / (job.before + count);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const double *totals = total_row(&job, i, i);
        for (int64_t j = i; j < job.x.rows; j++) {
            const double scatter = totals[j] - count * job.residues[i] * job.residues[j] +
                                   weight * job.steps[i] * job.steps[j];
            const double value =
                scatter / job.divisor + (job.before > 0 ? value_at(&job.y, i, j) : 0);
            set_value(&job.y, i, j, value);
            set_value(&job.y, j, i, value);
        }
    }
}

static sgm_status take_room(sgm_queue *queue, stretch *job)
{
    const int64_t channels = job->x.rows;
    const int64_t values = (job->parts * (channels + 1) + 3) * channels;
    sgm_buffer *scratch = NULL;
    SGM_TRY(
        sgm_queue_scratch(queue, SGM_SLOT_MORE_WORK, values * (int64_t)sizeof(double), &scratch));
    job->centres = scratch->handle;
    job->residues = job->centres + channels;
    job->steps = job->residues + channels;
    job->sums = job->steps + channels;
    return SGM_OK;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const int64_t channels = piece->operands[0].rows;
    stretch job = {
        .isa = solver->device->index,
        .x = piece->operands[0],
        .y = piece->operands[1],
        .before = (double)piece->sizes[SGM_SAMPLES_BEFORE],
        .divisor = (double)piece->sizes[SGM_DIVISOR],
        .tiles = sgm_divide_up(channels, SGM_BLOCK_CHANNELS),
    };
    job.side = sgm_divide_up(channels, job.tiles);
    const int64_t pairs = job.tiles * (job.tiles + 1) / 2;
    job.parts = sgm_min(sgm_divide_up(sgm_pool_threads(solver->device->pool), job.tiles),
                        sgm_max(job.x.samples / LEAST_PART, 1));
    SGM_TRY(take_room(queue, &job));
    SGM_TRY(sgm_running_means(solver, queue, piece, &job.means));
    find_centres(&job);

    const sgm_tiling products = {
        .rows = pairs,
        .samples = job.parts,
        .cost =
            (double)(job.side * (job.side + 64)) / 8 * (double)job.x.samples / (double)job.parts,
        .scratch_bytes = sgm_min(job.tiles, 2) * job.side * SGM_BLOCK_PITCH_BYTES,
    };
    SGM_TRY(sgm_for_tiles(queue, &products, sum_tiles, &job));
    merge_means(&job);
    const sgm_tiling rows = {
        .rows = channels, .samples = 1, .cost = 8.0 * (double)(channels * (job.parts + 2))};
    return sgm_for_tiles(queue, &rows, merge_rows, &job);
}

const sgm_candidate *const sgm_covariance_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .run = run},
    NULL,
};
