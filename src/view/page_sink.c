#include "view/page_sink.h"

#include "base/memory.h"

/* Adds the chunk's share of a page, and writes the page if that completes it. */
static sgm_status add_to_page(sgm_page_sink *own, int64_t page, sgm_range samples)
{
    const sgm_levels *levels = &own->store->levels;
    const sgm_bucket_methods *methods = own->store->methods;
    const sgm_range all = sgm_page_buckets(levels, 0, page);
    const sgm_range some = {sgm_max(all.begin, own->reducer.columns.begin),
                            sgm_min(all.end, own->reducer.columns.end)};
    if (samples.begin <= page * sgm_page_span(levels))
        for (int64_t i = 0; i < sgm_range_size(all); i++)
            methods->clear(own->page + i * levels->bucket_bytes, levels->rows);
    char *first = own->page + (some.begin - all.begin) * levels->bucket_bytes;
    for (int64_t row = 0; row < levels->rows; row++)
        methods->include(first, sgm_reducer_pair(&own->reducer, row, some.begin),
                         sgm_range_size(some), levels->rows, row);
    const bool is_complete = samples.end >= sgm_min(all.end * levels->at[0].span, levels->length);
    return is_complete ? sgm_store_put(own->store, page, own->page) : SGM_OK;
}

static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    sgm_page_sink *own = (sgm_page_sink *)sink;
    const int64_t span = sgm_page_span(&own->store->levels);
    const sgm_range samples = {position, position + chunk->samples};
    SGM_TRY(sgm_reducer_run(&own->reducer, queue, chunk, position));
    SGM_TRY(sgm_store_mend(own->store));
    for (int64_t page = samples.begin / span; page * span < samples.end; page++)
        SGM_TRY(add_to_page(own, page, samples));
    return SGM_OK;
}

sgm_status sgm_page_sink_init(sgm_page_sink *sink, sgm_store *store)
{
    const sgm_levels *levels = &store->levels;
    *sink = (sgm_page_sink){{fold}, store, {.options = SGM_ENVELOPE_DEFAULTS}, NULL};
    sink->reducer.options.bucket = levels->at[0].span;
    sink->page = sgm_allocate_samples(levels->page_buckets, (size_t)levels->bucket_bytes);
    return sink->page ? SGM_OK : SGM_ERROR_MEMORY;
}

void sgm_page_sink_release(sgm_page_sink *sink)
{
    sgm_reducer_release(&sink->reducer);
    free(sink->page);
}
