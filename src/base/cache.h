/* The disk cache, under $XDG_CACHE_HOME/sigmill or ~/.cache/sigmill. It never fails: an entry that
 * is missing, damaged or of another version is a miss, and one that cannot be written is dropped.
 */
#ifndef SGM_BASE_CACHE_H
#define SGM_BASE_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct sgm_blob {
    void *data; /* release with free() */
    size_t size;
} sgm_blob;

#define SGM_HASH_START UINT64_C(0xcbf29ce484222325)

/* Continues a 64-bit FNV-1a hash, which tells texts apart but resists no attacker. */
uint64_t sgm_hash(uint64_t hash, const void *data, size_t size);

/* `shelf` is the folder for one kind of entry. A zero byte follows the value's data. */
bool sgm_cache_read(const char *shelf, const char *key, sgm_blob *value);
void sgm_cache_write(const char *shelf, const char *key, const void *data, size_t size);

/* For files in a format of their own: an entry's path, of up to PATH_MAX bytes, unless there is no
 * cache; and making the folders that lead to it. */
bool sgm_cache_path(const char *shelf, const char *key, char *path);
void sgm_cache_make_folders(char *path);

#endif
