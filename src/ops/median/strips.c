/* The running median by tiles on the CPU. Each lane of a vector takes a *strip*, which is a stretch
 * of one channel, so one long channel fills the lanes as well as many short ones do. */
#include "ops/median/cpu.h"

#include "base/memory.h"

/* Strips are at least this long, and two tiles, as each reads a window more than its outputs. */
#define LEAST_STRIP 128

typedef struct strip {
    int64_t row;
    sgm_range outputs;
} strip;

typedef struct batch {
    const sgm_median_job *job;
    strip strips[SGM_MEDIAN_MOST_LANES];
    int64_t count;
    int64_t outputs, inputs; /* of each lane, in whole tiles */
    void *x, *y, *work;
    char *padded; /* has `inputs` values for each lane that cannot be used where it lies */
} batch;

static int64_t tile_of(int64_t width)
{
    return sgm_max(sgm_median_tile(width), SGM_MEDIAN_LEAST_TILE);
}

static int64_t longest_strip(int64_t width)
{
    return sgm_max(2 * tile_of(width), LEAST_STRIP);
}

int64_t sgm_median_tiles_scratch(int64_t width)
{
    return (3 * longest_strip(width) + 2 * width + sgm_median_work(tile_of(width))) * SGM_ALIGNMENT;
}

/* Whether the lanes are neighbours in memory, as interleaved channels are. */
static bool lie_side_by_side(const batch *lanes, const sgm_view *view)
{
    const strip *first = &lanes->strips[0];
    bool adjacent = view->row_stride == 1 && lanes->count == lanes->job->kernels->lanes;
    for (int64_t i = 1; adjacent && i < lanes->count; i++)
        adjacent = lanes->strips[i].row == first->row + i &&
                   lanes->strips[i].outputs.begin == first->outputs.begin;
    return adjacent;
}

static sgm_view padded_lane(const batch *lanes, int64_t lane, int64_t samples)
{
    const sgm_view shape = {.type = lanes->job->x->type, .width = 1, .rows = 1, .samples = samples};
    return sgm_view_packed(&shape, SGM_PLANAR,
                           lanes->padded + lane * lanes->inputs * sgm_view_sample_bytes(&shape));
}

static bool needs_no_edge(const batch *lanes, const strip *one)
{
    const int64_t first = lanes->job->first_input + one->outputs.begin;
    return first >= 0 && first + lanes->inputs <= lanes->job->x->samples;
}

static const void *lane_input(const batch *lanes, int64_t lane)
{
    const sgm_median_job *job = lanes->job;
    const strip *one = &lanes->strips[lane];
    const int64_t first = job->first_input + one->outputs.begin;
    if (job->x->sample_stride == 1 && needs_no_edge(lanes, one))
        return sgm_view_at(job->x, one->row, first);
    const sgm_view x =
        sgm_view_part(job->x, (sgm_range){one->row, one->row + 1}, (sgm_range){0, job->x->samples});
    const sgm_view padded = padded_lane(lanes, lane, lanes->inputs);
    sgm_read_with_edges(&x, job->edge, first, &padded);
    return padded.data;
}

static void load_lanes(const batch *lanes)
{
    const sgm_median_job *job = lanes->job;
    const strip *first = &lanes->strips[0];
    if (lie_side_by_side(lanes, job->x) && needs_no_edge(lanes, first)) {
        job->kernels->copy(sgm_view_at(job->x, first->row, job->first_input + first->outputs.begin),
                           job->x->sample_stride, lanes->inputs, lanes->x, lanes->count);
        return;
    }
    const void *from[SGM_MEDIAN_MOST_LANES] = {0};
    for (int64_t lane = 0; lane < job->kernels->lanes; lane++)
        from[lane] = lane < lanes->count ? lane_input(lanes, lane) : from[0];
    /* In a long row, that is where the next batch begins. */
    const int64_t ahead = lanes->count * lanes->outputs * sgm_view_sample_bytes(job->x);
    job->kernels->gather(from, lanes->inputs, ahead, lanes->x);
}

static void store_lanes(const batch *lanes)
{
    const sgm_median_job *job = lanes->job;
    const sgm_view *y = job->y;
    const strip *strips = lanes->strips;
    if (lie_side_by_side(lanes, y)) {
        job->kernels->copy(lanes->y, lanes->count, sgm_range_size(strips->outputs),
                           sgm_view_at(y, strips->row, strips->outputs.begin), y->sample_stride);
        return;
    }
    void *to[SGM_MEDIAN_MOST_LANES] = {0};
    bool direct[SGM_MEDIAN_MOST_LANES] = {0};
    for (int64_t lane = 0; lane < job->kernels->lanes; lane++) {
        const strip *one = &strips[lane];
        direct[lane] = lane < lanes->count && y->sample_stride == 1 &&
                       sgm_range_size(one->outputs) == lanes->outputs;
        to[lane] = direct[lane] ? sgm_view_at(y, one->row, one->outputs.begin)
                                : padded_lane(lanes, lane, 0).data;
    }
    job->kernels->scatter(lanes->y, lanes->outputs, to, job->streaming);
    for (int64_t lane = 0; lane < lanes->count; lane++) {
        if (direct[lane])
            continue;
        const strip *one = &strips[lane];
        const sgm_view part = sgm_view_part(y, (sgm_range){one->row, one->row + 1}, one->outputs);
        const sgm_view results = padded_lane(lanes, lane, part.samples);
        sgm_view_copy(&results, &part);
    }
}

static void run_batch(batch *lanes)
{
    load_lanes(lanes);
    lanes->job->kernels->filter_tiles(lanes->x, lanes->job->width, lanes->outputs, lanes->y,
                                      lanes->work);
    store_lanes(lanes);
    lanes->count = 0;
}

static void add_strip(batch *lanes, int64_t row, int64_t first, int64_t end)
{
    lanes->strips[lanes->count++] = (strip){row, {first, sgm_min(first + lanes->outputs, end)}};
    if (lanes->count == lanes->job->kernels->lanes)
        run_batch(lanes);
}

/* Strips are shortened to fill the lanes, and to share a row evenly. */
static int64_t strip_length(const sgm_median_job *job, int64_t rows, int64_t outputs)
{
    const int64_t strips = sgm_max(sgm_divide_up(outputs, longest_strip(job->width)),
                                   sgm_divide_up(job->kernels->lanes, rows));
    return sgm_round_up(sgm_divide_up(outputs, strips), tile_of(job->width));
}

void sgm_median_by_tiles(void *context, sgm_range rows, sgm_range outputs, void *scratch)
{
    const sgm_median_job *job = context;
    batch lanes = {.job = job, .x = scratch};
    lanes.outputs = strip_length(job, sgm_range_size(rows), sgm_range_size(outputs));
    lanes.inputs = lanes.outputs + job->width - 1;
    lanes.y = (char *)scratch + lanes.inputs * SGM_ALIGNMENT;
    lanes.padded = (char *)lanes.y + lanes.outputs * SGM_ALIGNMENT;
    lanes.work = lanes.padded + lanes.inputs * SGM_ALIGNMENT;

    /* Interleaved channels go side by side as far as they fill whole vectors. */
    const int64_t spare = sgm_range_size(rows) % job->kernels->lanes;
    const int64_t filled = job->x->row_stride == 1 ? rows.end - spare : rows.begin;
    for (int64_t t = outputs.begin; t < outputs.end; t += lanes.outputs)
        for (int64_t row = rows.begin; row < filled; row++)
            add_strip(&lanes, row, t, outputs.end);
    for (int64_t row = filled; row < rows.end; row++)
        for (int64_t t = outputs.begin; t < outputs.end; t += lanes.outputs)
            add_strip(&lanes, row, t, outputs.end);
    if (lanes.count > 0)
        run_batch(&lanes);
}
