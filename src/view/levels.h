/* The shape of a pyramid. A bucket holds the minima of all rows over some samples, then their
 * maxima. A level is its buckets in order, and a page is a run of them that is built, written and
 * checked as one. */
#ifndef SGM_VIEW_LEVELS_H
#define SGM_VIEW_LEVELS_H

#include "base/view.h"

/* The buckets of a level that make one of the next. */
#define SGM_FAN_OUT 4

#define SGM_LEAST_BUCKET 64
#define SGM_MAX_LEVELS 32

typedef struct sgm_level {
    int64_t span; /* samples a bucket */
    int64_t buckets, pages;
    int64_t buckets_before, pages_before; /* in the finer levels */
} sgm_level;

typedef struct sgm_levels {
    sgm_type type;
    int64_t rows, length;
    int64_t bucket_bytes, page_buckets;
    int64_t buckets, pages; /* of all levels */
    int count;              /* the last has one page at most */
    sgm_level at[SGM_MAX_LEVELS];
} sgm_levels;

/* `span` is that of the finest level. */
sgm_levels sgm_levels_of(sgm_type type, int64_t rows, int64_t length, int64_t span);

/* The samples that a page of the finest level covers, unless it is the last. */
static inline int64_t sgm_page_span(const sgm_levels *levels)
{
    return levels->at[0].span * sgm_clamp(levels->at[0].buckets, 1, levels->page_buckets);
}

static inline sgm_range sgm_page_buckets(const sgm_levels *levels, int level, int64_t page)
{
    return (sgm_range){page * levels->page_buckets,
                       sgm_min((page + 1) * levels->page_buckets, levels->at[level].buckets)};
}

/* Of buckets or pages of one level, those of the level below, which has `count` of them. */
static inline sgm_range sgm_children(sgm_range parents, int64_t count)
{
    return (sgm_range){SGM_FAN_OUT * parents.begin, sgm_min(SGM_FAN_OUT * parents.end, count)};
}

#endif
