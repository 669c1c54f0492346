/* Sharing rows among threads, and cutting them into stretches. */
#include "ops/statistics/cpu.h"

#include "base/memory.h"
#include "simd/copy.h"

/* Interleaved rows are taken apart in blocks that stay in the second cache. Fewer rows than the
 * least would use too little of each line that they fetch. */
#define LEAST_BATCH 16
#define MOST_BATCH 64

/* A block's rows lie this far apart, so that they do not compete for the same sets of the cache. */
#define BLOCK_STRIDE (SGM_STRETCH + 16)

#define PARTS_A_THREAD 4

sgm_batches sgm_batches_of(const sgm_solver *solver, const sgm_piece *piece)
{
    const sgm_view *x = &piece->operands[0];
    sgm_batches batches = {
        .kernels = sgm_statistics_kernels_for(solver->device->index, x->type),
        .isa = solver->device->index,
        .x = *x,
        .rows = 1,
    };
    if (!sgm_view_has_layout(x, SGM_PLANAR)) {
        const int64_t share = sgm_divide_up(x->rows, sgm_pool_threads(solver->device->pool));
        batches.rows = sgm_min(sgm_round_up(share, LEAST_BATCH), sgm_min(x->rows, MOST_BATCH));
        batches.scratch_bytes = batches.rows * BLOCK_STRIDE * sgm_view_sample_bytes(x);
    }
    batches.count = sgm_divide_up(x->rows, batches.rows);
    return batches;
}

sgm_tiling sgm_batch_tiling(const sgm_batches *batches, int64_t parts, double cost_a_byte)
{
    return (sgm_tiling){
        .rows = batches->count,
        .samples = parts,
        .cost =
            cost_a_byte * (double)sgm_view_bytes(&batches->x) / (double)(batches->count * parts),
        .scratch_bytes = batches->scratch_bytes,
    };
}

int64_t sgm_parts_for_threads(const sgm_batches *batches, const sgm_queue *queue, int64_t least)
{
    const int64_t threads = sgm_pool_threads(queue->device->pool);
    const int64_t wanted = threads > 1 ? threads * PARTS_A_THREAD / batches->count : 1;
    return sgm_max(sgm_min(wanted, batches->x.samples / least), 1);
}

sgm_range sgm_part_samples(const sgm_batches *batches, int64_t parts, sgm_range some)
{
    const int64_t samples = batches->x.samples;
    const int64_t size = sgm_round_up(sgm_divide_up(samples, parts), SGM_STRETCH);
    return (sgm_range){sgm_min(some.begin * size, samples), sgm_min(some.end * size, samples)};
}

void sgm_visit_stretches(const sgm_batches *batches, sgm_range rows, sgm_range samples,
                         void *scratch, sgm_stretch_visitor visit, void *context)
{
    for (int64_t first = samples.begin; first < samples.end; first += SGM_STRETCH) {
        const sgm_range stretch = {first, sgm_min(first + SGM_STRETCH, samples.end)};
        sgm_view block = sgm_view_part(&batches->x, rows, stretch);
        if (batches->scratch_bytes > 0) {
            const sgm_view given = block;
            block = sgm_view_packed(&given, SGM_PLANAR, scratch);
            block.row_stride = BLOCK_STRIDE;
            sgm_copy_in_vectors(batches->isa, &given, &block, false);
        }
        for (int64_t row = 0; row < block.rows; row++)
            visit(context, rows.begin + row, sgm_view_at(&block, row, 0), block.samples);
    }
}
