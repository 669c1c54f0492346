/* Merging runs of a pyramid's buckets into columns, each from the coarsest levels that fit it. */
#ifndef SGM_VIEW_GATHER_H
#define SGM_VIEW_GATHER_H

#include "pipeline/sink.h"
#include "view/store.h"

typedef struct sgm_gatherer {
    sgm_store *store;
    sgm_view result;     /* a column is one sample of width 2 */
    const int64_t *rows; /* the pyramid's row for each of the result's */
    sgm_range spanned;   /* by those */
    void *merged;        /* room for a bucket */
    sgm_range missing;   /* spans the pages of the finest level that it has wanted in vain */
} sgm_gatherer;

/* Widens a column of the result by some buckets of the finest level, as far as they are built. */
void sgm_gather(sgm_gatherer *gatherer, sgm_range buckets, int64_t column);

#endif
