#include "view/file.h"

#include "base/cache.h"
#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

/* The last character is the format's version. */
static const char magic[] = "SGMPYRA1";

#define DEFAULT_CACHE_LIMIT 20e9
#define DEFAULT_MEMORY_LIMIT (256 * SGM_MIB)

/* Of its source's size. */
#define LARGEST_SHARE 0.07

/* A file that is replaced as often as this while it is being opened is given up. */
#define ATTEMPTS 3

/* The subject's text follows it, padded with zeros to a multiple of 8 bytes. */
typedef struct header {
    char magic[8];
    char type[8];
    int64_t rows, length, span, page_buckets;
    sgm_stamp stamp;
    uint64_t text_size;
    uint64_t checksum; /* of the text, seeded with that of the fields above */
} header;

sgm_status sgm_pyramid_read_options(const sgm_pyramid_options *given, sgm_pyramid_options *options)
{
    *options = (sgm_pyramid_options)SGM_PYRAMID_DEFAULTS;
    SGM_TRY(sgm_read_options(options, sizeof *options, given));
    if ((unsigned)options->place > SGM_PYRAMID_IF_CACHED || options->cache_limit < 0 ||
        options->memory_limit < 0)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "place is %d, cache_limit %" PRId64 " and memory_limit %" PRId64
                        "; they must be an sgm_pyramid_place, and two sizes of 0 or more",
                        (int)options->place, options->cache_limit, options->memory_limit);
    if (options->memory_limit == 0)
        options->memory_limit = DEFAULT_MEMORY_LIMIT;
    if (options->cache_limit > 0)
        return SGM_OK;
    const char *text = getenv("SIGMILL_PYRAMID_LIMIT");
    double limit = DEFAULT_CACHE_LIMIT;
    if (text && *text && (sgm_parse_number(text, &limit) != SGM_OK || limit < 0))
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "SIGMILL_PYRAMID_LIMIT is '%.40s'; it must be bytes, as in 500M or 20G",
                        text);
    options->cache_limit = (int64_t)fmin(limit, (double)SGM_MAX_POSITION);
    return SGM_OK;
}

static sgm_levels levels_of(const sgm_subject *subject, int64_t span)
{
    return sgm_levels_of(subject->type, subject->rows, subject->length, span);
}

/* The finest levels that take `most` bytes at most; else, with false, the coarsest. */
static bool fit_levels(const sgm_subject *subject, int64_t header_size, double most,
                       sgm_levels *levels)
{
    for (int64_t span = SGM_LEAST_BUCKET;; span *= 2) {
        *levels = levels_of(subject, span);
        if ((double)levels->buckets * (double)levels->bucket_bytes <= most &&
            (double)sgm_store_bytes(levels, header_size) <= most)
            return true;
        if (span >= subject->length)
            return false;
    }
}

sgm_status sgm_pyramid_memory_open(const sgm_subject *subject, const sgm_pyramid_options *options,
                                   sgm_store *store)
{
    const int64_t unused_header = SGM_ALIGNMENT; /* since no map may be empty */
    const double most = fmin(LARGEST_SHARE * subject->source_bytes, (double)options->memory_limit);
    sgm_levels levels;
    (void)fit_levels(subject, unused_header, most, &levels);
    return sgm_store_start(store, &levels, unused_header, NULL, -1);
}

static int64_t header_size(const sgm_subject *subject)
{
    return sgm_round_up((int64_t)(sizeof(header) + strlen(subject->text)), 8);
}

static header header_of(const sgm_subject *subject, const sgm_levels *levels)
{
    header made = {
        .rows = levels->rows,
        .length = levels->length,
        .span = levels->at[0].span,
        .page_buckets = levels->page_buckets,
        .stamp = subject->stamp,
        .text_size = strlen(subject->text),
    };
    memcpy(made.magic, magic, sizeof made.magic);
    snprintf(made.type, sizeof made.type, "%s", sgm_type_name(levels->type));
    made.checksum = XXH3_64bits_withSeed(subject->text, made.text_size,
                                         XXH3_64bits(&made, offsetof(header, checksum)));
    return made;
}

static bool has_text(int file, const char *text)
{
    char *found = sgm_format("%s", text);
    const size_t size = strlen(text);
    const bool is_same = found && pread(file, found, size, sizeof(header)) == (ssize_t)size &&
                         memcmp(found, text, size) == 0;
    free(found);
    return is_same;
}

/* Whether the file is this subject's as it is now, and whole. */
static bool read_levels(int file, int64_t size, const sgm_subject *subject, sgm_levels *levels)
{
    header found;
    if (pread(file, &found, sizeof found, 0) != sizeof found || found.span < SGM_LEAST_BUCKET ||
        found.span > SGM_MAX_POSITION)
        return false;
    *levels = levels_of(subject, found.span);
    const header expected = header_of(subject, levels);
    return memcmp(&found, &expected, sizeof found) == 0 &&
           size == sgm_store_bytes(levels, header_size(subject)) && has_text(file, subject->text);
}

/* The checksums get real zeros, since tmpfs needs room even to read a hole through a map. The
 * header comes last. */
static sgm_status format_file(const sgm_subject *subject, const sgm_store *store)
{
    if (ftruncate(store->descriptor, store->bytes) != 0)
        return sgm_fail_system("%s: cannot make the pyramid", store->path);
    const int64_t size = store->buckets - store->map;
    char *start = sgm_allocate(size, 1);
    if (!start)
        return SGM_ERROR_MEMORY;
    const header made = header_of(subject, &store->levels);
    memcpy(start + sizeof made, subject->text, made.text_size);
    const sgm_status status = sgm_store_write_at(store, 0, start, size);
    free(start);
    SGM_TRY(status);
    return sgm_store_write_at(store, 0, &made, sizeof made);
}

typedef enum finding {
    USABLE,
    REMOVED, /* it was stale or damaged */
    FAILED,
} finding;

/* If it was replaced while its lock was awaited, its name belongs to a newer file. */
static void remove_if_named(int file, const char *path)
{
    struct stat facts;
    if (fstat(file, &facts) == 0 && facts.st_nlink > 0)
        unlink(path);
}

/* `fresh` are the levels of a new file, or NULL if none may be made. A file is never changed into
 * another, since some process may be using it. */
static finding take_file(const char *path, const sgm_subject *subject, const sgm_levels *fresh,
                         sgm_store *store)
{
    const int file = open(path, O_RDWR | O_CLOEXEC | (fresh ? O_CREAT : 0), S_IRUSR | S_IWUSR);
    if (file < 0)
        return FAILED;
    /* Without locks, two who start at once may each end up with a file of their own. */
    (void)flock(file, LOCK_EX);
    const int64_t size = lseek(file, 0, SEEK_END);
    const bool is_new = fresh && size == 0;
    sgm_levels levels;
    if (!is_new && !read_levels(file, size, subject, &levels)) {
        if (size > 0)
            remove_if_named(file, path);
        close(file);
        return REMOVED;
    }
    sgm_status status =
        sgm_store_start(store, is_new ? fresh : &levels, header_size(subject), path, file);
    if (status == SGM_OK && is_new)
        status = format_file(subject, store);
    (void)futimens(file, NULL);
    (void)flock(file, LOCK_UN);
    if (status == SGM_OK)
        return USABLE;
    if (is_new)
        unlink(path);
    sgm_store_release(store);
    return FAILED;
}

static bool find_path(const sgm_subject *subject, char *path)
{
    return subject->text && sgm_cache_path("pyramids", subject->text, path);
}

void sgm_pyramid_file_remove(const sgm_subject *subject)
{
    char path[PATH_MAX];
    if (find_path(subject, path))
        unlink(path);
}

bool sgm_pyramid_file_open(const sgm_subject *subject, const sgm_pyramid_options *options,
                           sgm_store *store)
{
    char path[PATH_MAX];
    if (!find_path(subject, path))
        return false;
    const double most = fmin(LARGEST_SHARE * subject->source_bytes, (double)options->cache_limit);
    sgm_levels fresh;
    const bool may_make = options->place == SGM_PYRAMID_IN_CACHE &&
                          fit_levels(subject, header_size(subject), most, &fresh);
    if (may_make)
        sgm_cache_make_folders(path);
    finding found = REMOVED;
    for (int i = 0; i < ATTEMPTS && found == REMOVED; i++)
        found = take_file(path, subject, may_make ? &fresh : NULL, store);
    if (found == USABLE)
        sgm_store_keep_within(store, options->cache_limit, may_make);
    return found == USABLE;
}

void sgm_pyramid_file_stamp(const sgm_subject *subject, const sgm_store *store)
{
    const header made = header_of(subject, &store->levels);
    if ((double)store->bytes > LARGEST_SHARE * (double)subject->stamp.bytes ||
        sgm_store_write_at(store, 0, &made, sizeof made) != SGM_OK)
        unlink(store->path);
}
