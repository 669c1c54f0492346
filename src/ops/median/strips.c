/* The running median by tiles on the CPU. Each lane of a vector takes a *strip*, which is a stretch
 * of one channel, so one long channel fills the lanes as well as many short ones do. */
#include "ops/median/cpu.h"

#include "base/memory.h"
#include "simd/copy.h"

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

/* Room for some lanes, as rows. */
static sgm_view padded_lanes(const batch *lanes, int64_t first, int64_t count, int64_t samples)
{
    return (sgm_view){lanes->job->x->type,
                      1,
                      count,
                      samples,
                      .row_stride = lanes->inputs,
                      .sample_stride = 1,
                      .offset = first * lanes->inputs,
                      .data = lanes->padded};
}

/* How many lanes from this one on hold the same stretch of one channel after another. */
static int64_t run_from(const batch *lanes, int64_t lane)
{
    const strip *first = &lanes->strips[lane];
    int64_t count = 1;
    while (lane + count < lanes->count && first[count].row == first->row + count &&
           first[count].outputs.begin == first->outputs.begin)
        count++;
    return count;
}

/* Whether the lanes are neighbours in memory, as interleaved channels are. */
static bool lie_side_by_side(const batch *lanes, const sgm_view *view)
{
    return view->row_stride == 1 && run_from(lanes, 0) == lanes->job->kernels->lanes;
}

static bool needs_no_edge(const batch *lanes, const strip *one)
{
    const int64_t first = lanes->job->first_input + one->outputs.begin;
    return first >= 0 && first + lanes->inputs <= lanes->job->x->samples;
}

/* Planar rows for a run of lanes: where they lie if they can be used there, or else in a copy. */
static sgm_view inputs_of(const batch *lanes, int64_t lane)
{
    const sgm_median_job *job = lanes->job;
    const strip *one = &lanes->strips[lane];
    const int64_t count = run_from(lanes, lane);
    const sgm_range rows = {one->row, one->row + count};
    const int64_t first = job->first_input + one->outputs.begin;
    const sgm_view padded = padded_lanes(lanes, lane, count, lanes->inputs);
    if (!needs_no_edge(lanes, one)) {
        const sgm_view signal = sgm_view_part(job->x, rows, (sgm_range){0, job->x->samples});
        sgm_read_with_edges(&signal, job->edge, first, &padded);
        return padded;
    }
    const sgm_view x = sgm_view_part(job->x, rows, (sgm_range){first, first + lanes->inputs});
    if (x.sample_stride == 1)
        return x;
    sgm_copy_in_vectors(job->isa, &x, &padded, false);
    return padded;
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
    for (int64_t lane = 0; lane < lanes->count;) {
        const sgm_view x = inputs_of(lanes, lane);
        for (int64_t row = 0; row < x.rows; row++)
            from[lane++] = sgm_view_at(&x, row, 0);
    }
    for (int64_t lane = lanes->count; lane < job->kernels->lanes; lane++)
        from[lane] = from[0];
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
    const int64_t padded_step = lanes->inputs * sgm_view_sample_bytes(y);
    for (int64_t lane = 0; lane < job->kernels->lanes; lane++) {
        const strip *one = &strips[lane];
        direct[lane] = lane < lanes->count && y->sample_stride == 1 &&
                       sgm_range_size(one->outputs) == lanes->outputs;
        to[lane] = direct[lane] ? sgm_view_at(y, one->row, one->outputs.begin)
                                : lanes->padded + lane * padded_step;
    }
    job->kernels->scatter(lanes->y, lanes->outputs, to, job->streaming && y->sample_stride == 1);
    for (int64_t lane = 0, count = 1; lane < lanes->count; lane += count) {
        count = run_from(lanes, lane);
        if (direct[lane])
            continue;
        const strip *one = &strips[lane];
        const sgm_view part =
            sgm_view_part(y, (sgm_range){one->row, one->row + count}, one->outputs);
        const sgm_view results = padded_lanes(lanes, lane, count, part.samples);
        sgm_copy_in_vectors(job->isa, &results, &part, false);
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

static void add_strips(batch *lanes, sgm_range rows, sgm_range outputs)
{
    for (int64_t t = outputs.begin; t < outputs.end; t += lanes->outputs) {
        for (int64_t row = rows.begin; row < rows.end; row++) {
            lanes->strips[lanes->count++] =
                (strip){row, {t, sgm_min(t + lanes->outputs, outputs.end)}};
            if (lanes->count == lanes->job->kernels->lanes)
                run_batch(lanes);
        }
    }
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

    /* Interleaved channels go side by side: first as far as they fill whole vectors. */
    const int64_t filled = rows.end - sgm_range_size(rows) % job->kernels->lanes;
    if (job->x->row_stride == 1) {
        add_strips(&lanes, (sgm_range){rows.begin, filled}, outputs);
        add_strips(&lanes, (sgm_range){filled, rows.end}, outputs);
    } else {
        for (int64_t row = rows.begin; row < rows.end; row++)
            add_strips(&lanes, (sgm_range){row, row + 1}, outputs);
    }
    if (lanes.count > 0)
        run_batch(&lanes);
}
