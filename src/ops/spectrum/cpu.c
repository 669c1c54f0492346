/* Sharing the steps around a transform among the CPU's threads. */
#include "ops/spectrum/cpu.h"

#include "base/memory.h"

/* A thread copies whole cache lines of columns for their medians, unless that takes more. */
#define MIDDLES_SCRATCH_BYTES (8 * SGM_MIB)

/* Finding a median takes about as long for each value as moving this many bytes. */
#define MIDDLES_COST 32

static const sgm_spectrum_kernels *kernels_for(const sgm_queue *queue, const sgm_view *view)
{
    return sgm_spectrum_kernels_for(queue->device->index, view->type);
}

/* Tiles of so many `results` a row, which together read all of `from`. */
static sgm_tiling tiling_for(const sgm_view *from, int64_t results)
{
    return (sgm_tiling){
        .rows = from->rows,
        .samples = results,
        .cost = (double)(from->samples * sgm_view_sample_bytes(from)) / (double)results,
    };
}

static sgm_status sum(sgm_queue *queue, const sgm_sum_job *job)
{
    sgm_tiling tiling = tiling_for(&job->from, job->to.samples * job->to.width);
    tiling.grain = SGM_ALIGNMENT;
    return sgm_for_tiles(queue, &tiling, kernels_for(queue, &job->to)->sum, (void *)job);
}

static sgm_status products(sgm_queue *queue, const sgm_products_job *job)
{
    sgm_tiling tiling = tiling_for(&job->x, job->to.samples);
    tiling.cost *= 2;
    return sgm_for_tiles(queue, &tiling, kernels_for(queue, &job->to)->products, (void *)job);
}

static sgm_status coherence(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    sgm_view views[2] = {*from, *to};
    const sgm_tiling tiling = tiling_for(from, to->width);
    return sgm_for_tiles(queue, &tiling, kernels_for(queue, to)->coherence, views);
}

static sgm_status middles(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    const int64_t size = (int64_t)sgm_type_size(from->type);
    const int64_t column = from->samples * size;
    sgm_middles_job job = {*from, *to,
                           sgm_clamp(MIDDLES_SCRATCH_BYTES / column, 1, SGM_ALIGNMENT / size)};
    const sgm_tiling tiling = {
        .rows = from->rows,
        .samples = from->width,
        .grain = job.together,
        .cost = MIDDLES_COST * (double)from->samples,
        .scratch_bytes = job.together * (column + SGM_ALIGNMENT),
    };
    return sgm_for_tiles(queue, &tiling, kernels_for(queue, to)->middles, &job);
}

static sgm_status overlap_add(sgm_queue *queue, const sgm_overlap_job *job)
{
    sgm_tiling tiling = tiling_for(&job->frames, job->to.samples);
    tiling.layout = sgm_view_layout(&job->to);
    tiling.grain = SGM_ALIGNMENT;
    return sgm_for_tiles(queue, &tiling, kernels_for(queue, &job->to)->overlap_add, (void *)job);
}

const sgm_spectrum_steps sgm_spectrum_cpu_steps = {sum, products, coherence, middles, overlap_add};
