#include "transform/cpu/grid.h"

#include "base/memory.h"

#include <math.h>

/* Cycles for a point, and for the calls that a band takes. */
#define MOVE_COST 2.5
#define TURN_COST 6.0
#define BAND_COST 60.0

/* A longer column leaves the first cache, and each doubling adds about this to a point's cost. */
#define CACHED_LENGTH 256
#define UNCACHED_COST 1.0

/* What a convolution's point loses if the middle leaves the first cache, and if rows lie a multiple
 * of so many bytes apart, which crowds a band into few of the cache's sets and the memory's banks.
 */
#define CACHED_MIDDLE_BYTES (32 * SGM_KIB)
#define UNCACHED_MIDDLE_COST 6.0
#define ALIASED_BYTES 512
#define ALIASED_COST 9.0

/* Shorter transforms are no faster, and from here on both of a grid's sides have a pass. */
#define LEAST_FAST_LENGTH 64

/* Threads share each transform from this length on if there are too few to go round, and always
 * from the second on, where scratch for each thread would be too much. */
#define SHARED_IF_FEW ((int64_t)1 << 17)
#define SHARED_ALWAYS ((int64_t)1 << 22)

/* A longer frame would not wait in the second cache for its turn, so the next band is fetched ahead
 * instead of the next frame. */
#define FETCHED_FRAME_BYTES (128 * SGM_KIB)

static double side_cost(int64_t length, int64_t other, int64_t lanes)
{
    const double uncached = UNCACHED_COST * fmax(log2((double)length / CACHED_LENGTH), 0);
    const double point = sgm_columns_cost(length) + MOVE_COST + uncached;
    return (double)sgm_divide_up(other, lanes) * (BAND_COST + (double)length * point);
}

static double shape_cost(int64_t height, int64_t width, int64_t lanes)
{
    const int64_t turned = sgm_round_up(height, lanes) * sgm_divide_up(width, lanes);
    return side_cost(height, width, lanes) + side_cost(width, height, lanes) +
           TURN_COST * (double)turned;
}

typedef struct shape {
    int64_t height, width;
    double cost;
} shape;

static shape best_shape(int64_t length, int64_t lanes)
{
    shape best = {1, length, INFINITY};
    /* A smooth length has a divisor within this of its square root. */
    const int64_t root = (int64_t)sqrt((double)length);
    for (int64_t height = root; height > 0 && height >= root / 8; height--) {
        const int64_t width = length / height;
        const double cost = height * width == length ? shape_cost(height, width, lanes) : INFINITY;
        if (cost < best.cost)
            best = (shape){height, width, cost};
    }
    return best;
}

double sgm_grid_cost(int64_t length, int isa, sgm_type precision)
{
    return best_shape(length, sgm_column_kernels_for(isa, precision)->lanes).cost;
}

double sgm_grid_convolution_cost(int64_t length, int isa, sgm_type precision)
{
    const int64_t lanes = sgm_column_kernels_for(isa, precision)->lanes;
    const int64_t size = (int64_t)sgm_type_size(precision);
    const shape best = best_shape(length, lanes);
    const double waits = (best.width * size % ALIASED_BYTES == 0 ? ALIASED_COST : 0) +
                         (2 * length * size > CACHED_MIDDLE_BYTES ? UNCACHED_MIDDLE_COST : 0);
    return 2 * best.cost + waits * (double)length / (double)lanes;
}

int64_t sgm_grid_fast_length(int64_t least, int isa, sgm_type precision)
{
    least = sgm_max(least, LEAST_FAST_LENGTH);
    int64_t best = 0;
    double least_cost = INFINITY;
    /* Lengths that are mostly twos fill the lanes, and lie close enough together. */
    static const int64_t odd_parts[] = {1, 3, 5, 7, 9, 15, 21, 25, 27, 35, 45, 49, 63, 75};
    for (int i = 0; i < SGM_COUNT_OF(odd_parts); i++) {
        const int64_t length = odd_parts[i] << sgm_log2_up(sgm_divide_up(least, odd_parts[i]));
        const double cost = sgm_grid_convolution_cost(length, isa, precision);
        if (cost < least_cost) {
            least_cost = cost;
            best = length;
        }
    }
    return best;
}

/* For each band, a point for each of `count` rows that are `step` apart. */
static void fill_twiddles(const sgm_grid *grid, const sgm_roots *roots, int64_t count, int64_t step,
                          void *table)
{
    const int64_t lanes = grid->columns->lanes;
    for (int64_t band = 0; band < grid->bands; band++) {
        for (int64_t i = 0; i < count; i++) {
            for (int64_t lane = 0; lane < lanes; lane++) {
                const int64_t power = i * step * (band * lanes + lane) % roots->n;
                sgm_set_number(table, grid->precision, (band * count + i) * 2 * lanes + lane, lanes,
                               sgm_roots_at(roots, power));
            }
        }
    }
}

static sgm_status make_twiddles(sgm_grid *grid, int64_t length)
{
    const int64_t lanes = grid->columns->lanes;
    grid->fine = sgm_allocate_samples(grid->bands * lanes, (size_t)grid->point_bytes);
    grid->coarse =
        sgm_allocate_samples(grid->bands * grid->middle_bands, (size_t)grid->point_bytes);
    if (!grid->fine || !grid->coarse)
        return SGM_ERROR_MEMORY;
    sgm_roots roots;
    const sgm_status status = sgm_roots_init(&roots, length);
    if (status == SGM_OK) {
        fill_twiddles(grid, &roots, lanes, 1, grid->fine);
        fill_twiddles(grid, &roots, grid->middle_bands, lanes, grid->coarse);
    }
    sgm_roots_release(&roots);
    return status;
}

sgm_status sgm_grid_init(sgm_grid *grid, int64_t length, int isa, sgm_type precision)
{
    const sgm_column_kernels *columns = sgm_column_kernels_for(isa, precision);
    const int64_t lanes = columns->lanes;
    const shape best = best_shape(length, lanes);
    *grid = (sgm_grid){
        .columns = columns,
        .blocks = sgm_block_kernels_for(isa, precision),
        .precision = precision,
        .point_bytes = 2 * lanes * (int64_t)sgm_type_size(precision),
        .bands = sgm_divide_up(best.width, lanes),
        .middle_bands = sgm_divide_up(best.height, lanes),
        .middle_stride = sgm_round_up(best.width, lanes),
    };
    SGM_TRY(sgm_columns_init(&grid->down, best.height, lanes, precision));
    SGM_TRY(sgm_columns_init(&grid->across, best.width, lanes, precision));
    return make_twiddles(grid, length);
}

void sgm_grid_release(sgm_grid *grid)
{
    sgm_columns_release(&grid->down);
    sgm_columns_release(&grid->across);
    free(grid->fine);
    free(grid->coarse);
    free(grid->spectrum);
}

static int64_t middle_offset(const sgm_grid *grid, int64_t band)
{
    return band * grid->middle_stride * grid->point_bytes;
}

static int64_t block_bytes(const sgm_grid *grid)
{
    return sgm_max(grid->bands, grid->middle_bands) * grid->columns->lanes * grid->point_bytes;
}

int64_t sgm_grid_workspace_bytes(const sgm_grid *grid, int threads)
{
    return middle_offset(grid, grid->middle_bands) + threads * block_bytes(grid);
}

sgm_status sgm_grid_for_tiles(const sgm_grid *grid, sgm_queue *queue, sgm_tiling tiling,
                              sgm_tile_function function, void *context, sgm_pool **pool)
{
    const int threads = sgm_pool_threads(queue->device->host->pool);
    const bool few = tiling.rows * sgm_divide_up(tiling.samples, tiling.grain) < threads;
    if (grid->down.length * grid->across.length < (few ? SHARED_IF_FEW : SHARED_ALWAYS)) {
        tiling.scratch_bytes += sgm_grid_workspace_bytes(grid, 1);
        return sgm_for_tiles(queue, &tiling, function, context);
    }
    sgm_buffer *scratch = NULL;
    SGM_TRY(sgm_queue_scratch(queue, SGM_SLOT_WORK,
                              tiling.scratch_bytes + sgm_grid_workspace_bytes(grid, threads),
                              &scratch));
    *pool = queue->device->host->pool;
    function(context, (sgm_range){0, tiling.rows}, (sgm_range){0, tiling.samples}, scratch->handle);
    return SGM_OK;
}

/* One transform or convolution, whose steps are tasks for each band. */
typedef struct job {
    const sgm_grid *grid;
    const sgm_port *source, *sink;
    char *middle, *blocks;
    bool fenced; /* each band is done with streaming when its task ends */
} job;

static void *block_of(const job *work, int worker)
{
    return work->blocks + worker * block_bytes(work->grid);
}

static void enter_band(void *context, int64_t band, int worker)
{
    const job *work = context;
    const sgm_grid *grid = work->grid;
    void *block = block_of(work, worker);
    grid->blocks->read_band(work->source, grid->across.length, grid->down.length, band, block);
    grid->columns->transform(&grid->down, block);
    grid->blocks->turn(grid, band, block, work->middle);
}

static void write_band(const job *work, int64_t band, const void *block, const sgm_columns *columns,
                       int64_t width)
{
    const sgm_block_kernels *blocks = work->grid->blocks;
    blocks->write_band(work->sink, width, columns->length, band, block, columns->places);
    if (work->fenced)
        blocks->finish();
}

static void finish_band(void *context, int64_t band, int worker)
{
    (void)worker;
    const job *work = context;
    const sgm_grid *grid = work->grid;
    void *points = work->middle + middle_offset(grid, band);
    grid->columns->transform(&grid->across, points);
    write_band(work, band, points, &grid->across, grid->down.length);
}

/* The way back is the forward transform of the conjugates, with the grid's sides exchanged. */
static void filter_band(void *context, int64_t band, int worker)
{
    (void)worker;
    const job *work = context;
    const sgm_grid *grid = work->grid;
    const int64_t offset = middle_offset(grid, band);
    grid->columns->convolve(&grid->across, work->middle + offset, (char *)grid->spectrum + offset);
}

static void leave_band(void *context, int64_t band, int worker)
{
    const job *work = context;
    const sgm_grid *grid = work->grid;
    void *block = block_of(work, worker);
    grid->blocks->turn_back(grid, band, work->middle, block);
    grid->columns->transform(&grid->down, block);
    write_band(work, band, block, &grid->down, grid->across.length);
}

static void for_bands(sgm_pool *pool, int64_t bands, sgm_task task, job *work)
{
    if (pool)
        sgm_pool_run(pool, bands, task, work);
    else
        for (int64_t band = 0; band < bands; band++)
            task(work, band, 0);
}

static job job_in(const sgm_grid *grid, sgm_port *source, sgm_port *sink,
                  const sgm_workspace *workspace)
{
    const int64_t middle_bytes = sgm_grid_workspace_bytes(grid, 0);
    if (middle_bytes > FETCHED_FRAME_BYTES)
        source->ahead = sink->ahead = 2 * (int64_t)SGM_ALIGNMENT;
    char *middle = workspace->memory;
    return (job){
        grid, source, sink, middle, middle + middle_bytes, workspace->pool && sink->streaming};
}

void sgm_grid_transform(const sgm_grid *grid, sgm_port *source, sgm_port *sink,
                        const sgm_workspace *workspace)
{
    job work = job_in(grid, source, sink, workspace);
    for_bands(workspace->pool, grid->bands, enter_band, &work);
    for_bands(workspace->pool, grid->middle_bands, finish_band, &work);
}

sgm_status sgm_grid_set_filter(sgm_grid *grid, sgm_port *filter)
{
    grid->spectrum = sgm_allocate_samples(sgm_grid_workspace_bytes(grid, 1), 1);
    if (!grid->spectrum)
        return SGM_ERROR_MEMORY;
    sgm_grid_transform(grid, filter, &(sgm_port){0}, &(sgm_workspace){grid->spectrum, NULL});
    return SGM_OK;
}

void sgm_grid_convolve(const sgm_grid *grid, sgm_port *source, sgm_port *sink,
                       const sgm_workspace *workspace)
{
    job work = job_in(grid, source, sink, workspace);
    sink->conjugate = !sink->conjugate;
    for_bands(workspace->pool, grid->bands, enter_band, &work);
    for_bands(workspace->pool, grid->middle_bands, filter_band, &work);
    for_bands(workspace->pool, grid->bands, leave_band, &work);
}
