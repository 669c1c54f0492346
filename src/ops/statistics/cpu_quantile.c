/* The CPU's candidates for quantiles.
 *
 * `sampled` takes two values from a sample of a row, which all but surely lie around the quantile,
 * lists the few that lie between them in one pass, and selects among those (Floyd and Rivest).
 * Where that fails it does as `digits` always does, which is a search of several passes. */
#include "base/memory.h"
#include "ops/statistics/cpu.h"

#include <string.h>

enum {
    DIGITS,
    SAMPLED
};

#define DIGIT_BITS 11
#define COST_A_BYTE 2

/* A row this short is listed whole. */
#define SHORT_ROW 2048

/* A bracket reaches this many deviations of the sample's rank to each side, and so misses one
 * quantile in about 2,000. */
#define DEVIATIONS 3.5

typedef struct quantile_job {
    sgm_batches batches;
    const sgm_quantiles *wanted;
    sgm_view y;
    bool samples_first;
    int64_t drawn, room; /* of each row's sample and list */
} quantile_job;

typedef struct row_state {
    sgm_bracket bracket;
    void *sample;
    int64_t sampled;
    double result;
} row_state;

/* One thread's work on a batch. */
typedef struct worker {
    const quantile_job *job;
    sgm_range rows;
    row_state *states;
    void *block;
    sgm_rank_search search;
    sgm_digit digit;
    int64_t *counts;
} worker;

static row_state *state_of(const worker *own, int64_t row)
{
    return &own->states[row - own->rows.begin];
}

static sgm_range all_samples(const worker *own)
{
    return (sgm_range){0, own->job->batches.x.samples};
}

static void count_stretch(void *context, int64_t row, const void *stretch, int64_t count)
{
    worker *own = context;
    own->job->batches.kernels->count_digits(stretch, count, state_of(own, row)->bracket.measure,
                                            own->digit, &own->search, own->counts);
}

static double search_row(worker *own, int64_t row, double share)
{
    const sgm_type type = own->job->y.type;
    own->search = (sgm_rank_search){0};
    own->digit = sgm_next_digit((sgm_digit){0}, DIGIT_BITS, type);
    for (; own->digit.bits > 0; own->digit = sgm_next_digit(own->digit, DIGIT_BITS, type)) {
        memset(own->counts, 0, (size_t)sgm_digit_counts(own->digit) * sizeof *own->counts);
        sgm_visit_stretches(&own->job->batches, (sgm_range){row, row + 1}, all_samples(own),
                            own->block, count_stretch, own);
        (void)sgm_rank_search_narrow(&own->search, share, own->digit, own->counts);
    }
    return sgm_rank_search_result(&own->search, share, type);
}

static void open_bracket(sgm_bracket *bracket, double low, double high)
{
    *bracket =
        (sgm_bracket){bracket->measure, low, high, .list = bracket->list, .room = bracket->room};
}

/* About n^(2/3) balances drawing the sample against selecting in the list. */
int64_t sgm_values_drawn(int64_t samples)
{
    return samples > SHORT_ROW ? sgm_min((int64_t)(pow((double)samples, 2.0 / 3) / 2), SGM_MIB) : 0;
}

/* One from each of equal parts of the row, at a place that no period in the signal follows. */
int64_t sgm_drawn_sample(int64_t samples, int64_t drawn, int64_t index)
{
    const uint64_t chance = ((uint64_t)(index * index) * UINT64_C(0x9e3779b97f4a7c15)) >> 40;
    return sgm_scale_down(samples, index, drawn) +
           (int64_t)(chance * (uint64_t)(samples / drawn) >> 24);
}

static void draw_values(const worker *own, int64_t row, sgm_range draws, void *values)
{
    const sgm_view *x = &own->job->batches.x;
    const void *first = sgm_view_at(x, row, 0);
    for (int64_t i = draws.begin; i < draws.end; i++) {
        const int64_t t = sgm_drawn_sample(x->samples, own->job->drawn, i);
        if (x->type == SGM_F32)
            ((float *)values)[i - draws.begin] = ((const float *)first)[t * x->sample_stride];
        else
            ((double *)values)[i - draws.begin] = ((const double *)first)[t * x->sample_stride];
    }
}

static void draw_sample(const worker *own, int64_t row)
{
    const int64_t drawn = own->job->drawn;
    row_state *state = state_of(own, row);
    sgm_bracket all = {state->bracket.measure, -INFINITY, INFINITY, .list = state->sample,
                       .room = drawn};
    double values[SGM_STRETCH];
    for (int64_t first = 0; first < drawn; first += SGM_STRETCH) {
        const sgm_range draws = {first, sgm_min(first + SGM_STRETCH, drawn)};
        draw_values(own, row, draws, values);
        own->job->batches.kernels->sift(values, sgm_range_size(draws), &all);
    }
    state->sampled = all.between;
}

static double sample_at(const quantile_job *job, const row_state *state, double place)
{
    if (place < 0 || place >= (double)state->sampled)
        return place < 0 ? -INFINITY : INFINITY;
    double pair[2];
    memcpy(state->bracket.list, state->sample,
           (size_t)(state->sampled * sgm_view_sample_bytes(&job->batches.x)));
    job->batches.kernels->select(state->bracket.list, state->sampled, (int64_t)place, INFINITY,
                                 pair);
    return pair[0];
}

static void aim_bracket(const quantile_job *job, row_state *state, double share)
{
    const double place = share * (double)state->sampled;
    const double margin = DEVIATIONS * (sqrt(place * (1 - share)) + 1);
    const double low = sample_at(job, state, place - margin);
    open_bracket(&state->bracket, low, sample_at(job, state, place + margin));
}

static void sift_stretch(void *context, int64_t row, const void *stretch, int64_t count)
{
    const worker *own = context;
    own->job->batches.kernels->sift(stretch, count, &state_of(own, row)->bracket);
}

/* False if the bracket has missed the quantile, or lost it in an overflow of its list. */
static bool settle(const quantile_job *job, const sgm_bracket *bracket, double share,
                   double *result)
{
    *result = NAN;
    if (bracket->finite == 0)
        return true;
    const sgm_place place = sgm_place_of(share, bracket->finite);
    if (place.ranks[0] < bracket->below || place.ranks[1] >= bracket->up_to_high)
        return false;
    const int64_t first = place.ranks[0] - bracket->up_to_low;
    const int64_t second = place.ranks[1] - bracket->up_to_low;
    double pair[2] = {bracket->high, bracket->high};
    if (second >= 0 && first < bracket->between && bracket->between > 0) {
        if (bracket->between > bracket->room)
            return false;
        job->batches.kernels->select(bracket->list, bracket->between, sgm_max(first, 0),
                                     bracket->high, pair);
    }
    *result = sgm_interpolate(first < 0 ? bracket->low : pair[0],
                              second < 0 ? bracket->low : pair[second - sgm_max(first, 0)],
                              place.fraction);
    return true;
}

static void find_share(worker *own, double share)
{
    const quantile_job *job = own->job;
    if (job->samples_first) {
        for (int64_t row = own->rows.begin; row < own->rows.end; row++)
            aim_bracket(job, state_of(own, row), share);
        sgm_visit_stretches(&job->batches, own->rows, all_samples(own), own->block, sift_stretch,
                            own);
    }
    for (int64_t row = own->rows.begin; row < own->rows.end; row++) {
        row_state *state = state_of(own, row);
        if (!job->samples_first || !settle(job, &state->bracket, share, &state->result))
            state->result = search_row(own, row, share);
        state->result = sgm_rounded(state->result, job->y.type);
    }
}

/* For the MAD, the last results are the centres. */
static void begin_measure(const worker *own, sgm_quantile_kind kind)
{
    for (int64_t row = own->rows.begin; row < own->rows.end; row++) {
        row_state *state = state_of(own, row);
        state->bracket.measure =
            (sgm_measure){kind != SGM_QUANTILES, kind == SGM_MAD ? state->result : 0};
        draw_sample(own, row);
    }
}

static void run_batch(worker *own)
{
    const sgm_quantiles *wanted = own->job->wanted;
    const sgm_view *y = &own->job->y;
    if (wanted->kind == SGM_MAD) {
        begin_measure(own, SGM_QUANTILES);
        find_share(own, 0.5);
    }
    begin_measure(own, wanted->kind);
    const double factor = sgm_quantile_factor(wanted->kind, y->type);
    for (int64_t i = 0; i < wanted->count; i++) {
        find_share(own, wanted->shares[i]);
        for (int64_t row = own->rows.begin; row < own->rows.end; row++) {
            const double result = factor * state_of(own, row)->result;
            if (y->type == SGM_F32)
                ((float *)sgm_view_at(y, row, 0))[i] = (float)result;
            else
                ((double *)sgm_view_at(y, row, 0))[i] = result;
        }
    }
}

static int64_t list_bytes(const quantile_job *job, int64_t room)
{
    return sgm_round_up((room + SGM_STRETCH + SGM_LIST_SLACK) *
                            sgm_view_sample_bytes(&job->batches.x),
                        SGM_ALIGNMENT);
}

#define COUNTS_BYTES ((int64_t)sizeof(int64_t) * (2 << DIGIT_BITS))

/* The scratch holds the block, the counts, each row's sample and list, and the rows' states. */
static void run_tile(void *context, sgm_range batches, sgm_range parts, void *scratch)
{
    (void)parts;
    const quantile_job *job = context;
    char *counts = (char *)scratch + job->batches.scratch_bytes;
    char *lists = counts + COUNTS_BYTES;
    const int64_t sample_bytes = list_bytes(job, job->drawn);
    const int64_t row_bytes = sample_bytes + list_bytes(job, job->room);
    worker own = {job, .states = (void *)(lists + job->batches.rows * row_bytes), .block = scratch,
                  .counts = (void *)counts};
    for (int64_t i = 0; i < job->batches.rows; i++)
        own.states[i] = (row_state){
            .bracket = {.list = lists + i * row_bytes + sample_bytes, .room = job->room},
            .sample = lists + i * row_bytes,
        };
    for (int64_t batch = batches.begin; batch < batches.end; batch++) {
        own.rows = sgm_batch_rows(&job->batches, batch);
        run_batch(&own);
    }
}

/* The list has half as much room again as the widest bracket should need. */
static void size_lists(quantile_job *job)
{
    const int64_t samples = job->batches.x.samples;
    job->drawn = sgm_values_drawn(samples);
    const double drawn = (double)job->drawn;
    const double share = drawn > 0 ? 1.5 * DEVIATIONS * (sqrt(drawn) + 2) / drawn : 1;
    job->room = (int64_t)(share * (double)samples);
}

static sgm_status run(const sgm_solver *solver, sgm_queue *queue, const sgm_piece *piece)
{
    quantile_job job = {
        .batches = sgm_batches_of(solver, piece),
        .wanted = solver->problem->parameters,
        .y = piece->operands[1],
        .samples_first = solver->candidate->variant == SAMPLED,
    };
    if (job.samples_first)
        size_lists(&job);
    sgm_tiling tiling = sgm_batch_tiling(&job.batches, 1, COST_A_BYTE * (double)job.wanted->count);
    tiling.scratch_bytes +=
        COUNTS_BYTES + job.batches.rows * (list_bytes(&job, job.drawn) +
                                           list_bytes(&job, job.room) + (int64_t)sizeof(row_state));
    return sgm_for_tiles(queue, &tiling, run_tile, &job);
}

static double estimate(const sgm_solver *solver)
{
    return solver->candidate->variant == SAMPLED ? 1 : 5;
}

const sgm_candidate *const sgm_quantile_cpu_candidates[] = {
    &(const sgm_candidate){"digits", DIGITS, NULL, estimate, NULL, run},
    &(const sgm_candidate){"sampled", SAMPLED, NULL, estimate, NULL, run},
    NULL,
};
