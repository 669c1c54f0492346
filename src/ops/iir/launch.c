/* Cutting a sweep into stretches, or blocks, and launching its kernels. */
#include "base/error.h"
#include "ops/iir/gpu.h"

#define THREADS 64

/* Interleaved rows are seldom aligned, so the ends of a group's share are partial writes. */
#define INTERLEAVED_THREADS 256

#define HELPER_THREADS 256

/* Blocks are made as long as gives each multiprocessor nearly this many, and never more: one group
 * too many would wait for the others, and then take as long again. That keeps enough loads in
 * flight, and longer blocks spend less on their margins. */
#define LINES_A_UNIT 384
#define INTERLEAVED_LINES_A_UNIT 512
#define LEAST_SPACING 64

/* For a driver that does not tell. Too many costs less than too few. */
#define USUAL_UNITS 128

/* Groups that share the spoiling of a few long rows. */
#define FINISHING_GROUPS 32

/* The kernel's SweepArgs. */
typedef struct sweep_args {
    sgm_kernel_view x, y;
    uint32_t rows, blocks, spacing, skipped, steps;
    uint32_t begin, end, x_start, y_start, edge;
    uint32_t writes, spoils_all, start, is_relative, changes;
    uint32_t first_state, state_size;
    uint32_t groups_along, width;
} sweep_args;

typedef struct scan_args {
    uint32_t lines, blocks, parts, distance, matrix, from, to;
} scan_args;

typedef struct launcher {
    const sgm_solver *solver;
    const sgm_iir *iir;
    const sgm_sweep_kernels *own;
    const sgm_gpu_sweep *sweep;
    sgm_queue *queue;
    sweep_args args;
    int64_t groups, plane_set; /* the values that all blocks' states take */
    sgm_binding x, y, states, notes;
    sgm_kernel kernel;
} launcher;

/* Two interleaved rows go as planar ones do, since a warp would else read 16 places at once. */
static bool is_planar(const launcher *job)
{
    return job->solver->problem->layouts[0] == SGM_PLANAR || job->sweep->y.rows == 2;
}

static int64_t sample_bits(const launcher *job)
{
    return 8 * sgm_view_sample_bytes(&job->sweep->x);
}

static sgm_kernel kernel_of(const launcher *job, int threads)
{
    const int64_t columns = SGM_IIR_COLUMNS * 32 / sample_bits(job);
    return (sgm_kernel){
        .name = "iir",
        .text = sgm_iir_kernel,
        .precision = job->own->precision,
        .threads = threads,
        .shared_bytes = threads * (columns + 1) * sample_bits(job) / 8,
        .defines = {{"COLUMNS", columns},
                    {"SECTIONS", job->iir->count},
                    {"SAMPLE_BITS", sample_bits(job)},
                    {"COMPENSATED", job->own->compensated},
                    {"PLANAR", is_planar(job)}},
    };
}

static void choose_kernel(launcher *job)
{
    job->kernel = kernel_of(job, INTERLEAVED_THREADS);
    if (is_planar(job) || sgm_kernel_misfit(job->solver->device, &job->kernel))
        job->kernel = kernel_of(job, THREADS);
}

/* The rows of a planar group that runs along them. */
static int64_t least_width(const launcher *job)
{
    return job->solver->problem->layouts[0] == SGM_PLANAR ? 1 : 2;
}

/* The most blocks that a row may have, in either of lay_groups()'s ways. */
static int64_t blocks_to_fill(const launcher *job)
{
    const int64_t rows = job->sweep->y.rows;
    const int64_t known = job->solver->device->info.units;
    const int64_t units = known > 0 ? known : USUAL_UNITS;
    if (!is_planar(job))
        return INTERLEAVED_LINES_A_UNIT * units / rows;
    const int64_t lines = LINES_A_UNIT * units;
    return sgm_max(lines / THREADS / rows * THREADS, lines / sgm_round_up(rows, THREADS));
}

static int64_t spacing_for(const launcher *job, int64_t samples)
{
    /* The powers of an unstable filter's matrix overflow, so its rows are not cut. */
    const int64_t blocks = job->iir->is_unstable ? 1 : sgm_max(blocks_to_fill(job), 1);
    const int64_t spacing = sgm_max(sgm_divide_up(samples, blocks), LEAST_SPACING);
    /* The scan has the matrix only to powers of two. */
    return spacing < job->iir->margin ? (int64_t)1 << sgm_log2_up(spacing)
                                      : sgm_round_up(spacing, SGM_IIR_COLUMNS);
}

/* The first block is cut short, so that the others' outputs are whole cache lines. */
static void lay_times(launcher *job)
{
    const sgm_gpu_sweep *sweep = job->sweep;
    const sgm_view *y = &sweep->y;
    const int64_t count = sweep->lead + sweep->x.samples + sweep->trail;
    const int64_t unwritten = count - y->samples;
    const int64_t phase = (y->sample_stride > 0 ? y->offset : ~y->offset) - unwritten;
    const int64_t begin = is_planar(job) ? phase & (SGM_IIR_COLUMNS - 1) : 0;
    const int64_t spacing = spacing_for(job, begin + count);
    sweep_args *args = &job->args;
    args->rows = (uint32_t)y->rows;
    args->blocks = (uint32_t)sgm_divide_up(begin + count, spacing);
    args->spacing = (uint32_t)spacing;
    args->begin = (uint32_t)begin;
    args->end = (uint32_t)(begin + count);
    args->x_start = (uint32_t)(begin + sweep->lead);
    args->y_start = (uint32_t)(begin + unwritten);
    /* Short calls would each round a slow filter's state, and those errors would add up. */
    args->is_relative = sweep->start == SGM_START_GIVEN && count < job->iir->margin;
}

static int64_t groups_of_width(const sweep_args *args, int64_t width)
{
    return sgm_divide_up(args->rows, width) * sgm_divide_up(args->blocks, THREADS / width);
}

/* A planar group's lines go along the rows or across them, whichever leaves fewer threads idle. */
static void lay_groups(launcher *job)
{
    sweep_args *args = &job->args;
    const bool across = groups_of_width(args, THREADS) < groups_of_width(args, least_width(job));
    args->width = (uint32_t)(across ? THREADS : least_width(job));
    args->groups_along = (uint32_t)sgm_divide_up(args->blocks, THREADS / args->width);
    job->groups = is_planar(job)
                      ? groups_of_width(args, args->width)
                      : sgm_divide_up((int64_t)args->rows * args->blocks, job->kernel.threads);
}

static sgm_status bind_all(launcher *job)
{
    const sgm_gpu_sweep *sweep = job->sweep;
    sweep_args *args = &job->args;
    const int64_t size = (int64_t)sgm_type_size(job->own->precision);
    const int64_t lines = (int64_t)args->rows * args->blocks;
    args->x = sgm_bind_view(&sweep->x, &job->x);
    args->y = sgm_bind_view(&sweep->y, &job->y);
    sgm_buffer *unused = NULL;
    SGM_TRY(sgm_queue_scratch(job->queue, SGM_SLOT_TALLY, SGM_BUFFER_GRAIN, &unused));
    job->states = sgm_bind_buffer(unused);
    if (sweep->states) {
        const int64_t each = sgm_iir_state_bytes(job->iir->count) / size;
        const sgm_view own = {job->own->precision,
                              1,
                              1,
                              args->rows * each,
                              0,
                              1,
                              .offset = sweep->first_row * each,
                              .buffer = sweep->states};
        args->first_state = sgm_bind_view(&own, &job->states).offset;
        args->state_size = (uint32_t)each;
    }
    const int64_t changes = lines + (int64_t)args->rows * args->state_size;
    job->plane_set = args->blocks > 1 ? lines * job->own->delta.states : 0;
    args->changes = (uint32_t)changes;
    sgm_buffer *notes = NULL;
    const int64_t bytes = (changes + 2 * job->plane_set) * size;
    SGM_TRY(sgm_queue_scratch(job->queue, SGM_SLOT_WORK, bytes, &notes));
    job->notes = (sgm_binding){.buffer = notes, .size = sgm_round_up(bytes, sizeof(double))};
    return SGM_OK;
}

static sgm_status launch_blocks(const launcher *job, int64_t steps, bool writes)
{
    const sgm_table *constants = &job->solver->tables[SGM_IIR_CONSTANTS];
    sweep_args args = job->args;
    args.steps = (uint32_t)sgm_min(sgm_round_up(steps, SGM_IIR_COLUMNS), args.spacing);
    args.skipped = writes ? 0 : args.spacing - args.steps;
    args.writes = writes;
    sgm_launch launch = {
        .groups = job->groups,
        .bindings = {job->x, job->y, sgm_bind_buffer(constants->buffer),
                     sgm_bind_buffer(job->solver->tables[SGM_IIR_TABLES].buffer), job->states,
                     job->notes},
        .args = &args,
        .args_size = sizeof args,
    };
    launch.bindings[2].constant = constants->host;
    return sgm_kernel_launch(job->queue, &job->kernel, &launch);
}

/* Leaves `changes` at the set of planes that holds the result. */
static sgm_status launch_scan(launcher *job)
{
    const sgm_kernel kernel = {.name = "iir_scan",
                               .text = sgm_iir_scan_kernel,
                               .precision = job->own->precision,
                               .threads = HELPER_THREADS};
    sweep_args *sweep = &job->args;
    const uint32_t parts = (uint32_t)job->own->delta.states;
    scan_args args = {sweep->rows * sweep->blocks,
                      sweep->blocks,
                      parts,
                      .distance = 1,
                      .from = sweep->changes,
                      .to = sweep->changes + (uint32_t)job->plane_set};
    const sgm_launch launch = {
        .groups = sgm_divide_up(job->plane_set, HELPER_THREADS),
        .bindings = {sgm_bind_buffer(job->solver->tables[SGM_IIR_TABLES].buffer), job->notes},
        .args = &args,
        .args_size = sizeof args,
    };
    for (int64_t samples = sweep->spacing;
         args.distance + 1 < args.blocks && samples < job->iir->margin; samples *= 2) {
        args.matrix = parts + (uint32_t)sgm_log2_up(samples) * parts * parts;
        SGM_TRY(sgm_kernel_launch(job->queue, &kernel, &launch));
        sweep->changes = args.to;
        args.to = args.from;
        args.from = sweep->changes;
        args.distance *= 2;
    }
    return SGM_OK;
}

static sgm_status launch_finish(const launcher *job)
{
    const sgm_kernel kernel = {
        .name = "iir_finish",
        .text = sgm_iir_finish_kernel,
        .precision = job->own->precision,
        .threads = HELPER_THREADS,
        .shared_bytes = HELPER_THREADS * sizeof(uint32_t),
        .defines = {{"SAMPLE_BITS", sample_bits(job)}},
    };
    sweep_args args = job->args;
    args.spoils_all = job->iir->zero_phase;
    args.groups_along = (uint32_t)sgm_divide_up(FINISHING_GROUPS, args.rows);
    const sgm_launch launch = {
        .groups = (int64_t)args.rows * args.groups_along,
        .bindings = {job->notes, job->y, job->states},
        .args = &args,
        .args_size = sizeof args,
    };
    return sgm_kernel_launch(job->queue, &kernel, &launch);
}

sgm_status sgm_gpu_sweep_run(const sgm_solver *solver, sgm_queue *queue, const sgm_gpu_sweep *sweep)
{
    const sgm_iir *iir = solver->problem->parameters;
    launcher job = {solver, iir,   solver->state,
                    sweep,  queue, .args = {.edge = iir->edge, .start = sweep->start}};
    choose_kernel(&job);
    lay_times(&job);
    lay_groups(&job);
    SGM_TRY(bind_all(&job));
    if (job.args.blocks > 1) {
        SGM_TRY(launch_blocks(&job, iir->margin, false));
        SGM_TRY(launch_scan(&job));
    }
    SGM_TRY(launch_blocks(&job, job.args.end, true));
    return sweep->finishes ? launch_finish(&job) : SGM_OK;
}
