#include "device/tiles.h"

#include "base/memory.h"
#include "simd/copy.h"

/* A tile is worth about 50 microseconds at least, which is what waking a thread costs. */
#define LEAST_TILE_COST (512.0 * 1024)

/* Several tiles a thread even out the threads' speeds. */
#define TILES_A_THREAD 8

typedef struct tile_loop {
    const sgm_tiling *tiling;
    int64_t tile_rows, tile_samples, tiles_a_row;
    sgm_tile_function function;
    void *context;
    char *scratch;
    int64_t scratch_stride;
} tile_loop;

static void run_tile(void *context, int64_t index, int worker)
{
    const tile_loop *loop = context;
    const int64_t row = index / loop->tiles_a_row * loop->tile_rows;
    const int64_t sample = index % loop->tiles_a_row * loop->tile_samples;
    loop->function(loop->context,
                   (sgm_range){row, sgm_min(row + loop->tile_rows, loop->tiling->rows)},
                   (sgm_range){sample, sgm_min(sample + loop->tile_samples, loop->tiling->samples)},
                   loop->scratch ? loop->scratch + worker * loop->scratch_stride : NULL);
}

static void cut(tile_loop *loop, int threads)
{
    const sgm_tiling *tiling = loop->tiling;
    const double worthwhile =
        (double)tiling->rows * (double)tiling->samples * tiling->cost / LEAST_TILE_COST;
    const int64_t most = threads > 1 ? (int64_t)threads * TILES_A_THREAD : 1;
    const int64_t tiles = worthwhile < (double)most ? sgm_max((int64_t)worthwhile, 1) : most;
    const int64_t grain = sgm_max(tiling->grain, 1);

    int64_t sample_cuts = sgm_divide_up(tiles, tiling->rows);
    if (tiling->layout == SGM_INTERLEAVED)
        sample_cuts = tiles;
    loop->tile_samples = sgm_round_up(sgm_divide_up(tiling->samples, sample_cuts), grain);
    loop->tiles_a_row = sgm_divide_up(tiling->samples, loop->tile_samples);
    /* Cutting between interleaved rows is slow, so it only serves to occupy every thread. */
    const int64_t wanted = tiling->layout == SGM_INTERLEAVED ? sgm_min(tiles, threads) : tiles;
    loop->tile_rows = sgm_divide_up(tiling->rows, sgm_divide_up(wanted, loop->tiles_a_row));
}

sgm_status sgm_for_tiles(sgm_queue *queue, const sgm_tiling *tiling, sgm_tile_function function,
                         void *context)
{
    if (tiling->rows == 0 || tiling->samples == 0)
        return SGM_OK;
    sgm_pool *pool = queue->device->host->pool;
    tile_loop loop = {.tiling = tiling, .function = function, .context = context};
    if (tiling->scratch_bytes > 0) {
        loop.scratch_stride = sgm_round_up(tiling->scratch_bytes, SGM_ALIGNMENT);
        sgm_buffer *scratch = NULL;
        SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK,
                                  loop.scratch_stride * sgm_pool_threads(pool), &scratch));
        loop.scratch = scratch->handle;
    }
    /* The divisions of cutting would be much of a tiny call's time. */
    if (tiling->rows == 1 && tiling->samples == 1) {
        function(context, (sgm_range){0, 1}, (sgm_range){0, 1}, loop.scratch);
        return SGM_OK;
    }
    cut(&loop, sgm_pool_threads(pool));
    sgm_pool_run(pool, sgm_divide_up(tiling->rows, loop.tile_rows) * loop.tiles_a_row, run_tile,
                 &loop);
    return SGM_OK;
}

typedef struct copy_job {
    sgm_view from, to;
    int isa;
} copy_job;

static void copy_tile(void *context, sgm_range rows, sgm_range samples, void *scratch)
{
    (void)scratch;
    const copy_job *job = context;
    const sgm_view from = sgm_view_part(&job->from, rows, samples);
    const sgm_view to = sgm_view_part(&job->to, rows, samples);
    sgm_copy_in_vectors(job->isa, &from, &to, false);
}

void sgm_copy_on_host(sgm_queue *queue, const sgm_view *from, const sgm_view *to)
{
    copy_job job = {*from, *to, queue->device->host->index};
    const sgm_tiling tiling = {
        .rows = to->rows,
        .samples = to->samples,
        .layout = sgm_view_layout(to),
        .grain = SGM_ALIGNMENT,
        .cost = 2.0 * (double)sgm_view_sample_bytes(to),
    };
    (void)sgm_for_tiles(queue, &tiling, copy_tile, &job);
}
