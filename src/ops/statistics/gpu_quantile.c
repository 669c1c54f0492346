/* A GPU's candidates for quantiles: the search of search.h, with every step on the device. */
#include "base/memory.h"
#include "ops/statistics/gpu.h"

/* Clearing and scanning the counts of a long digit costs a row this short more than a pass. */
#define SHORT_ROW 4096
#define SHORT_DIGIT_BITS 8

/* The counts of a batch of rows take no more, which is enough rows to fill any GPU. */
#define BATCH_BYTES (32 * SGM_MIB)

#define NARROW_THREADS 64
#define FINISH_THREADS 64

enum {
    SHARES,
    FACTORS /* 1, and that of the results */
};

typedef struct narrow_args {
    uint32_t known, bits, counted, shares;
} narrow_args;

typedef struct finish_args {
    sgm_kernel_view y;
    uint32_t shares, total, factor;
} finish_args;

typedef struct batch {
    const sgm_solver *solver;
    sgm_view x;
    int64_t stretch; /* the samples of each row that one binding holds */
    sgm_walk walk;   /* over the latest stretch */
    int most_bits;
    sgm_bound_pass bound;
    sgm_binding narrowed; /* the searches of the next pass */
} batch;

/* Without float64, a share is a fraction of 64 bits. */
static sgm_status prepare(sgm_solver *solver)
{
    const sgm_quantiles *wanted = solver->problem->parameters;
    const sgm_type type = solver->problem->shape.operands[0].type;
    const double factors[] = {1, sgm_quantile_factor(wanted->kind, type)};
    SGM_TRY(sgm_solver_set_table(solver, FACTORS, type, factors, SGM_COUNT_OF(factors), 0));
    if (type == SGM_F64)
        return sgm_solver_set_table(solver, SHARES, type, wanted->shares, wanted->count, 0);
    uint32_t words[2 * SGM_MAX_QUANTILES];
    for (int64_t i = 0; i < wanted->count; i++) {
        const double share = wanted->shares[i];
        const uint64_t fraction = share < 1 ? (uint64_t)(share * 0x1p64) : UINT64_MAX;
        words[2 * i] = (uint32_t)fraction;
        words[2 * i + 1] = (uint32_t)(fraction >> 32);
    }
    return sgm_table_fill_words(&solver->tables[SHARES], solver->device, words, 2 * wanted->count);
}

static sgm_binding table_of(const batch *job, int index)
{
    return sgm_bind_buffer(job->solver->tables[index].buffer);
}

static int64_t search_count(const batch *job)
{
    return job->walk.args.rows * job->bound.pass.shares;
}

static void walk_from(batch *job, int64_t first)
{
    const sgm_range samples = {first, sgm_min(first + job->stretch, job->x.samples)};
    const sgm_view part = sgm_view_part(&job->x, (sgm_range){0, job->x.rows}, samples);
    job->walk = sgm_walk_over(job->solver, job->walk.queue, &part, SGM_GPU_DIGIT_LANES_LOG);
}

static sgm_status run_pass(batch *job)
{
    const sgm_digit_pass *pass = &job->bound.pass;
    sgm_binding counts;
    SGM_TRY(sgm_clear_counts(&job->walk, sgm_pass_width(pass), &counts));
    for (int64_t first = 0; first < job->x.samples; first += job->stretch) {
        walk_from(job, first);
        SGM_TRY(sgm_count_digits(&job->walk, &job->bound, counts));
    }
    const narrow_args args = {(uint32_t)pass->digit.known, (uint32_t)pass->digit.bits,
                              (uint32_t)sgm_searches_counted(pass->digit, pass->shares),
                              (uint32_t)pass->shares};
    const sgm_kernel kernel = {"quantile_narrow", sgm_quantile_narrow_kernel, job->walk.type,
                               .threads = NARROW_THREADS,
                               .shared_bytes = NARROW_THREADS * sizeof(uint32_t)};
    const sgm_binding before = job->bound.searches;
    const sgm_launch launch = {search_count(job),
                               {counts, table_of(job, SHARES), before, job->narrowed},
                               &args,
                               sizeof args};
    job->bound.searches = job->narrowed;
    job->narrowed = before;
    return sgm_kernel_launch(job->walk.queue, &kernel, &launch);
}

static sgm_status find(batch *job, sgm_quantile_kind kind, const sgm_view *y)
{
    sgm_digit_pass *pass = &job->bound.pass;
    pass->kind = kind;
    pass->digit = sgm_next_digit((sgm_digit){0}, job->most_bits, y->type);
    for (; pass->digit.bits > 0; pass->digit = sgm_next_digit(pass->digit, job->most_bits, y->type))
        SGM_TRY(run_pass(job));

    finish_args args = {.shares = (uint32_t)pass->shares,
                        .total = (uint32_t)search_count(job),
                        .factor = kind != SGM_QUANTILES};
    const sgm_binding found = job->bound.searches;
    sgm_launch launch = {sgm_divide_up(args.total, FINISH_THREADS),
                         {found, found, table_of(job, SHARES), table_of(job, FACTORS)},
                         &args,
                         sizeof args};
    args.y = sgm_bind_view(y, &launch.bindings[4]);
    const sgm_kernel kernel = {"quantile_finish", sgm_quantile_finish_kernel, y->type,
                               .threads = FINISH_THREADS};
    return sgm_kernel_launch(job->walk.queue, &kernel, &launch);
}

static sgm_status run_batch(batch *job, const sgm_view *y)
{
    const sgm_quantiles *wanted = job->solver->problem->parameters;
    job->bound.pass.shares = wanted->count;
    const int64_t bytes = search_count(job) * SGM_SEARCH_WORDS * (int64_t)sizeof(uint32_t);
    SGM_TRY(sgm_walk_scratch(&job->walk, SGM_SLOT_MORE_WORK, bytes, &job->bound.searches));
    SGM_TRY(sgm_walk_scratch(&job->walk, SGM_SLOT_SPECTRA, bytes, &job->narrowed));
    if (wanted->kind == SGM_MAD) {
        SGM_TRY(sgm_walk_scratch(&job->walk, SGM_SLOT_MORE_SPECTRA, sgm_view_bytes(y),
                                 &job->bound.centres));
        const sgm_view medians = sgm_buffer_view(job->bound.centres.buffer, y, SGM_PLANAR);
        SGM_TRY(find(job, SGM_QUANTILES, &medians));
    }
    return find(job, wanted->kind, y);
}

static int64_t samples_a_binding(const sgm_device *device, const sgm_view *x)
{
    const int64_t room =
        sgm_binding_limit(device, x->type) - 1 - (x->rows - 1) * sgm_abs(x->row_stride);
    return 1 + sgm_max(room, 0) / sgm_max(sgm_abs(x->sample_stride), 1);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    const sgm_view *x = &piece->operands[0];
    const sgm_view *y = &piece->operands[1];
    const int64_t room = sgm_min(BATCH_BYTES, solver->device->limits.binding_bytes);
    const int64_t digit_bytes = 2 * (int64_t)sizeof(uint32_t) * y->width;
    int bits = x->samples > SHORT_ROW ? SGM_GPU_DIGIT_BITS : SHORT_DIGIT_BITS;
    while (bits > 1 && digit_bytes << bits > room)
        bits--;
    const int64_t most = sgm_max(room / (digit_bytes << bits), 1);
    for (int64_t first = 0; first < x->rows; first += most) {
        const sgm_range rows = {first, sgm_min(first + most, x->rows)};
        const sgm_view from = sgm_view_part(x, rows, (sgm_range){0, x->samples});
        const sgm_view to = sgm_view_part(y, rows, (sgm_range){0, 1});
        batch job = {solver, from, samples_a_binding(solver->device, &from), .walk.queue = queue};
        walk_from(&job, 0);
        job.most_bits = (int)sgm_min(bits, SGM_GPU_DIGIT_BITS - job.walk.args.lanes_log);
        SGM_TRY(run_batch(&job, &to));
    }
    return SGM_OK;
}

const sgm_candidate *const sgm_quantile_gpu_candidates[] = {SGM_WALK_CANDIDATES(prepare, run),
                                                            NULL};
