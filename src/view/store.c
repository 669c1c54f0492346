#include "view/store.h"

#include "base/memory.h"
#include "view/evict.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* A file makes room again whenever it has grown by this part of the cache's limit. */
#define LOOKS_A_LIMIT 256

/* The most that a system maps around a byte that is read. */
#define MAPPED_AROUND (2 * SGM_MIB)

enum verdict {
    UNTESTED,
    SOUND,
    DAMAGED, /* it counts as missing, whatever its checksum says */
};

static int64_t buckets_offset(const sgm_levels *levels, int64_t header)
{
    return sgm_round_up(header + levels->pages * (int64_t)sizeof(uint64_t), SGM_ALIGNMENT);
}

int64_t sgm_store_bytes(const sgm_levels *levels, int64_t header)
{
    return buckets_offset(levels, header) + levels->buckets * levels->bucket_bytes;
}

sgm_status sgm_store_start(sgm_store *store, const sgm_levels *levels, int64_t header,
                           const char *path, int descriptor)
{
    store->levels = *levels;
    store->methods = sgm_bucket_methods_for(levels->type);
    store->descriptor = path ? descriptor : -1;
    store->bytes = sgm_store_bytes(levels, header);
    store->path = path ? sgm_format("%s", path) : NULL;
    store->verdicts = sgm_allocate(levels->pages + 1, sizeof *store->verdicts);
    store->parent = sgm_allocate_samples(levels->page_buckets, (size_t)levels->bucket_bytes);
    if ((path && !store->path) || !store->verdicts || !store->parent)
        return SGM_ERROR_MEMORY;
    char *map = mmap(NULL, (size_t)store->bytes, path ? PROT_READ : PROT_READ | PROT_WRITE,
                     path ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, store->descriptor, 0);
    if (map == MAP_FAILED) {
        sgm_set_system_error("could not map a pyramid of %" PRId64 " bytes", store->bytes);
        return SGM_ERROR_MEMORY;
    }
    store->map = map;
    store->checksums = (void *)(map + header);
    store->buckets = map + buckets_offset(levels, header);
    return SGM_OK;
}

/* One that has itself been removed takes no part of the limit. */
static void make_room(sgm_store *store)
{
    struct stat facts;
    store->grown = 0;
    if (store->path && fstat(store->descriptor, &facts) == 0 && facts.st_nlink > 0)
        sgm_pyramid_make_room(store->path, store->cache_limit - store->bytes);
}

void sgm_store_keep_within(sgm_store *store, int64_t cache_limit, bool at_once)
{
    store->cache_limit = cache_limit;
    if (at_once)
        make_room(store);
}

void sgm_store_release(sgm_store *store)
{
    if (store->grown > 0)
        make_room(store);
    if (store->map)
        munmap(store->map, (size_t)store->bytes);
    if (store->methods && store->descriptor >= 0)
        close(store->descriptor);
    free(store->path);
    free(store->verdicts);
    free(store->parent);
    memset(store, 0, sizeof *store);
}

sgm_status sgm_store_mend(sgm_store *store)
{
    struct stat facts;
    if (!store->path || fstat(store->descriptor, &facts) != 0 || facts.st_size >= store->bytes)
        return SGM_OK;
    for (int64_t page = 0; page < store->levels.pages; page++)
        store->verdicts[page] = UNTESTED;
    if (ftruncate(store->descriptor, store->bytes) != 0)
        return sgm_fail_system("%s: cannot restore the pyramid's size", store->path);
    return SGM_OK;
}

/* A file is not written through its map, where a full disk would raise SIGBUS. */
sgm_status sgm_store_write_at(const sgm_store *store, int64_t offset, const void *bytes,
                              int64_t size)
{
    if (!store->path) {
        memcpy(store->map + offset, bytes, (size_t)size);
        return SGM_OK;
    }
    for (int64_t done = 0; done < size;) {
        const ssize_t written = pwrite(store->descriptor, (const char *)bytes + done,
                                       (size_t)(size - done), offset + done);
        if (written < 0 && errno != EINTR)
            return sgm_fail_system("%s: cannot write the pyramid (XDG_CACHE_HOME moves the cache)",
                                   store->path);
        done += sgm_max(written, 0);
    }
    return SGM_OK;
}

static int64_t index_of(const sgm_store *store, int level, int64_t page)
{
    return store->levels.at[level].pages_before + page;
}

static int64_t page_bytes(const sgm_store *store, int level, int64_t page)
{
    const sgm_levels *levels = &store->levels;
    return sgm_range_size(sgm_page_buckets(levels, level, page)) * levels->bucket_bytes;
}

static char *page_start(const sgm_store *store, int level, int64_t page)
{
    return sgm_store_bucket(store, level, page * store->levels.page_buckets);
}

void sgm_store_unload(const sgm_store *store, int level, int64_t page)
{
    const int64_t end =
        page_start(store, level, page) - store->map + page_bytes(store, level, page);
    const int64_t siblings = SGM_FAN_OUT * page_bytes(store, level, 0);
    const int64_t begin = sgm_max((end - siblings) / MAPPED_AROUND - 1, 0) * MAPPED_AROUND;
    if (store->path)
        (void)madvise(store->map + begin, (size_t)(end - begin), MADV_DONTNEED);
}

static uint64_t checksum(const sgm_store *store, int level, int64_t page, const void *buckets)
{
    const uint64_t seed = (uint64_t)index_of(store, level, page);
    return XXH3_64bits_withSeed(buckets, (size_t)page_bytes(store, level, page), seed) | 1;
}

static bool is_sound(sgm_store *store, int level, int64_t page)
{
    const int64_t index = index_of(store, level, page);
    if (store->verdicts[index] == UNTESTED && store->checksums[index] != 0) {
        const bool fits =
            store->checksums[index] == checksum(store, level, page, page_start(store, level, page));
        unsigned char before = UNTESTED; /* a thread may have written it meanwhile */
        atomic_compare_exchange_strong(&store->verdicts[index], &before, fits ? SOUND : DAMAGED);
    }
    return store->verdicts[index] == SOUND;
}

static sgm_range pages_below(const sgm_store *store, int level, int64_t page)
{
    return sgm_children((sgm_range){page, page + 1}, store->levels.at[level - 1].pages);
}

static bool can_be_made(sgm_store *store, int level, int64_t page)
{
    const sgm_range below = pages_below(store, level, page);
    for (int64_t child = below.end - 1; child >= below.begin; child--)
        if (!is_sound(store, level - 1, child))
            return false;
    return true;
}

static const void *make_parent(sgm_store *store, int level, int64_t page)
{
    const sgm_levels *levels = &store->levels;
    const sgm_range own = sgm_page_buckets(levels, level, page);
    char *into = store->parent;
    for (int64_t bucket = own.begin; bucket < own.end; bucket++, into += levels->bucket_bytes) {
        const sgm_range below =
            sgm_children((sgm_range){bucket, bucket + 1}, levels->at[level - 1].buckets);
        store->methods->clear(into, levels->rows);
        store->methods->merge(into, sgm_store_bucket(store, level - 1, below.begin),
                              sgm_range_size(below), levels->rows, (sgm_range){0, levels->rows});
    }
    sgm_store_unload(store, level - 1, pages_below(store, level, page).end - 1);
    return store->parent;
}

/* The checksum comes last, so no one takes a page that is half written. */
static sgm_status write_page(sgm_store *store, int level, int64_t page, const void *buckets)
{
    SGM_TRY(sgm_store_write_at(store, page_start(store, level, page) - store->map, buckets,
                               page_bytes(store, level, page)));
    const int64_t index = index_of(store, level, page);
    const uint64_t sum = checksum(store, level, page, buckets);
    if (store->path)
        SGM_TRY(sgm_store_write_at(store, (char *)&store->checksums[index] - store->map, &sum,
                                   sizeof sum));
    else
        store->checksums[index] = sum;
    store->verdicts[index] = SOUND;
    store->grown += page_bytes(store, level, page);
    if (store->grown > store->cache_limit / LOOKS_A_LIMIT)
        make_room(store);
    return SGM_OK;
}

/* Writes a page, which above the finest level is made here, and then those that it completes. */
static sgm_status write_upwards(sgm_store *store, int level, int64_t page, const void *buckets)
{
    sgm_status status = SGM_OK;
    sgm_lock_take(&store->lock);
    for (; status == SGM_OK && level < store->levels.count; level++, page /= SGM_FAN_OUT) {
        if (is_sound(store, level, page) || (level > 0 && !can_be_made(store, level, page)))
            break;
        status =
            write_page(store, level, page, level > 0 ? make_parent(store, level, page) : buckets);
    }
    sgm_lock_release(&store->lock);
    return status;
}

bool sgm_store_is_written(const sgm_store *store, int64_t page)
{
    const enum verdict known = store->verdicts[page];
    return known == UNTESTED ? store->checksums[page] != 0 : known == SOUND;
}

int64_t sgm_store_count_missing(const sgm_store *store, sgm_range pages)
{
    int64_t missing = 0;
    for (int64_t page = pages.begin; page < pages.end; page++)
        missing += !sgm_store_is_written(store, page);
    return missing;
}

bool sgm_store_has(sgm_store *store, int level, int64_t page)
{
    if (is_sound(store, level, page))
        return true;
    /* If the disk is full, the pages below still serve. */
    if (level > 0 && can_be_made(store, level, page))
        (void)write_upwards(store, level, page, NULL);
    return store->verdicts[index_of(store, level, page)] == SOUND;
}

sgm_status sgm_store_put(sgm_store *store, int64_t page, const void *buckets)
{
    return write_upwards(store, 0, page, buckets);
}
