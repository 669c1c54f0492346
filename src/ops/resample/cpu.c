/* The CPU's polyphase candidates. A tile of a few channels is copied into the cache, planar and
 * with its edges, so that the kernels meet just one case. */
#include "ops/resample/cpu.h"

#include "base/memory.h"
#include "device/tiles.h"
#include "simd/copy.h"

#include <string.h>

/* A tile has about this many samples or outputs of each channel, whichever are more, or else enough
 * periods to fill the kernel's streams as long as that keeps it within the second figure. */
#define TILE_SAMPLES 2048
#define MOST_TILE_SAMPLES ((int64_t)1 << 19)

/* The samples of all its channels, unless one has more. They stay in the second cache. */
#define TILE_ROOM ((int64_t)1 << 17)

/* Whole cache lines of interleaved channels. */
#define INTERLEAVED_ROWS 32

/* Cycles for a row of a band, and for a tap and an output of the direct sum. */
#define BAND_ROW_COST 0.6
#define TAP_COST 4.0
#define OUTPUT_COST 30.0

enum {
    DIRECT,
    BANDED,
};

typedef struct resampling {
    const sgm_solver *solver;
    const sgm_piece *piece;
    const sgm_polyphase_kernels *kernels;
    sgm_bands bands;
    int64_t tile_rows, tile_outputs;
    int64_t x_pitch, y_pitch; /* from one channel of a tile to the next */
} resampling;

static const sgm_polyphase_kernels *kernels_of(const sgm_solver *solver)
{
    return sgm_polyphase_kernels_for(solver->device->index,
                                     solver->problem->shape.operands[0].type);
}

/* To the direct sum, each output is a block. */
static sgm_bands bands_of(const sgm_solver *solver)
{
    const int64_t height = solver->candidate->variant == BANDED ? kernels_of(solver)->lanes : 1;
    return sgm_bands_of(solver->problem->parameters, height, 1);
}

static int64_t block_of(const sgm_bands *bands, int64_t output)
{
    return output / bands->period * bands->blocks + output % bands->period / bands->height;
}

static int64_t first_output_of(const sgm_bands *bands, int64_t block)
{
    return block / bands->blocks * bands->period + block % bands->blocks * bands->height;
}

static sgm_view columns(const sgm_view *view, sgm_range samples)
{
    return sgm_view_part(view, (sgm_range){0, view->rows}, samples);
}

static void clear(const sgm_view *tile, sgm_range samples)
{
    for (int64_t row = 0; row < tile->rows && samples.end > samples.begin; row++)
        memset(sgm_view_at(tile, row, samples.begin), 0,
               (size_t)sgm_range_size(samples) * sgm_type_size(tile->type));
}

/* Fills the tile with the samples from `first` on. Outside `touched`, zeros will do. */
static void read_tile(const resampling *job, const sgm_view *x, int64_t first, sgm_range touched,
                      const sgm_view *tile)
{
    const sgm_polyphase *filter = job->solver->problem->parameters;
    const sgm_range inside = {sgm_clamp(-first, touched.begin, touched.end),
                              sgm_clamp(x->samples - first, touched.begin, touched.end)};
    const sgm_range outside[2] = {{touched.begin, inside.begin}, {inside.end, touched.end}};
    clear(tile, (sgm_range){0, touched.begin});
    clear(tile, (sgm_range){touched.end, tile->samples});
    for (int side = 0; side < 2; side++) {
        const sgm_view to = columns(tile, outside[side]);
        if (to.samples > 0)
            sgm_read_with_edges(x, filter->reach.edge, first + outside[side].begin, &to);
    }
    const sgm_view from = columns(x, (sgm_range){first + inside.begin, first + inside.end});
    const sgm_view to = columns(tile, inside);
    sgm_copy_in_vectors(job->solver->device->index, &from, &to, false);
}

static sgm_view tile_view(sgm_type type, int64_t rows, int64_t samples, int64_t pitch, void *data)
{
    return (sgm_view){type,        1, rows, samples, .row_stride = pitch, .sample_stride = 1,
                      .data = data};
}

static sgm_polyphase_tile tile_for(const resampling *job, int64_t rows, sgm_range outputs,
                                   void *scratch)
{
    const sgm_bands *bands = &job->bands;
    const sgm_type type = job->piece->operands[0].type;
    sgm_polyphase_tile tile = {
        .filter = job->solver->problem->parameters,
        .bands = bands,
        .weights = job->solver->tables[SGM_BANDS_TABLE].host,
        .starts = job->solver->tables[SGM_STARTS_TABLE].host,
        .outputs = outputs,
        .blocks = {block_of(bands, outputs.begin), block_of(bands, outputs.end - 1) + 1},
    };
    const int64_t last = first_output_of(bands, tile.blocks.end - 1);
    tile.first_output = first_output_of(bands, tile.blocks.begin);
    tile.first_sample = sgm_touched(tile.filter, tile.first_output).begin;
    const int64_t end = sgm_touched(tile.filter, last).begin + bands->length;
    char *results = (char *)scratch + rows * job->x_pitch * (int64_t)sgm_type_size(type);
    tile.x = tile_view(type, rows, end - tile.first_sample, job->x_pitch, scratch);
    tile.y = tile_view(type, rows, outputs.end - tile.first_output, job->y_pitch, results);
    return tile;
}

static void resample_tile(const resampling *job, sgm_range rows, sgm_range outputs, void *scratch)
{
    const sgm_polyphase *filter = job->solver->problem->parameters;
    const sgm_origin origin = sgm_origin_of(filter, job->piece, outputs.begin);
    const sgm_range wanted = {origin.skipped, origin.skipped + sgm_range_size(outputs)};
    const sgm_polyphase_tile tile = tile_for(job, sgm_range_size(rows), wanted, scratch);

    const sgm_view *input = &job->piece->operands[0];
    const sgm_view x = sgm_view_part(input, rows, (sgm_range){0, input->samples});
    const sgm_range touched = {sgm_touched(filter, wanted.begin).begin - tile.first_sample,
                               sgm_touched(filter, wanted.end - 1).end - tile.first_sample};
    read_tile(job, &x, origin.input + tile.first_sample, touched, &tile.x);
    const bool banded = job->solver->candidate->variant == BANDED;
    if (!banded || job->kernels->multiply(&tile))
        job->kernels->sum(&tile, banded);

    const sgm_view from =
        columns(&tile.y, (sgm_range){wanted.begin - tile.first_output, tile.y.samples});
    const sgm_view y = sgm_view_part(&job->piece->operands[1], rows, outputs);
    sgm_copy_in_vectors(job->solver->device->index, &from, &y, false);
}

/* The tiles go in the order of memory. */
static void resample_part(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    const resampling *job = context;
    const bool planar = job->solver->problem->layouts[0] == SGM_PLANAR;
    const int64_t across = sgm_divide_up(sgm_range_size(rows), job->tile_rows);
    const int64_t along = sgm_divide_up(sgm_range_size(outputs), job->tile_outputs);
    for (int64_t i = 0; i < across * along; i++) {
        const int64_t row = rows.begin + (planar ? i / along : i % across) * job->tile_rows;
        const int64_t first = outputs.begin + (planar ? i % along : i / across) * job->tile_outputs;
        resample_tile(job, (sgm_range){row, sgm_min(row + job->tile_rows, rows.end)},
                      (sgm_range){first, sgm_min(first + job->tile_outputs, outputs.end)}, scratch);
    }
}

/* An odd number of cache lines, so that the channels fall into different sets. */
static int64_t pitch_for(int64_t samples)
{
    return sgm_round_up(samples, 32) + 16;
}

static void size_tiles(resampling *job)
{
    const sgm_polyphase *filter = job->solver->problem->parameters;
    const sgm_bands *bands = &job->bands;
    const int64_t longer = sgm_max(bands->period, bands->period_samples);
    const int64_t wanted = sgm_round_up(
        sgm_divide_up(sgm_max(TILE_SAMPLES, 4 * bands->length), longer), SGM_BAND_STREAMS);
    job->tile_outputs = sgm_clamp(MOST_TILE_SAMPLES / longer, 1, wanted) * bands->period;
    /* The first and the last block may reach beyond the outputs. */
    const int64_t apart =
        sgm_scale_up(job->tile_outputs + bands->height, filter->reach.down, filter->reach.up);
    job->x_pitch = pitch_for(apart + bands->length);
    job->y_pitch = pitch_for(job->tile_outputs + 2 * bands->height);
    const bool planar = job->solver->problem->layouts[0] == SGM_PLANAR;
    job->tile_rows = sgm_clamp(TILE_ROOM / sgm_max(job->x_pitch, job->y_pitch), 1,
                               planar ? SGM_BAND_STREAMS : INTERLEAVED_ROWS);
}

static double estimate(const sgm_solver *solver)
{
    const sgm_bands bands = bands_of(solver);
    if (solver->candidate->variant == DIRECT)
        return OUTPUT_COST + TAP_COST * (double)bands.length;
    return BAND_ROW_COST * (double)bands.length / (double)bands.height;
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *y = &piece->operands[1];
    resampling job = {solver, piece, kernels_of(solver), .bands = bands_of(solver)};
    size_tiles(&job);
    const sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .layout = solver->problem->layouts[0],
        .grain = job.tile_outputs,
        .cost = (double)sgm_view_sample_bytes(y) * (2 + 2 * estimate(solver)),
        .scratch_bytes = job.tile_rows * (job.x_pitch + job.y_pitch) * sgm_view_sample_bytes(y),
    };
    return sgm_for_tiles(queue, &tiling, resample_part, &job);
}

static const char *declines_banded(const sgm_solver *solver)
{
    const sgm_bands bands = bands_of(solver);
    return sgm_bands_misfit(&bands);
}

static sgm_status prepare_banded(sgm_solver *solver)
{
    const sgm_bands bands = bands_of(solver);
    return sgm_bands_prepare(solver, &bands, SGM_F64);
}

const sgm_candidate *const sgm_resample_cpu_candidates[] = {
    &(const sgm_candidate){"direct", DIRECT, NULL, estimate, NULL, run},
    &(const sgm_candidate){"banded", BANDED, declines_banded, estimate, prepare_banded, run},
    NULL,
};
