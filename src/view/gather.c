#include "view/gather.h"

static void note_missing(sgm_gatherer *own, int64_t page)
{
    if (sgm_range_size(own->missing) == 0)
        own->missing = (sgm_range){page, page + 1};
    own->missing.begin = sgm_min(own->missing.begin, page);
    own->missing.end = sgm_max(own->missing.end, page + 1);
}

/* Where a page is missing, the level below may have some of it. */
static void take(sgm_gatherer *own, int level, sgm_range buckets)
{
    sgm_store *store = own->store;
    const sgm_levels *levels = &store->levels;
    while (buckets.begin < buckets.end) {
        const int64_t page = buckets.begin / levels->page_buckets;
        const sgm_range some = {buckets.begin,
                                sgm_min(buckets.end, (page + 1) * levels->page_buckets)};
        if (sgm_store_has(store, level, page))
            store->methods->merge(own->merged, sgm_store_bucket(store, level, some.begin),
                                  sgm_range_size(some), levels->rows, own->spanned);
        else if (level > 0)
            take(own, level - 1, sgm_children(some, levels->at[level - 1].buckets));
        else
            note_missing(own, page);
        buckets.begin = some.end;
    }
}

/* Takes the buckets at both ends that make no whole one of the next level, and goes up. */
static void climb(sgm_gatherer *own, sgm_range buckets)
{
    const sgm_levels *levels = &own->store->levels;
    int level = 0;
    for (; level + 1 < levels->count; level++) {
        const bool reaches_end = buckets.end == levels->at[level].buckets;
        const sgm_range parents = {sgm_divide_up(buckets.begin, SGM_FAN_OUT),
                                   reaches_end ? levels->at[level + 1].buckets
                                               : buckets.end / SGM_FAN_OUT};
        if (parents.end <= parents.begin)
            break;
        const sgm_range covered = sgm_children(parents, levels->at[level].buckets);
        take(own, level, (sgm_range){buckets.begin, covered.begin});
        take(own, level, (sgm_range){covered.end, buckets.end});
        buckets = parents;
    }
    take(own, level, buckets);
}

void sgm_gather(sgm_gatherer *gatherer, sgm_range buckets, int64_t column)
{
    if (buckets.end <= buckets.begin)
        return;
    const sgm_bucket_methods *methods = gatherer->store->methods;
    const int64_t rows = gatherer->store->levels.rows;
    const sgm_view *result = &gatherer->result;
    const int64_t row_bytes = result->row_stride * (int64_t)sgm_type_size(result->type);
    methods->clear(gatherer->merged, rows);
    climb(gatherer, buckets);
    char *pair = sgm_view_at(result, 0, column);
    for (int64_t row = 0; row < result->rows; row++, pair += row_bytes)
        methods->extract(pair, gatherer->merged, rows, gatherer->rows[row]);
}
