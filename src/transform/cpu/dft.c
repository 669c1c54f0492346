#include "transform/cpu/dft.h"

#include "base/memory.h"

/* Cycles to turn a point into a block and out again, and for the calls that a block takes. */
#define TURNS_COST 10.0
#define BLOCK_COST 100.0

static int64_t convolved_length(int64_t length, int isa, sgm_type precision)
{
    return sgm_grid_fast_length(2 * length - 2, isa, precision);
}

double sgm_dft_cost(sgm_dft_kind kind, int64_t length, int64_t frames, int isa, sgm_type precision)
{
    if (kind == SGM_DFT_LANES) {
        const int64_t blocks = sgm_divide_up(frames, sgm_column_kernels_for(isa, precision)->lanes);
        const double block = BLOCK_COST + (double)length * (sgm_columns_cost(length) + TURNS_COST);
        return block * (double)blocks / (double)frames;
    }
    if (sgm_is_smooth(length))
        return sgm_grid_cost(length, isa, precision);
    return sgm_grid_convolution_cost(convolved_length(length, isa, precision), isa, precision);
}

/* The filter is the chirp's conjugate to both sides of 0. Its two ends are equal, so they may share
 * a place. */
static void fill_chirp(sgm_dft *dft, const sgm_roots *roots, int64_t padded, void *filter)
{
    const sgm_type precision = dft->grid.precision;
    const double scale = 1 / (double)padded;
    for (int64_t k = 0; k < dft->length; k++) {
        const sgm_number chirp = sgm_chirp_at(roots, k);
        const sgm_number tap = {chirp.re * scale, -chirp.im * scale};
        sgm_set_number(dft->chirp, precision, k, dft->length, chirp);
        sgm_set_number(filter, precision, 2 * k, 1, tap);
        sgm_set_number(filter, precision, k > 0 ? 2 * (padded - k) : 0, 1, tap);
    }
}

static sgm_status init_bluestein(sgm_dft *dft, int isa, sgm_type precision)
{
    const int64_t padded = convolved_length(dft->length, isa, precision);
    SGM_TRY(sgm_grid_init(&dft->grid, padded, isa, precision));
    dft->chirp = sgm_allocate_samples(2 * dft->length, sgm_type_size(precision));
    char *filter = sgm_allocate(2 * padded, sgm_type_size(precision));
    sgm_roots roots = {0};
    sgm_status status =
        dft->chirp && filter ? sgm_roots_init(&roots, 2 * dft->length) : SGM_ERROR_MEMORY;
    if (status == SGM_OK) {
        fill_chirp(dft, &roots, padded, filter);
        sgm_port port = {.parts = {{filter, 2 * padded, 0}}, .paired = true};
        status = sgm_grid_set_filter(&dft->grid, &port);
    }
    sgm_roots_release(&roots);
    free(filter);
    return status;
}

sgm_status sgm_dft_init(sgm_dft *dft, sgm_dft_kind kind, int64_t length, int isa,
                        sgm_type precision)
{
    const sgm_column_kernels *columns = sgm_column_kernels_for(isa, precision);
    *dft = (sgm_dft){.kind = kind, .length = length, .lanes = columns->lanes};
    if (kind == SGM_DFT_LANES) {
        dft->grid.columns = columns;
        dft->grid.blocks = sgm_block_kernels_for(isa, precision);
        dft->grid.point_bytes = 2 * dft->lanes * (int64_t)sgm_type_size(precision);
        return sgm_columns_init(&dft->grid.down, length, dft->lanes, precision);
    }
    if (sgm_is_smooth(length))
        return sgm_grid_init(&dft->grid, length, isa, precision);
    return init_bluestein(dft, isa, precision);
}

void sgm_dft_release(sgm_dft *dft)
{
    sgm_grid_release(&dft->grid);
    free(dft->chirp);
}

sgm_status sgm_dft_for_tiles(const sgm_dft *dft, sgm_queue *queue, sgm_tiling tiling,
                             sgm_tile_function function, void *context, sgm_pool **pool)
{
    if (dft->kind == SGM_DFT_GRID)
        return sgm_grid_for_tiles(&dft->grid, queue, tiling, function, context, pool);
    tiling.scratch_bytes += sgm_round_up(dft->length + 1, dft->lanes) * dft->grid.point_bytes;
    return sgm_for_tiles(queue, &tiling, function, context);
}

void sgm_dft_run(const sgm_dft *dft, const sgm_port *source, const sgm_port *sink, int64_t frames,
                 const sgm_workspace *workspace)
{
    const sgm_grid *grid = &dft->grid;
    if (dft->kind == SGM_DFT_LANES) {
        grid->blocks->read_frames(source, frames, dft->length, workspace->memory);
        grid->columns->transform(&grid->down, workspace->memory);
        grid->blocks->write_frames(sink, frames, workspace->memory, grid->down.places);
        return;
    }
    for (int64_t frame = 0; frame < frames; frame++) {
        sgm_port from = sgm_port_of_frame(source, frame);
        sgm_port to = sgm_port_of_frame(sink, frame);
        from.factors = to.factors = dft->chirp;
        from.factor_count = to.factor_count = dft->length;
        (dft->chirp ? sgm_grid_convolve : sgm_grid_transform)(grid, &from, &to, workspace);
    }
}
