/* Statistics of a recording through a pipeline. In each pass, every statistic that is unfinished
 * and has what it needs from earlier passes sees every chunk. */
#include "base/memory.h"
#include "job/counter.h"
#include "job/job.h"

#include <string.h>

/* Digits are as long as this much memory for each kind's counts allows, since that saves passes. */
#define COUNTS_BYTES (32 * SGM_MIB)
#define MOST_CPU_DIGIT_BITS 16
#define LEAST_DIGIT_BITS 4

/* A shorter signal passes through in less time than the counts of longer digits take to clear. */
#define SHORT_SIGNAL (32 * SGM_KIB)
#define SHORT_SIGNAL_DIGIT_BITS 11

#define KINDS (SGM_NOISE + 1)

/* The searches of one kind, which run in the passes of that range. */
typedef struct selection {
    sgm_digit_pass pass;
    sgm_range passes;
    int most_bits;
    sgm_rank_search *searches;
    sgm_counter counter;
} selection;

typedef struct survey {
    sgm_sink sink;
    sgm_job job;
    sgm_statistics wanted;
    sgm_array shape; /* of a chunk's rows */
    int64_t rows;

    int64_t pass, passes;
    sgm_progress progress;
    void *user;

    sgm_plan *moments_plan; /* during the first pass */
    sgm_moments *moments;
    sgm_counter histogram;
    int64_t histogram_pass;
    double *ranges;
    selection selections[KINDS];
    double *medians;
} survey;

/* A complex chunk as [channels, 2, samples]. */
static sgm_array rows_of(const sgm_view *chunk)
{
    const sgm_view first = sgm_view_component(chunk, 0);
    return (sgm_array){
        .type = first.type,
        .axes = 3,
        .size = {first.rows, sgm_part_count(chunk->type), first.samples},
        .stride = {first.row_stride, 1, first.sample_stride},
        .data = first.data,
        .buffer = first.buffer,
        .offset = first.offset,
    };
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    survey *own = (survey *)sink;
    const sgm_array block = rows_of(chunk);
    position -= own->job.outputs.begin;
    SGM_TRY(sgm_counter_add(&own->histogram, queue, &block, position));
    for (int kind = 0; kind < KINDS; kind++)
        SGM_TRY(sgm_counter_add(&own->selections[kind].counter, queue, &block, position));
    return own->moments_plan ? sgm_moments_add(own->moments_plan, queue, &block, own->moments)
                             : SGM_OK;
}

static bool report_passes(void *user, double fraction)
{
    const survey *own = user;
    return own->progress(own->user, ((double)own->pass + fraction) / (double)own->passes);
}

/* The caller's shares come first, and a last search is for the median. */
static double share_of(const survey *own, sgm_quantile_kind kind, int64_t index)
{
    const bool is_given = kind == SGM_QUANTILES && index < own->wanted.share_count;
    return is_given ? own->wanted.shares[index] : 0.5;
}

static double result_of(const survey *own, sgm_quantile_kind kind, int64_t row, int64_t index)
{
    const selection *some = &own->selections[kind];
    return sgm_rank_search_result(&some->searches[row * some->pass.shares + index],
                                  share_of(own, kind, index), own->shape.type);
}

static void deliver(const survey *own, sgm_quantile_kind kind, int64_t row)
{
    const sgm_statistics *wanted = &own->wanted;
    const double last = result_of(own, kind, row, own->selections[kind].pass.shares - 1);
    if (kind == SGM_MAD) {
        wanted->mads[row] = last;
    } else if (kind == SGM_NOISE) {
        wanted->noise[row] = last / SGM_NOISE_DIVISOR;
    } else {
        own->medians[row] = last;
        if (wanted->medians)
            wanted->medians[row] = last;
        for (int64_t i = 0; i < wanted->share_count; i++)
            wanted->quantiles[row * wanted->share_count + i] = result_of(own, kind, row, i);
    }
}

static sgm_status narrow(survey *own, selection *some)
{
    const sgm_digit_pass *pass = &some->pass;
    SGM_TRY(sgm_counter_finish(&some->counter));
    const int64_t counted = sgm_searches_counted(pass->digit, pass->shares);
    for (int64_t row = 0; row < own->rows; row++) {
        for (int64_t i = 0; i < pass->shares; i++) {
            const int64_t at = (row * counted + i % counted) * sgm_digit_counts(pass->digit);
            if (!sgm_rank_search_narrow(&some->searches[row * pass->shares + i],
                                        share_of(own, pass->kind, i), pass->digit,
                                        some->counter.counts + at))
                return sgm_fail(SGM_ERROR_FILE, "the recording changed between two passes over it; "
                                                "try again once nothing writes to it");
        }
        if (own->pass == some->passes.end - 1)
            deliver(own, pass->kind, row);
    }
    sgm_counter_release(&some->counter);
    return SGM_OK;
}

static sgm_status begin_histogram(survey *own)
{
    const sgm_statistics *wanted = &own->wanted;
    for (int64_t row = 0; row < own->rows; row++) {
        const sgm_moments *found = &own->moments[row];
        double *range = &own->ranges[2 * row];
        range[0] = !isnan(wanted->low) ? wanted->low : found->count > 0 ? found->min : 0;
        range[1] = !isnan(wanted->low) ? wanted->high : found->count > 0 ? found->max : 1;
        if (wanted->edges)
            sgm_bin_edges(range[0], range[1], wanted->bins,
                          wanted->edges + row * (wanted->bins + 1));
    }
    sgm_histogram_options options = SGM_HISTOGRAM_DEFAULTS;
    options.bins = wanted->bins;
    options.low = wanted->low;
    options.high = wanted->high;
    options.ranges = isnan(wanted->low) ? own->ranges : NULL;
    return sgm_histogram_stream_plan(own->job.pipeline->device, &own->shape, &options,
                                     &own->histogram.plan);
}

static sgm_status begin_pass(survey *own)
{
    sgm_device *device = own->job.pipeline->device;
    if (own->pass == 0 && (own->wanted.moments || own->histogram_pass > 0))
        SGM_TRY(sgm_moments_plan(device, &own->shape, NULL, &own->moments_plan));
    if (own->pass == own->histogram_pass)
        SGM_TRY(begin_histogram(own));
    for (selection *some = own->selections; some < own->selections + KINDS; some++) {
        if (own->pass < some->passes.begin || own->pass >= some->passes.end)
            continue;
        some->pass.digit = sgm_next_digit(some->pass.digit, some->most_bits, own->shape.type);
        SGM_TRY(sgm_digit_plan(device, &own->shape, &some->pass, &some->counter.plan));
    }
    return SGM_OK;
}

static sgm_status end_pass(survey *own)
{
    const sgm_statistics *wanted = &own->wanted;
    sgm_plan_free(own->moments_plan);
    own->moments_plan = NULL;
    for (int64_t row = 0; own->pass == 0 && wanted->moments && row < own->rows; row++)
        wanted->moments[row] = sgm_moments_finish(own->moments[row]);
    if (own->histogram.plan) {
        SGM_TRY(sgm_counter_finish(&own->histogram));
        memcpy(wanted->counts, own->histogram.counts,
               (size_t)(own->rows * wanted->bins) * sizeof *wanted->counts);
        sgm_counter_release(&own->histogram);
    }
    for (int kind = 0; kind < KINDS; kind++)
        if (own->selections[kind].counter.plan)
            SGM_TRY(narrow(own, &own->selections[kind]));
    return SGM_OK;
}

static sgm_status check_memory(const survey *own, const char *what, int64_t bytes)
{
    const int64_t limit = own->job.pipeline->memory_limit;
    if (bytes > limit)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "the %s of %" PRId64 " channels need %" PRId64
                        " bytes, and the memory limit is %" PRId64 "; ask for fewer, or raise it",
                        what, own->rows, bytes, limit);
    return SGM_OK;
}

static sgm_status schedule_selection(survey *own, sgm_quantile_kind kind, int64_t shares,
                                     int64_t first_pass)
{
    if (shares == 0)
        return SGM_OK;
    const sgm_pipeline *pipeline = own->job.pipeline;
    const int64_t digit_bytes = 2 * (int64_t)sizeof(int64_t) * own->rows * shares;
    int64_t room = sgm_min(COUNTS_BYTES, pipeline->memory_limit / 4);
    int bits = sgm_range_size(own->job.outputs) < SHORT_SIGNAL ? SHORT_SIGNAL_DIGIT_BITS
                                                               : MOST_CPU_DIGIT_BITS;
    if (!sgm_device_is_cpu(pipeline->device)) {
        bits = SGM_GPU_DIGIT_BITS;
        /* Each row's counts must lie well within what a kernel can address. */
        room = sgm_min(room, sgm_min(pipeline->device->limits.binding_bytes / 2, room) * own->rows);
    }
    while (bits > LEAST_DIGIT_BITS && digit_bytes << bits > room)
        bits--;
    SGM_TRY(check_memory(own, "quantiles", digit_bytes << bits));

    selection *some = &own->selections[kind];
    some->searches = sgm_allocate(own->rows * shares, sizeof *some->searches);
    some->pass = (sgm_digit_pass){{0}, shares, some->searches, kind, own->medians};
    some->most_bits = bits;
    const int64_t words = (int64_t)sgm_type_size(own->shape.type) / 4;
    some->passes = (sgm_range){first_pass, first_pass + words * sgm_divide_up(32, bits)};
    own->passes = sgm_max(own->passes, some->passes.end);
    return some->searches ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status schedule(survey *own)
{
    sgm_statistics *wanted = &own->wanted;
    own->passes = wanted->moments != NULL;
    own->histogram_pass = -1;
    if (wanted->counts) {
        const bool is_given = !isnan(wanted->low) || !isnan(wanted->high);
        SGM_TRY(sgm_check_bins(wanted->bins));
        SGM_TRY(is_given ? sgm_check_bin_range(wanted->low, wanted->high) : SGM_OK);
        SGM_TRY(check_memory(own, "bins", own->rows * wanted->bins * (int64_t)sizeof(int64_t)));
        own->histogram_pass = is_given ? 0 : 1;
        own->passes = own->histogram_pass + 1;
    }
    if (!wanted->quantiles)
        wanted->share_count = 0;
    SGM_TRY(sgm_check_shares(wanted->shares, wanted->share_count));
    SGM_TRY(schedule_selection(own, SGM_QUANTILES,
                               wanted->share_count + (wanted->medians || wanted->mads), 0));
    SGM_TRY(schedule_selection(own, SGM_NOISE, wanted->noise != NULL, 0));
    return schedule_selection(own, SGM_MAD, wanted->mads != NULL,
                              own->selections[SGM_QUANTILES].passes.end);
}

static sgm_status run(survey *own, const sgm_job_options *options, const sgm_statistics *wanted)
{
    SGM_REQUIRE(wanted);
    SGM_TRY(sgm_read_options(&own->wanted, sizeof own->wanted, wanted));
    SGM_TRY(sgm_job_check(&own->job, options));
    const sgm_pipeline *pipeline = own->job.pipeline;
    const sgm_signal *signal = sgm_pipeline_output(pipeline);
    own->rows = signal->channel_count * sgm_part_count(signal->type);
    own->shape = sgm_planar(NULL, sgm_real_type(signal->type), own->rows, pipeline->read.chunk);
    own->moments = sgm_allocate(own->rows, sizeof *own->moments);
    own->ranges = sgm_allocate(2 * own->rows, sizeof *own->ranges);
    own->medians = sgm_allocate(own->rows, sizeof *own->medians);
    if (!own->moments || !own->ranges || !own->medians)
        return SGM_ERROR_MEMORY;
    SGM_TRY(schedule(own));

    own->progress = own->job.options.progress;
    own->user = own->job.options.user;
    own->job.options.progress = own->progress ? report_passes : NULL;
    own->job.options.user = own;
    for (; own->pass < own->passes; own->pass++) {
        SGM_TRY(begin_pass(own));
        SGM_TRY(sgm_job_run_into(&own->job, &own->sink));
        SGM_TRY(end_pass(own));
    }
    return SGM_OK;
}

sgm_status sgm_job_statistics(sgm_recording *recording, sgm_pipeline *pipeline,
                              const sgm_job_options *options, const sgm_statistics *wanted)
{
    survey own = {.sink = {fold},
                  .job = {.recording = recording, .pipeline = pipeline},
                  .wanted = SGM_STATISTICS_DEFAULTS};
    const sgm_status status = run(&own, options, wanted);
    for (int kind = 0; kind < KINDS; kind++) {
        sgm_counter_release(&own.selections[kind].counter);
        free(own.selections[kind].searches);
    }
    sgm_counter_release(&own.histogram);
    sgm_plan_free(own.moments_plan);
    free(own.moments);
    free(own.ranges);
    free(own.medians);
    return status;
}
