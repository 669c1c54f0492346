/* The conversion candidates of a GPU, which differ in the size of their tile. */
#include "ops/convert/convert.h"
#include "ops/convert/samples.h"

#define THREADS 256

typedef struct convert_args {
    sgm_kernel_view x, y;
    uint32_t rows, first_gain, first_offset, row_groups;
} convert_args;

static int64_t tile_size(const sgm_solver *solver)
{
    return (int64_t)THREADS * solver->candidate->variant;
}

/* A tile's channels, of which each number is a compile. A tile is a long run if both sides are
 * planar, and otherwise as near to square as the channels allow. */
static int64_t lanes_for(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const sgm_view *shape = &problem->shape.operands[0];
    const bool planar = problem->layouts[0] == SGM_PLANAR && problem->layouts[1] == SGM_PLANAR;
    const int64_t square = (int64_t)1 << sgm_log2_up(tile_size(solver)) / 2;
    if (planar)
        return shape->rows >= square && shape->samples < tile_size(solver) / 4 ? square : 1;
    return sgm_min(square, (int64_t)1 << (sgm_log2_up(shape->rows) | 1));
}

static sgm_kernel kernel_for(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const sgm_conversion *conversion = problem->parameters;
    const sgm_type to = problem->shape.operands[1].type;
    const int64_t tile = tile_size(solver);
    return (sgm_kernel){
        .name = "convert",
        .text = sgm_convert_kernel,
        .precision = conversion->precision,
        .threads = THREADS,
        .shared_bytes = (tile + tile / 16) * sgm_max((int64_t)sgm_type_size(to), 4),
        .defines = {SGM_SAMPLE_DEFINES("IN", problem->shape.operands[0].type),
                    SGM_SAMPLE_DEFINES("OUT", to),
                    {"OUT_BITS", sgm_type_bits(to)},
                    {"IN_INTERLEAVED", problem->layouts[0] == SGM_INTERLEAVED},
                    {"OUT_INTERLEAVED", problem->layouts[1] == SGM_INTERLEAVED},
                    {"LANES", lanes_for(solver)},
                    {"EACH", solver->candidate->variant}},
    };
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_conversion *conversion = solver->problem->parameters;
    const sgm_view *y = &piece->operands[1];
    const int64_t lanes = lanes_for(solver);
    convert_args args = {
        .rows = (uint32_t)y->rows,
        .first_gain = (uint32_t)piece->first_row,
        .first_offset = (uint32_t)(conversion->channels + piece->first_row),
        .row_groups = (uint32_t)sgm_divide_up(y->rows, lanes),
    };
    sgm_launch launch = {
        .groups = args.row_groups * sgm_divide_up(y->samples, tile_size(solver) / lanes),
        .bindings = {[2] = sgm_bind_buffer(solver->tables[0].buffer),
                     sgm_bind_buffer(piece->tally)},
        .args = &args,
        .args_size = sizeof args,
    };
    args.x = sgm_bind_view(&piece->operands[0], &launch.bindings[0]);
    args.y = sgm_bind_view(y, &launch.bindings[1]);
    const sgm_kernel kernel = kernel_for(solver);
    return sgm_kernel_launch(queue, &kernel, &launch);
}

static const char *declines(const sgm_solver *solver)
{
    const sgm_kernel kernel = kernel_for(solver);
    return sgm_kernel_misfit(solver->device, &kernel);
}

/* The large tile is a tenth faster, except that with narrow outputs some compilers make it twice as
 * slow. */
static double estimate(const sgm_solver *solver)
{
    const bool is_narrow = sgm_type_size(solver->problem->shape.operands[1].type) < 4;
    return is_narrow ? solver->candidate->variant : 1.0 / solver->candidate->variant;
}

const sgm_candidate *const sgm_convert_gpu_candidates[] = {
    &(const sgm_candidate){"tile-4", 4, declines, estimate, sgm_convert_prepare, run},
    &(const sgm_candidate){"tile-16", 16, declines, estimate, sgm_convert_prepare, run},
    NULL,
};
