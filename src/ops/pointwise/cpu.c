/* The pointwise functions of the CPU: a piece as runs of adjacent elements. */
#include "ops/pointwise/cpu.h"

#include "device/tiles.h"

#include <math.h>

/* A shorter run has too few whole cache lines to write past the caches. */
#define LEAST_STREAMED 256

typedef struct work {
    const sgm_solver *solver;
    const sgm_pointwise *parameters;
    const sgm_pointwise_kernels *kernels;
    const sgm_view *x, *y;
    int64_t first;    /* the input sample of the first output */
    int64_t position; /* of the first input */
    bool streaming;
} work;

static double radians(sgm_turn angle)
{
    return (double)(int64_t)(angle >> 64) * (M_PI / 0x1p63);
}

static sgm_status prepare(sgm_solver *solver)
{
    const sgm_pointwise *own = solver->problem->parameters;
    if (own->function != SGM_POINTWISE_MIX)
        return SGM_OK;
    double table[2 * SGM_OSCILLATOR_BLOCK];
    for (int n = 0; n < SGM_OSCILLATOR_BLOCK; n++) {
        table[n] = cos(radians(own->step * n));
        table[SGM_OSCILLATOR_BLOCK + n] = sin(radians(own->step * n));
    }
    return sgm_solver_set_table(solver, 0, sgm_real_type(solver->problem->shape.operands[0].type),
                                table, SGM_COUNT_OF(table), 0);
}

/* The run from this output on, all of whose neighbours lie as the first one's do. */
static void apply_run(const work *job, int64_t row, int64_t sample, int64_t count)
{
    const int64_t t = job->first + sample;
    const sgm_reach *reach = &job->parameters->reach;
    sgm_pointwise_run run = {
        .parameters = job->parameters,
        .x = sgm_view_at(job->x, row, t),
        .y = sgm_view_at(job->y, row, sample),
        .count = count,
        .complex_input = sgm_type_is_complex(job->x->type),
        .streaming = job->streaming && count >= LEAST_STREAMED,
        .before = t > 0 ? -reach->before * job->x->sample_stride : 0,
        .after = t < job->x->samples - 1 ? reach->after * job->x->sample_stride : 0,
        .at_start = t == 0,
        .at_end = t == job->x->samples - 1,
        .oscillator = job->solver->tables[0].host,
    };
    if (run.oscillator) {
        const double angle = radians(job->parameters->step * (uint64_t)(job->position + t));
        run.start[0] = cos(angle);
        run.start[1] = sin(angle);
    }
    job->kernels->apply(&run);
}

/* Where the outputs that are alike from `sample` on end. */
static int64_t stretch_end(const work *job, int64_t sample, int64_t end)
{
    if (job->parameters->function == SGM_POINTWISE_MIX)
        return sgm_min(sample + SGM_OSCILLATOR_BLOCK, end);
    if (!sgm_has_neighbours(job->parameters->function))
        return end;
    const int64_t last = job->x->samples - 1 - job->first;
    return job->first + sample == 0 || sample == last ? sample + 1 : sgm_min(last, end);
}

static void apply_stretch(const work *job, sgm_range rows, sgm_range samples)
{
    const int64_t channels = sgm_range_size(rows);
    if (job->solver->problem->layouts[0] == SGM_PLANAR) {
        for (int64_t row = rows.begin; row < rows.end; row++)
            apply_run(job, row, samples.begin, sgm_range_size(samples));
    } else if (job->x->sample_stride == channels && job->y->sample_stride == channels) {
        apply_run(job, rows.begin, samples.begin, channels * sgm_range_size(samples));
    } else {
        for (int64_t sample = samples.begin; sample < samples.end; sample++)
            apply_run(job, rows.begin, sample, channels);
    }
}

static void apply_tile(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)scratch;
    const work *job = context;
    for (sgm_range stretch = {samples.begin, 0}; stretch.begin < samples.end;
         stretch.begin = stretch.end) {
        stretch.end = stretch_end(job, stretch.begin, samples.end);
        apply_stretch(job, rows, stretch);
    }
    if (job->streaming)
        job->kernels->finish();
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_pointwise *own = solver->problem->parameters;
    const sgm_view *x = &piece->operands[0];
    const sgm_view *y = &piece->operands[1];
    work job = {
        .solver = solver,
        .parameters = own,
        .kernels = sgm_pointwise_kernels_for(solver->device->index, y->type),
        .x = x,
        .y = y,
        .first = sgm_pointwise_first(own, piece),
        .position = piece->input_position,
        /* In place, the lines are in the cache already. */
        .streaming =
            sgm_view_bytes(y) > SGM_STREAMING_BYTES && sgm_view_at(y, 0, 0) != sgm_view_at(x, 0, 0),
    };
    const sgm_tiling tiling = {
        .rows = y->rows,
        .samples = y->samples,
        .layout = solver->problem->layouts[0],
        .grain = 64,
        .cost = (double)(sgm_view_sample_bytes(x) + sgm_view_sample_bytes(y)) +
                sgm_pointwise_operations(own->function) / 4,
    };
    return sgm_for_tiles(queue, &tiling, apply_tile, &job);
}

const sgm_candidate *const sgm_pointwise_cpu_candidates[] = {
    &(const sgm_candidate){.name = "vector", .prepare = prepare, .run = run},
    NULL,
};
