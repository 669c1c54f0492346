/* Building the missing pages of a pyramid. */
#include "base/library.h"
#include "base/memory.h"
#include "view/page_sink.h"
#include "view/scanner.h"

#include <math.h>

/* A thread's share of a flat file between two reports: long enough for a disk to stream it. */
#define SHARE_BYTES (32 * SGM_MIB)

/* More would only wait for the memory, and for each other's writes. */
#define MOST_READERS 8

#define INSPECTED_AT_ONCE 1024 /* pages, between two reports */

typedef struct builder {
    sgm_sink sink;
    sgm_page_sink pages;
    sgm_scanner scanner;
    sgm_errand *errand;
    sgm_range wanted; /* pages, like the next */
    int64_t first;    /* where the present read began */
} builder;

static double fraction_of(sgm_range pages, int64_t page)
{
    return (double)(page - pages.begin) / (double)sgm_range_size(pages);
}

/* A read is aimed at all that is left, so that the stages take steps of their own choice. It is
 * stopped where another builder has been, or when time is up. */
static sgm_status fold(sgm_sink *sink, sgm_queue *queue, const sgm_view *chunk, int64_t position)
{
    builder *own = (builder *)sink;
    const sgm_store *store = own->pages.store;
    SGM_TRY(own->pages.sink.fold(&own->pages.sink, queue, chunk, position));
    const int64_t page = (position + chunk->samples) / sgm_page_span(&store->levels);
    if (page == own->first || page >= own->wanted.end)
        return SGM_OK;
    own->errand->has_gained = true;
    own->errand->fraction = fraction_of(own->wanted, page);
    if (sgm_errand_is_over(own->errand) || sgm_store_is_written(store, page))
        return sgm_scanner_stop(&own->scanner);
    return SGM_OK;
}

static int64_t next_missing(const sgm_store *store, int64_t page, int64_t end)
{
    while (page < end && sgm_store_is_written(store, page))
        page++;
    return page;
}

static sgm_status read_missing(builder *own, const sgm_store *store)
{
    const int64_t span = sgm_page_span(&store->levels);
    const int64_t end = own->wanted.end;
    own->first = next_missing(store, own->wanted.begin, end);
    while (own->first < end && !sgm_errand_is_over(own->errand)) {
        const sgm_range samples = {own->first * span, sgm_min(end * span, store->levels.length)};
        SGM_TRY(sgm_scanner_read(&own->scanner, samples, &own->sink));
        own->errand->has_gained = true;
        own->first = next_missing(store, own->first, end);
    }
    return SGM_OK;
}

static sgm_status fill_in_order(sgm_pyramid *pyramid, sgm_range pages, sgm_errand *errand)
{
    builder own = {
        .sink = {fold},
        .scanner = {.pyramid = pyramid, .errand = errand},
        .errand = errand,
        .wanted = pages,
    };
    sgm_status status = sgm_page_sink_init(&own.pages, &pyramid->store);
    if (status == SGM_OK)
        status = read_missing(&own, &pyramid->store);
    sgm_scanner_release(&own.scanner);
    sgm_page_sink_release(&own.pages);
    return status;
}

/* Without stages the work is mostly reading, so each thread reads and reduces pages of its own. */
typedef struct shares {
    sgm_pyramid *pyramid;
    sgm_range pages;
    int64_t each;
    sgm_outcome outcomes[MOST_READERS];
} shares;

/* 0 if one page is too much to go without a report. */
static int64_t pages_a_share(const sgm_levels *levels)
{
    return SHARE_BYTES / (levels->bucket_bytes / 2) / sgm_page_span(levels);
}

static void fill_share(void *context, int64_t index, int worker)
{
    (void)worker;
    shares *all = context;
    const int64_t first = sgm_min(all->pages.begin + index * all->each, all->pages.end);
    const sgm_range pages = {first, sgm_min(first + all->each, all->pages.end)};
    sgm_errand errand = {.deadline = INFINITY};
    sgm_outcome_keep(&all->outcomes[index], fill_in_order(all->pyramid, pages, &errand));
}

static sgm_status fill_in_shares(sgm_pyramid *pyramid, sgm_range pages, sgm_errand *errand)
{
    const sgm_store *store = &pyramid->store;
    sgm_pool *pool = pyramid->pipeline->device->pool;
    const int64_t readers = sgm_min(sgm_pool_threads(pool), MOST_READERS);
    shares all = {pyramid, pages, pages_a_share(&store->levels), {{0}}};
    all.pages.begin = next_missing(store, pages.begin, pages.end);
    while (all.pages.begin < pages.end && !sgm_errand_is_over(errand)) {
        errand->fraction = fraction_of(pages, all.pages.begin);
        SGM_TRY(sgm_errand_report(errand));
        sgm_pool_run(pool, readers, fill_share, &all);
        for (int64_t i = 0; i < readers; i++)
            SGM_TRY(sgm_outcome_repeat(&all.outcomes[i]));
        errand->has_gained = true;
        all.pages.begin = next_missing(store, all.pages.begin, pages.end);
    }
    return SGM_OK;
}

sgm_status sgm_pyramid_fill(sgm_pyramid *pyramid, sgm_range pages, sgm_errand *errand)
{
    const sgm_pipeline *pipeline = pyramid->pipeline;
    const bool can_share = pyramid->reads_in_parallel && pipeline->stage_count == 0 &&
                           sgm_device_is_cpu(pipeline->device) &&
                           pages_a_share(&pyramid->store.levels) > 0;
    return (can_share ? fill_in_shares : fill_in_order)(pyramid, pages, errand);
}

/* Finds a level's damaged pages, which above the finest level also makes them again. */
static sgm_status inspect(sgm_store *store, int level, const sgm_errand *errand)
{
    for (int64_t page = 0; page < store->levels.at[level].pages; page++) {
        if (page % INSPECTED_AT_ONCE == 0)
            SGM_TRY(sgm_errand_report(errand));
        if (sgm_store_has(store, level, page) && page % SGM_FAN_OUT == 0)
            sgm_store_unload(store, level, page);
    }
    return SGM_OK;
}

sgm_status sgm_pyramid_build(sgm_pyramid *pyramid, sgm_progress progress, void *user)
{
    SGM_REQUIRE(pyramid);
    sgm_store *store = &pyramid->store;
    SGM_TRY(sgm_store_mend(store));
    sgm_errand errand = {.deadline = INFINITY, .progress = progress, .user = user};
    SGM_TRY(inspect(store, 0, &errand));
    SGM_TRY(sgm_pyramid_fill(pyramid, (sgm_range){0, store->levels.at[0].pages}, &errand));
    errand.fraction = 1;
    for (int level = 1; level < store->levels.count; level++)
        SGM_TRY(inspect(store, level, &errand));
    return SGM_OK;
}
