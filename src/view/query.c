/* A view's columns: whole buckets from the pyramid, then the samples of those that edges split. */
#include "base/memory.h"
#include "view/cut.h"
#include "view/gather.h"
#include "view/physical.h"
#include "view/scanner.h"

#include <math.h>

typedef struct request {
    sgm_sink sink;
    sgm_pyramid *pyramid;
    sgm_query query;
    sgm_errand errand;
    sgm_cut cut;
    int64_t *rows;      /* the pyramid's row for each of the result's */
    sgm_range channels; /* spans those that are wanted */
    sgm_gatherer gatherer;
    sgm_envelope_sink envelope;
    sgm_scanner scanner;
    int64_t finished;
} request;

static int64_t parts_of(const request *own)
{
    return sgm_part_count(sgm_pipeline_output(own->pyramid->pipeline)->type);
}

static sgm_status check_channels(request *own)
{
    sgm_query *query = &own->query;
    const int64_t all = sgm_pipeline_output(own->pyramid->pipeline)->channel_count;
    if (!query->channels)
        query->channel_count = all;
    if (query->channel_count < 1 || query->channel_count > SGM_MAX_CHANNELS)
        return sgm_fail(SGM_ERROR_ARGUMENT, "channel_count is %" PRId64 "; it must be 1 to %d",
                        query->channel_count, SGM_MAX_CHANNELS);
    const int64_t parts = parts_of(own);
    own->rows = sgm_allocate(query->channel_count * parts, sizeof *own->rows);
    if (!own->rows)
        return SGM_ERROR_MEMORY;
    own->channels = (sgm_range){all, 0};
    for (int64_t i = 0; i < query->channel_count; i++) {
        const int64_t channel = query->channels ? query->channels[i] : i;
        if (channel < 0 || channel >= all)
            return sgm_fail(SGM_ERROR_ARGUMENT,
                            "channel %" PRId64 " was asked for; there are 0 to %" PRId64, channel,
                            all - 1);
        for (int64_t part = 0; part < parts; part++)
            own->rows[i * parts + part] = channel * parts + part;
        own->channels.begin = sgm_min(own->channels.begin, channel);
        own->channels.end = sgm_max(own->channels.end, channel + 1);
    }
    return SGM_OK;
}

static sgm_status read_query(const sgm_pipeline *pipeline, const sgm_query *given, sgm_query *query)
{
    *query = (sgm_query)SGM_QUERY_DEFAULTS;
    SGM_TRY(sgm_read_options(query, sizeof *query, given));
    if (query->count == -1 && query->first >= 0)
        query->count = sgm_max(sgm_pipeline_output(pipeline)->length - query->first, 0);
    return sgm_pipeline_check_range(pipeline, query->first, query->count);
}

static sgm_status check_query(request *own, const sgm_query *given, const sgm_array *output,
                              sgm_view *result)
{
    const sgm_signal *signal = sgm_pipeline_output(own->pyramid->pipeline);
    const sgm_query *query = &own->query;
    SGM_TRY(read_query(own->pyramid->pipeline, given, &own->query));
    SGM_TRY(check_channels(own));
    SGM_TRY(sgm_envelope_view(output, signal->type, query->channel_count, result));
    if (query->first_column < 0 || query->first_column > result->samples ||
        !(query->patience >= 0 || query->patience == -1))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "first_column is %" PRId64
                        " and patience %g; the first must be 0 to %" PRId64
                        ", and the second 0 or more, or -1",
                        query->first_column, query->patience, result->samples);
    return SGM_OK;
}

/* What the stages read around a run, in samples of their output. */
static int64_t margins(const sgm_pipeline *pipeline)
{
    const int64_t length = sgm_pipeline_output(pipeline)->length;
    int64_t first = 0;
    int64_t count = 0;
    (void)sgm_pipeline_reach(pipeline, length / 2, 1, &first, &count);
    return (int64_t)((double)(count - 1) * (double)length / (double)pipeline->input->length);
}

static sgm_cut cut_for(const sgm_pipeline *pipeline, const sgm_query *query, int64_t columns)
{
    return (sgm_cut){
        .samples = {query->first, query->first + query->count},
        .columns = sgm_min(columns, query->count),
        .exact = query->exact,
        .least_gap = margins(pipeline),
    };
}

static bool may_read(const request *own)
{
    return own->query.patience != 0 && !sgm_errand_is_over(&own->errand);
}

/* Damage shows only when a page is used, so a pass may find more to build. */
static sgm_status gather_buckets(request *own)
{
    for (;;) {
        own->gatherer.missing = (sgm_range){0, 0};
        for (int64_t column = own->finished; column < own->cut.columns; column++)
            sgm_gather(&own->gatherer, own->cut.buckets[column], column);
        if (sgm_range_size(own->gatherer.missing) == 0 || !may_read(own))
            return SGM_OK;
        SGM_TRY(sgm_pyramid_fill(own->pyramid, own->gatherer.missing, &own->errand));
    }
}

static void finish_up_to(request *own, int64_t position)
{
    const sgm_cut *cut = &own->cut;
    while (own->finished < cut->columns && sgm_cut_edge(cut, own->finished + 1) <= position)
        own->finished++;
    own->errand.has_gained |= own->finished > own->query.first_column;
    own->errand.fraction = (double)own->finished / (double)cut->columns;
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    request *own = (request *)sink;
    const sgm_view some = sgm_view_part(chunk, own->channels, (sgm_range){0, chunk->samples});
    SGM_TRY(own->envelope.sink.fold(&own->envelope.sink, queue, &some, position));
    finish_up_to(own, position + chunk->samples);
    return may_read(own) ? SGM_OK : sgm_scanner_stop(&own->scanner);
}

static sgm_status read_runs(request *own)
{
    const sgm_cut *cut = &own->cut;
    const int64_t start = sgm_cut_edge(cut, own->finished);
    for (int64_t i = 0; i < cut->run_count; i++) {
        const sgm_range run = {sgm_max(cut->runs[i].begin, start),
                               sgm_min(cut->runs[i].end, cut->samples.end)};
        if (run.end <= run.begin)
            continue;
        finish_up_to(own, run.begin);
        if (may_read(own))
            SGM_TRY(sgm_scanner_read(&own->scanner, run, &own->sink));
        if (!may_read(own))
            return SGM_OK;
    }
    finish_up_to(own, cut->samples.end);
    return SGM_OK;
}

/* A draft takes every bucket that a column touches. */
static void draft_the_rest(request *own)
{
    const sgm_cut *cut = &own->cut;
    const int64_t span = own->pyramid->store.levels.at[0].span;
    for (int64_t column = own->finished; cut->run_count > 0 && column < cut->columns; column++) {
        const sgm_range touched = {sgm_cut_edge(cut, column) / span,
                                   sgm_divide_up(sgm_cut_edge(cut, column + 1), span)};
        sgm_gather(&own->gatherer, touched, column);
    }
}

static sgm_status prepare(request *own, const sgm_view *result)
{
    sgm_store *store = &own->pyramid->store;
    const sgm_query *query = &own->query;
    const int64_t parts = parts_of(own);
    own->errand = (sgm_errand){
        .deadline = query->patience < 0 ? INFINITY : sgm_now() + query->patience,
        .progress = query->progress,
        .user = query->user,
    };
    own->scanner = (sgm_scanner){.pyramid = own->pyramid, .errand = &own->errand};
    own->cut = cut_for(own->pyramid->pipeline, query, result->samples);
    own->envelope.reducer.options.columns = own->cut.columns;
    own->envelope.rows = own->rows;
    own->envelope.first_row = own->channels.begin * parts;
    own->gatherer = (sgm_gatherer){
        .store = store,
        .result = *result,
        .rows = own->rows,
        .spanned = {own->channels.begin * parts, own->channels.end * parts},
        .merged = sgm_allocate_samples(store->levels.bucket_bytes, 1),
    };
    own->finished = sgm_min(query->first_column, own->cut.columns);
    if (!own->gatherer.merged)
        return SGM_ERROR_MEMORY;
    SGM_TRY(sgm_store_mend(store));
    return sgm_cut_make(&own->cut, &store->levels);
}

static sgm_status answer(request *own, const sgm_view *result)
{
    const sgm_query *query = &own->query;
    sgm_envelope_sink_init(&own->envelope, (sgm_range){query->first, query->first + query->count},
                           result);
    if (query->count > 0) {
        SGM_TRY(prepare(own, result));
        SGM_TRY(gather_buckets(own));
        if (sgm_range_size(own->gatherer.missing) == 0)
            SGM_TRY(read_runs(own));
        draft_the_rest(own);
    }
    if (own->finished == own->cut.columns)
        own->finished = result->samples;
    const sgm_pipeline *pipeline = own->pyramid->pipeline;
    return pipeline->stage_count > 0 ? SGM_OK : sgm_make_physical(pipeline, own->rows, result);
}

sgm_status sgm_pyramid_query(sgm_pyramid *pyramid, const sgm_query *query, const sgm_array *output,
                             int64_t *finished)
{
    SGM_REQUIRE(pyramid);
    request own = {.sink = {fold}, .pyramid = pyramid};
    sgm_view result;
    sgm_status status = check_query(&own, query, output, &result);
    if (status == SGM_OK)
        status = answer(&own, &result);
    if (finished)
        *finished = status == SGM_OK ? own.finished : 0;
    sgm_scanner_release(&own.scanner);
    sgm_envelope_sink_release(&own.envelope);
    sgm_cut_release(&own.cut);
    free(own.gatherer.merged);
    free(own.rows);
    return status;
}

double sgm_pyramid_cost(sgm_pyramid *pyramid, const sgm_query *query, int64_t columns)
{
    const sgm_pipeline *pipeline = pyramid->pipeline;
    sgm_query chosen;
    if (read_query(pipeline, query, &chosen) != SGM_OK || chosen.count == 0 || columns < 1 ||
        columns > INT32_MAX || sgm_store_mend(&pyramid->store) != SGM_OK)
        return 0;
    sgm_cut cut = cut_for(pipeline, &chosen, columns);
    double outputs = 0;
    if (sgm_cut_make(&cut, &pyramid->store.levels) == SGM_OK)
        outputs = (double)sgm_cut_unread(&cut, &pyramid->store);
    sgm_cut_release(&cut);
    return outputs / (double)sgm_pipeline_output(pipeline)->length *
           (double)pipeline->input->length * (double)pipeline->input->channel_count;
}
