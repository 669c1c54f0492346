/* A pyramid's pages, in a mapped file or in memory. Each has a checksum, which is 0 until the page
 * is written, and is tested when the page is first used. That is all it takes to outlive a kill,
 * damage, or another process that writes the same file: a page is either sound or missing. */
#ifndef SGM_VIEW_STORE_H
#define SGM_VIEW_STORE_H

#include "base/error.h"
#include "base/fork.h"
#include "view/buckets.h"
#include "view/levels.h"

#include <stdatomic.h>

typedef struct sgm_store {
    sgm_levels levels;
    const sgm_bucket_methods *methods;
    char *path; /* NULL in memory */
    int descriptor;
    char *map; /* NULL until it is started */
    int64_t bytes;
    _Atomic uint64_t *checksums; /* like the buckets, only to be read */
    char *buckets;
    atomic_uchar *verdicts; /* for each page, what this process knows of it */
    sgm_lock lock;          /* held while pages are written */
    void *parent;           /* room for a page, under the lock */
    int64_t cache_limit;    /* of all files in its folder */
    int64_t grown;          /* bytes written since room was last made for it; under the lock */
} sgm_store;

/* The size of a store whose checksums follow a header of `header` bytes, a multiple of 8. */
int64_t sgm_store_bytes(const sgm_levels *levels, int64_t header);

/* Maps a file of that size, and takes over its descriptor; or memory, for a `path` of NULL. The
 * store starts zeroed. Release it even if this fails. */
sgm_status sgm_store_start(sgm_store *store, const sgm_levels *levels, int64_t header,
                           const char *path, int descriptor);
void sgm_store_release(sgm_store *store);

/* Has a file remove others from the cache as it grows, and with `at_once` now too, so that all of
 * it fits within the limit. */
void sgm_store_keep_within(sgm_store *store, int64_t cache_limit, bool at_once);

/* Restores the size of a file that something has cut short, where a read would raise SIGBUS. */
sgm_status sgm_store_mend(sgm_store *store);

sgm_status sgm_store_write_at(const sgm_store *store, int64_t offset, const void *bytes,
                              int64_t size);

/* Whether a page of the finest level has been written. It may yet turn out damaged. */
bool sgm_store_is_written(const sgm_store *store, int64_t page);
int64_t sgm_store_count_missing(const sgm_store *store, sgm_range pages);

/* Whether a page is sound, or could be made from those below it. A damaged one becomes missing. */
bool sgm_store_has(sgm_store *store, int level, int64_t page);

/* Lets a file's page, and those just before it, leave this process's memory. */
void sgm_store_unload(const sgm_store *store, int level, int64_t page);

/* Writes a page of the finest level, and the coarser ones that it completes. */
sgm_status sgm_store_put(sgm_store *store, int64_t page, const void *buckets);

static inline char *sgm_store_bucket(const sgm_store *store, int level, int64_t bucket)
{
    const sgm_levels *levels = &store->levels;
    return store->buckets + (levels->at[level].buckets_before + bucket) * levels->bucket_bytes;
}

#endif
