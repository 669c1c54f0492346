/* A row that is cut into stretches gives each its state by filtering the margin before it. */
#include "ops/iir/sweep.h"

#include "device/tiles.h"

#include <math.h>
#include <string.h>

/* The lanes take longer than this many lines in pairs. */
#define FEW_LINES 4

/* Stretches are whole cache lines, and at least so many margins. */
#define STRETCH_GRAIN 16
#define LEAST_MARGINS 2

/* Line i is of row i % rows, and starts at `first` + (i / rows) * spacing. So interleaved channels
 * that share cache lines also share a thread. */
typedef struct stretches {
    const sgm_sweeper *sweeper;
    const sgm_view *x, *y;
    int64_t count, spacing, first, samples;
    double *states;
} stretches;

static int64_t state_size(const sgm_iir *iir)
{
    return 2 * (int64_t)iir->count;
}

static void filter_group(const stretches *job, int64_t group, sgm_range samples)
{
    const sgm_sweeper *sweeper = job->sweeper;
    const int64_t first = group * sweeper->kernels->lanes;
    sgm_iir_lines lines = {
        .count = (int)sgm_min(sweeper->kernels->lanes, job->x->rows * job->count - first),
        .samples = sgm_range_size(samples),
        .from_step = job->x->sample_stride,
        .to_step = job->y ? job->y->sample_stride : 0,
        .is_large = sweeper->is_large && job->y && job->y->data != job->x->data,
        .states = job->states + first * state_size(sweeper->iir),
    };
    for (int i = 0; i < lines.count; i++) {
        const int64_t row = (first + i) % job->x->rows;
        const int64_t t = job->first + (first + i) / job->x->rows * job->spacing + samples.begin;
        lines.from[i] = sgm_view_at(job->x, row, t);
        lines.to[i] = job->y ? sgm_view_at(job->y, row, t) : NULL;
    }
    if (!sweeper->uses_lanes)
        sweeper->few->one_by_one(sweeper->delta, &lines);
    else if (lines.count > sgm_min(FEW_LINES, sweeper->kernels->lanes / 2))
        sweeper->kernels->in_lanes(sweeper->delta, &lines);
    else
        sweeper->few->in_pairs(sweeper->delta, &lines);
}

static void filter_groups(void *context, sgm_range groups, sgm_range unused, void *scratch)
{
    (void)unused, (void)scratch;
    const stretches *job = context;
    const bool shares_lines =
        sgm_abs(job->x->sample_stride) > 1 && job->x->rows > job->sweeper->kernels->lanes;
    const int64_t run = shares_lines ? SGM_IIR_RUN : job->samples;
    for (int64_t t = 0; t < job->samples; t += run)
        for (int64_t group = groups.begin; group < groups.end; group++)
            filter_group(job, group, (sgm_range){t, sgm_min(t + run, job->samples)});
}

static void filter_all(stretches job)
{
    const sgm_sweeper *sweeper = job.sweeper;
    const int lanes = sweeper->kernels->lanes;
    const sgm_tiling tiling = {
        .rows = sgm_divide_up(job.x->rows * job.count, lanes),
        .samples = 1,
        .cost = sgm_sweep_cost(sweeper->iir) * (double)(lanes * job.samples),
    };
    if (sweeper->most_stretches > 1)
        (void)sgm_for_tiles(sweeper->queue, &tiling, filter_groups, &job);
    else
        filter_groups(&job, (sgm_range){0, tiling.rows}, (sgm_range){0, 1}, NULL);
}

static void set_steady(const sgm_delta *delta, const sgm_view *x, int64_t row, int64_t t,
                       double *state)
{
    const void *at = sgm_view_at(x, row, t);
    const double level = x->type == SGM_F32 ? *(const float *)at : *(const double *)at;
    for (int64_t k = 0; k < delta->states; k++)
        state[k] = level * delta->steady[k];
}

void sgm_sweep_start(const sgm_sweeper *sweeper, const sgm_view *x)
{
    const sgm_iir *iir = sweeper->iir;
    memset(sweeper->states, 0, (size_t)(x->rows * sgm_iir_state_bytes(iir->count)));
    for (int64_t row = 0; iir->starts_steady && row < x->rows; row++)
        set_steady(sweeper->delta, x, row, 0, sweeper->states + row * state_size(iir));
}

static bool is_spoilt(const sgm_iir *iir, const double *state)
{
    bool spoilt = false;
    for (int64_t k = 0; k < state_size(iir); k++)
        spoilt |= !isfinite(state[k]);
    return spoilt;
}

static void spoil_from(const sgm_view *y, int64_t row, int64_t first)
{
    for (int64_t t = first; t < y->samples; t++) {
        if (y->type == SGM_F32)
            *(float *)sgm_view_at(y, row, t) = NAN;
        else
            *(double *)sgm_view_at(y, row, t) = NAN;
    }
}

/* The end of each stretch leads to the start of the next. */
static void warm_up(const stretches *job)
{
    const sgm_iir *iir = job->sweeper->iir;
    const int64_t size = state_size(iir);
    stretches margins = *job;
    margins.y = NULL;
    margins.first = job->spacing - iir->margin;
    margins.samples = iir->margin;
    const int64_t rows = job->x->rows;
    margins.states += rows * size;
    for (int64_t line = 0; line < rows * job->count; line++)
        set_steady(job->sweeper->delta, job->x, line % rows,
                   margins.first + line / rows * job->spacing, margins.states + line * size);
    filter_all(margins);
    memcpy(job->states, job->sweeper->states, (size_t)(rows * size) * sizeof(double));
}

/* A row goes on from its last stretch, or from the first that met a NaN, which is not forgotten. */
static void join(const stretches *job)
{
    const sgm_iir *iir = job->sweeper->iir;
    const int64_t size = state_size(iir);
    for (int64_t row = 0; row < job->x->rows; row++) {
        const double *state = job->states + row * size;
        int64_t done = 1;
        for (; done < job->count && !is_spoilt(iir, state); done++)
            state += job->x->rows * size;
        memcpy(job->sweeper->states + row * size, state, (size_t)size * sizeof(double));
        if (job->y && done < job->count) {
            sgm_view filtered = *job->y;
            filtered.samples = job->count * job->spacing;
            spoil_from(&filtered, row, done * job->spacing);
        }
    }
}

void sgm_sweep(const sgm_sweeper *sweeper, const sgm_view *x, const sgm_view *y)
{
    const int64_t least = sgm_round_up(LEAST_MARGINS * sweeper->iir->margin, STRETCH_GRAIN);
    const int64_t count = sgm_min(sweeper->most_stretches, x->samples / least);
    int64_t done = 0;
    if (count > 1) {
        const int64_t spacing = x->samples / count / STRETCH_GRAIN * STRETCH_GRAIN;
        const stretches job = {sweeper, x, y, count, spacing, 0, spacing, sweeper->stretch_states};
        warm_up(&job);
        filter_all(job);
        join(&job);
        done = count * spacing;
    }
    if (done < x->samples)
        filter_all((stretches){sweeper, x, y, 1, 0, done, x->samples - done, sweeper->states});
}
