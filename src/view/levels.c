#include "view/levels.h"

/* Larger pages take fewer writes, and smaller ones less reading before a view can be drawn. */
#define PAGE_BYTES (64 * SGM_KIB)
#define MOST_PAGE_BUCKETS 1024

sgm_levels sgm_levels_of(sgm_type type, int64_t rows, int64_t length, int64_t span)
{
    sgm_levels levels = {
        .type = type,
        .rows = rows,
        .length = length,
        .bucket_bytes = 2 * rows * (int64_t)sgm_type_size(type),
        .page_buckets = MOST_PAGE_BUCKETS,
    };
    while (levels.page_buckets > SGM_FAN_OUT &&
           levels.page_buckets * levels.bucket_bytes > PAGE_BYTES)
        levels.page_buckets /= 2;
    for (;; span *= SGM_FAN_OUT) {
        const int64_t buckets = sgm_divide_up(length, span);
        const int64_t pages = sgm_divide_up(buckets, levels.page_buckets);
        levels.at[levels.count++] = (sgm_level){span, buckets, pages, levels.buckets, levels.pages};
        levels.buckets += buckets;
        levels.pages += pages;
        if (pages <= 1)
            return levels;
    }
}
