/* Cutting a view into what a pyramid's buckets can answer, and what must be read.
 *
 * A bucket is split if a column's edge lies in it too far from both its ends to move there. Its
 * samples are then read, and go to their true columns. Every other bucket goes whole to one column.
 * So a view never reads more than two thirds of a bucket a column, unless it is exact. */
#ifndef SGM_VIEW_CUT_H
#define SGM_VIEW_CUT_H

#include "view/store.h"

typedef struct sgm_cut {
    /* Set by the caller. There are no more columns than samples. */
    sgm_range samples;
    int64_t columns;
    bool exact;
    int64_t least_gap; /* shorter gaps between runs cost less to read than to skip */

    sgm_range *buckets; /* for each column, its whole buckets of the finest level */
    sgm_range *runs;    /* the samples to read, in order */
    int64_t run_count;
} sgm_cut;

/* Release it even if this fails. */
sgm_status sgm_cut_make(sgm_cut *cut, const sgm_levels *levels);
void sgm_cut_release(sgm_cut *cut);

/* About how many samples its runs and the pages that are missing come to. */
int64_t sgm_cut_unread(const sgm_cut *cut, const sgm_store *store);

/* Where a column truly begins. */
static inline int64_t sgm_cut_edge(const sgm_cut *cut, int64_t column)
{
    const int64_t count = sgm_range_size(cut->samples);
    return cut->samples.begin + count / cut->columns * column +
           count % cut->columns * column / cut->columns;
}

#endif
