/* The conversion candidates of a GPU, which differ in the size of their tile. */
#include "ops/convert/convert.h"
#include "ops/convert/samples.h"

#define THREADS 256

typedef struct convert_args {
    sgm_kernel_view x, y;
    uint32_t rows, first_gain, first_offset, lanes_log, span_log, row_groups;
} convert_args;

static sgm_kernel kernel_for(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const sgm_conversion *conversion = problem->parameters;
    const sgm_type to = problem->shape.operands[1].type;
    const int64_t tile = (int64_t)THREADS * solver->candidate->variant;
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
                    {"EACH", solver->candidate->variant}},
    };
}

/* A tile is about square if either side is interleaved, and otherwise as long as the rows allow. */
static int lanes_log_for(const sgm_problem *problem, const sgm_view *y, int tile_log)
{
    const bool planar = problem->layouts[0] == SGM_PLANAR && problem->layouts[1] == SGM_PLANAR;
    const int64_t wanted = sgm_max(planar ? 0 : tile_log / 2, tile_log - sgm_log2_up(y->samples));
    return (int)sgm_min(wanted, sgm_log2_up(y->rows));
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_conversion *conversion = solver->problem->parameters;
    const sgm_view *y = &piece->operands[1];
    const int tile_log = sgm_log2_up((int64_t)THREADS * solver->candidate->variant);
    const int lanes_log = lanes_log_for(solver->problem, y, tile_log);
    const int span_log = tile_log - lanes_log;
    convert_args args = {
        .rows = (uint32_t)y->rows,
        .first_gain = (uint32_t)piece->first_row,
        .first_offset = (uint32_t)(conversion->channels + piece->first_row),
        .lanes_log = (uint32_t)lanes_log,
        .span_log = (uint32_t)span_log,
        .row_groups = (uint32_t)sgm_divide_up(y->rows, (int64_t)1 << lanes_log),
    };
    sgm_launch launch = {
        .groups = args.row_groups * sgm_divide_up(y->samples, (int64_t)1 << span_log),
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

static double estimate(const sgm_solver *solver)
{
    return 1.0 / solver->candidate->variant;
}

const sgm_candidate *const sgm_convert_gpu_candidates[] = {
    &(const sgm_candidate){"tile-4", 4, declines, estimate, sgm_convert_prepare, run},
    &(const sgm_candidate){"tile-16", 16, declines, estimate, sgm_convert_prepare, run},
    NULL,
};
