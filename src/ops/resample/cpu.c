/* The CPU's polyphase candidates. The kernels meet just one case: a planar tile of whole blocks,
 * which has its edges. What is not like that where it lies goes through a copy. */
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

#define LONG_CHANNEL_TILES 4

/* Many interleaved channels fill the streams by themselves. Their tiles are short and wide, so that
 * memory is read in long runs. */
#define INTERLEAVED_ROWS 64
#define WIDE_TILE_SAMPLES 320

/* Cycles for a row of a band, for a vector of a dot product, for a tap of the direct sum, and for
 * an output of those two. */
#define BAND_ROW_COST 0.6
#define DOT_VECTOR_COST 1.3
#define TAP_COST 4.0
#define OUTPUT_COST 20.0

/* Larger bands come from memory. */
#define CACHED_BANDS_BYTES (8 * SGM_MIB)
#define UNCACHED_PENALTY 2.0

enum {
    DIRECT,
    BANDED,
    DOT,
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

/* To the other candidates, each output is a block. */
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

typedef struct area {
    sgm_range rows, outputs;
} area;

/* Those that lie within the piece. */
static sgm_view samples_for(const resampling *job, area part)
{
    const sgm_polyphase *filter = job->solver->problem->parameters;
    const sgm_view *x = &job->piece->operands[0];
    const sgm_origin origin = sgm_origin_of(filter, job->piece, part.outputs.begin);
    const int64_t last = origin.skipped + sgm_range_size(part.outputs) - 1;
    const sgm_range samples = {
        sgm_clamp(origin.input + sgm_touched(filter, origin.skipped).begin, 0, x->samples),
        sgm_clamp(origin.input + sgm_touched(filter, last).end, 0, x->samples)};
    return sgm_view_part(x, part.rows, samples);
}

/* Gives the tile its samples: where they lie if it can, or else in a copy. */
static void take_samples(const resampling *job, const sgm_view *x, int64_t origin,
                         sgm_polyphase_tile *tile)
{
    const sgm_range samples = {origin + tile->first_sample,
                               origin + tile->first_sample + tile->x.samples};
    if (x->sample_stride == 1 && samples.begin >= 0 && samples.end <= x->samples) {
        tile->x = columns(x, samples);
        return;
    }
    const sgm_range touched = {
        sgm_touched(tile->filter, tile->outputs.begin).begin - tile->first_sample,
        sgm_touched(tile->filter, tile->outputs.end - 1).end - tile->first_sample};
    read_tile(job, x, samples.begin, touched, &tile->x);
}

static bool is_whole_blocks(const sgm_polyphase_tile *tile)
{
    const int64_t end = first_output_of(tile->bands, tile->blocks.end - 1) + tile->bands->height;
    const bool spills = tile->bands->period % tile->bands->height != 0;
    return !spills && tile->first_output == tile->outputs.begin && end == tile->outputs.end;
}

static void resample_tile(const resampling *job, area part, area next, void *scratch)
{
    const sgm_view *input = &job->piece->operands[0];
    const sgm_view x = sgm_view_part(input, part.rows, (sgm_range){0, input->samples});
    const sgm_view y = sgm_view_part(&job->piece->operands[1], part.rows, part.outputs);
    const sgm_origin origin =
        sgm_origin_of(job->solver->problem->parameters, job->piece, part.outputs.begin);
    const sgm_range wanted = {origin.skipped, origin.skipped + y.samples};
    sgm_polyphase_tile tile = tile_for(job, y.rows, wanted, scratch);
    take_samples(job, &x, origin.input, &tile);
    const bool in_place = y.sample_stride == 1 && is_whole_blocks(&tile);
    if (in_place)
        tile.y = y;
    tile.soon[0] = samples_for(job, next);
    tile.soon[1] = sgm_view_part(&job->piece->operands[1], next.rows, next.outputs);

    const int variant = job->solver->candidate->variant;
    if (variant == DIRECT)
        job->kernels->sum(&tile, false);
    else if ((variant == BANDED ? job->kernels->multiply : job->kernels->dot)(&tile))
        job->kernels->sum(&tile, true);
    const sgm_view from =
        columns(&tile.y, (sgm_range){wanted.begin - tile.first_output, tile.y.samples});
    if (!in_place)
        sgm_copy_in_vectors(job->solver->device->index, &from, &y, false);
}

static area tile_at(const resampling *job, area whole, int64_t row, int64_t output)
{
    return (area){{row, sgm_min(row + job->tile_rows, whole.rows.end)},
                  {output, sgm_min(output + job->tile_outputs, whole.outputs.end)}};
}

/* The tiles go in the order of memory. The one after the last has no rows. */
static area next_tile(const resampling *job, area whole, area part)
{
    const bool planar = job->solver->problem->layouts[0] == SGM_PLANAR;
    const bool rows_end = part.rows.end == whole.rows.end;
    const bool outputs_end = part.outputs.end == whole.outputs.end;
    if (rows_end && outputs_end)
        return (area){{0, 0}, part.outputs};
    int64_t row = part.rows.begin;
    int64_t first = part.outputs.begin;
    if (!planar || outputs_end)
        row = rows_end ? whole.rows.begin : part.rows.end;
    if (planar || rows_end)
        first = outputs_end ? whole.outputs.begin : part.outputs.end;
    return tile_at(job, whole, row, first);
}

static void resample_part(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    const resampling *job = context;
    const area whole = {rows, outputs};
    for (area part = tile_at(job, whole, rows.begin, outputs.begin); part.rows.end > 0;) {
        const area next = next_tile(job, whole, part);
        resample_tile(job, part, next, scratch);
        part = next;
    }
}

/* An odd number of cache lines, so that the channels fall into different sets. */
static int64_t pitch_for(int64_t samples)
{
    return sgm_round_up(samples, 32) + 16;
}

static int64_t periods_a_tile(const sgm_problem *problem, const sgm_bands *bands)
{
    const bool is_wide = problem->layouts[0] == SGM_INTERLEAVED &&
                         problem->shape.operands[0].rows >= SGM_BAND_STREAMS;
    const int64_t samples = is_wide ? WIDE_TILE_SAMPLES : TILE_SAMPLES;
    const int64_t longer = sgm_max(bands->period, bands->period_samples);
    const int64_t wanted = sgm_divide_up(sgm_max(samples, 4 * bands->length), longer);
    return sgm_clamp(MOST_TILE_SAMPLES / longer, 1,
                     is_wide ? wanted : sgm_round_up(wanted, SGM_BAND_STREAMS));
}

static void size_tiles(resampling *job)
{
    const sgm_polyphase *filter = job->solver->problem->parameters;
    const sgm_bands *bands = &job->bands;
    job->tile_outputs = periods_a_tile(job->solver->problem, bands) * bands->period;
    /* The first and the last block may reach beyond the outputs. */
    const int64_t apart =
        sgm_scale_up(job->tile_outputs + bands->height, filter->reach.down, filter->reach.up);
    job->x_pitch = pitch_for(apart + bands->length);
    job->y_pitch = pitch_for(job->tile_outputs + 2 * bands->height);
    const bool planar = job->solver->problem->layouts[0] == SGM_PLANAR;
    job->tile_rows = sgm_clamp(TILE_ROOM / sgm_max(job->x_pitch, job->y_pitch), 1,
                               planar ? SGM_BAND_STREAMS : INTERLEAVED_ROWS);
}

/* Cycles for an output, if the kernel is kept busy. */
static double output_cost(const resampling *job)
{
    const sgm_solver *solver = job->solver;
    const sgm_bands bands = job->bands;
    if (solver->candidate->variant == DIRECT)
        return OUTPUT_COST + TAP_COST * (double)bands.length;
    const double vectors = (double)bands.length / (double)kernels_of(solver)->lanes;
    if (solver->candidate->variant == DOT)
        return OUTPUT_COST + DOT_VECTOR_COST * vectors;
    const int64_t bytes = bands.blocks * bands.height * bands.length *
                          sgm_view_sample_bytes(&solver->problem->shape.operands[0]);
    return BAND_ROW_COST * vectors * (bytes > CACHED_BANDS_BYTES ? UNCACHED_PENALTY : 1);
}

/* A band takes as long for a few outputs as for a whole block in each stream. */
static double estimate(const sgm_solver *solver)
{
    resampling job = {solver, .bands = bands_of(solver)};
    if (solver->candidate->variant != BANDED)
        return output_cost(&job);
    size_tiles(&job);
    const sgm_view *y = &solver->problem->shape.operands[1];
    const int64_t outputs = sgm_clamp(y->samples, 1, job.tile_outputs);
    const int64_t rows = sgm_clamp(y->rows, 1, job.tile_rows);
    const int64_t streams = rows * sgm_divide_up(outputs, job.bands.period);
    const int64_t each = sgm_round_up(sgm_min(outputs, job.bands.period), job.bands.height);
    return output_cost(&job) * (double)(sgm_round_up(streams, SGM_BAND_STREAMS) * each) /
           (double)(rows * outputs);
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
        .cost = (double)sgm_view_sample_bytes(y) * (2 + 2 * output_cost(&job)),
        .scratch_bytes = job.tile_rows * (job.x_pitch + job.y_pitch) * sgm_view_sample_bytes(y),
    };
    /* A long channel fills the streams by itself, and then its tile stays in the first cache. */
    if (tiling.layout == SGM_PLANAR && y->samples > LONG_CHANNEL_TILES * job.tile_outputs)
        job.tile_rows = 1;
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
    &(const sgm_candidate){"dot", DOT, declines_banded, estimate, prepare_banded, run},
    NULL,
};
