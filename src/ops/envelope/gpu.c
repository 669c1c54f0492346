/* The envelope candidates of a GPU. They are one kernel, and differ in how many samples of a column
 * they give each thread. */
#include "base/error.h"
#include "ops/convert/samples.h"
#include "ops/envelope/envelope.h"

#define THREADS_LOG 8
#define THREADS (1 << THREADS_LOG)

/* Cells that a thread works on at once, which keeps that many loads in flight. */
#define ROUNDS 4

/* One thread merges a team's results, so teams stay small. */
#define MOST_TEAM_LOG 5
#define MOST_LANES_LOG 5

/* A column is cut into parts, for a second pass to merge, where it would give a thread more than
 * this many times its share. */
#define SHARES_BEFORE_CUTTING 4

typedef struct envelope_args {
    sgm_kernel_view x, y;
    uint32_t rows, columns, begin, end;
    uint32_t second_edge, whole, phase, fraction_high, fraction_low;
    uint32_t lanes_log, team_log, parts_log, part_size;
    uint32_t groups_along, accumulate;
} envelope_args;

typedef struct reduction {
    sgm_queue *queue;
    sgm_view x, y;
    sgm_column_grid columns; /* each of y's lies at least partly in x, unless x is empty */
    bool interleaved, accumulate;
    int64_t share; /* samples a thread */
} reduction;

static int log2_down(int64_t value)
{
    return sgm_log2_up(value + 1) - (value > 0);
}

static int64_t longest_column(const reduction *job)
{
    return sgm_min(job->columns.whole + (job->columns.remainder > 0), job->x.samples);
}

/* The kernel has no 64-bit division, so it multiplies by remainder / divisor as a fraction of 64
 * bits. Rounded up, that gives the same edges for any divisor below 2^31. */
static void set_edges(const reduction *job, envelope_args *args)
{
    const sgm_column_grid later = sgm_columns_from(job->columns, 1);
    const unsigned __int128 divisor = (uint64_t)later.divisor;
    const uint64_t fraction =
        (uint64_t)((((unsigned __int128)later.remainder << 64) + divisor - 1) / divisor);
    args->columns = (uint32_t)job->y.samples;
    args->begin = (uint32_t)sgm_clamp(job->columns.start, 0, job->x.samples);
    args->end =
        (uint32_t)sgm_clamp(sgm_column_begin(job->columns, job->y.samples), 0, job->x.samples);
    args->second_edge = (uint32_t)later.start;
    args->whole = (uint32_t)later.whole;
    args->phase = (uint32_t)sgm_divide_up(later.phase << 32, later.divisor);
    args->fraction_high = (uint32_t)(fraction >> 32);
    args->fraction_low = (uint32_t)fraction;
}

static void set_teams(const reduction *job, envelope_args *args)
{
    const int64_t longest = longest_column(job);
    const int rows_log = sgm_log2_up(job->x.rows);
    int lanes_log = job->interleaved ? (int)sgm_min(rows_log, MOST_LANES_LOG) : 0;
    const int team_log = (int)sgm_min(log2_down(longest / job->share),
                                      sgm_min(MOST_TEAM_LOG, THREADS_LOG - lanes_log));
    const int64_t shares = longest / (job->share << team_log);
    const int parts_log =
        shares > SHARES_BEFORE_CUTTING ? sgm_log2_up(shares / SHARES_BEFORE_CUTTING) : 0;
    if (!job->interleaved) {
        /* Rows with too few cells to occupy a group share one. */
        const int slots_log = sgm_log2_up(sgm_divide_up(job->y.samples << parts_log, ROUNDS));
        lanes_log = (int)sgm_clamp(THREADS_LOG - team_log - slots_log, 0, rows_log);
    }
    args->lanes_log = (uint32_t)lanes_log;
    args->team_log = (uint32_t)team_log;
    args->parts_log = (uint32_t)parts_log;
    args->part_size =
        (uint32_t)sgm_round_up(sgm_divide_up(longest, (int64_t)1 << parts_log), SGM_BUFFER_GRAIN);
}

static sgm_status launch_pass(const reduction *job, const sgm_view *y, envelope_args *args)
{
    const int64_t cells_a_group = (int64_t)ROUNDS * THREADS >> (args->lanes_log + args->team_log);
    const int64_t row_groups = sgm_divide_up(y->rows, (int64_t)1 << args->lanes_log);
    const int64_t cell_groups = sgm_divide_up(y->samples, cells_a_group);
    args->rows = (uint32_t)y->rows;
    args->groups_along = (uint32_t)(job->interleaved ? row_groups : cell_groups);
    sgm_launch launch = {
        .groups = row_groups * cell_groups, .args = args, .args_size = sizeof *args};
    args->y = sgm_bind_view(y, &launch.bindings[1]);
    /* An empty input has no memory to bind, and none is read. */
    launch.bindings[0] = launch.bindings[1];
    if (job->x.samples > 0)
        args->x = sgm_bind_view(&job->x, &launch.bindings[0]);

    const int64_t pack = SGM_BUFFER_GRAIN / (int64_t)sgm_type_size(job->x.type);
    const bool is_short = longest_column(job) < pack;
    const sgm_kernel kernel = {
        .name = "envelope",
        .text = sgm_envelope_kernel,
        .precision = y->type,
        .threads = THREADS,
        .shared_bytes = (ROUNDS * THREADS + ROUNDS * THREADS / 32) * sgm_view_sample_bytes(y),
        .defines = {SGM_SAMPLE_DEFINES("IN", job->x.type),
                    {"INTERLEAVED", job->interleaved},
                    {"PACK", job->interleaved || is_short ? 1 : pack},
                    {"DEPTH", job->interleaved && !is_short ? 4 : 1},
                    {"ROUNDS", ROUNDS},
                    {"THREADS_LOG", THREADS_LOG},
                    {"PAIRS_ALIGNED", (args->y.offset | args->y.row_stride) % 2 == 0}},
    };
    return sgm_kernel_launch(job->queue, &kernel, &launch);
}

/* The envelope of the parts' envelopes is that of the column, so a second pass is like the first.
 */
static sgm_status reduce(reduction job)
{
    for (int slot = SGM_SLOT_WORK; job.y.samples > 0; slot ^= SGM_SLOT_WORK ^ SGM_SLOT_MORE_WORK) {
        envelope_args args = {0};
        set_edges(&job, &args);
        set_teams(&job, &args);
        if (args.parts_log == 0) {
            args.accumulate = job.accumulate;
            return launch_pass(&job, &job.y, &args);
        }
        sgm_view parts = job.y;
        parts.samples <<= args.parts_log;
        sgm_buffer *scratch = NULL;
        SGM_TRY(sgm_queue_scratch(job.queue, slot, sgm_view_bytes(&parts), &scratch));
        parts = sgm_buffer_view(scratch, &parts, SGM_PLANAR);
        SGM_TRY(launch_pass(&job, &parts, &args));

        parts.samples *= 2;
        parts.width = 1;
        job.x = sgm_buffer_view(scratch, &parts, SGM_PLANAR);
        job.columns = sgm_buckets(0, (int64_t)2 << args.parts_log);
        job.interleaved = false;
    }
    return SGM_OK;
}

static sgm_status reduce_some(reduction job, sgm_range columns, bool empty)
{
    job.y = sgm_view_part(&job.y, (sgm_range){0, job.y.rows}, columns);
    job.columns = empty ? sgm_buckets(0, 0) : sgm_columns_from(job.columns, columns.begin);
    if (empty)
        job.x.samples = 0;
    return empty && job.accumulate ? SGM_OK : reduce(job);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const reduction job = {
        .queue = queue,
        .x = piece->operands[0],
        .y = piece->operands[1],
        .columns = sgm_envelope_columns(solver->problem, piece),
        .interleaved = solver->problem->layouts[0] == SGM_INTERLEAVED,
        .accumulate = piece->accumulate,
        .share = solver->candidate->variant,
    };
    const sgm_range touched =
        sgm_columns_touching(job.columns, job.y.samples, (sgm_range){0, job.x.samples});
    SGM_TRY(reduce_some(job, (sgm_range){0, touched.begin}, true));
    SGM_TRY(reduce_some(job, touched, false));
    return reduce_some(job, (sgm_range){touched.end, job.y.samples}, true);
}

static double estimate(const sgm_solver *solver)
{
    const sgm_problem *problem = solver->problem;
    const int64_t length = sgm_envelope_columns(problem, &problem->shape).whole;
    const bool is_short = length < 64;
    return solver->candidate->variant == (is_short ? 8 : 16) ? 1 : 2;
}

const sgm_candidate *const sgm_envelope_gpu_candidates[] = {
    &(const sgm_candidate){"share-8", 8, NULL, estimate, NULL, run},
    &(const sgm_candidate){"share-16", 16, NULL, estimate, NULL, run},
    NULL,
};
