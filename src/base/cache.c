/* An entry is one file, named by its key's hash: a header, the key, then the value. */
#include "base/cache.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The last character is the format's version. */
static const char magic[] = "SGMCACH1";

#define MAX_ENTRY_BYTES (64 * SGM_MIB)

typedef struct entry_header {
    char magic[8];
    uint64_t key_size, value_size;
    uint64_t checksum; /* of the key and the value */
} entry_header;

uint64_t sgm_hash(uint64_t hash, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

bool sgm_cache_path(const char *shelf, const char *key, char *path)
{
    const char *root = getenv("XDG_CACHE_HOME");
    const char *below = "";
    /* The XDG specification has relative paths ignored. */
    if (!root || root[0] != '/') {
        root = getenv("HOME");
        below = "/.cache";
    }
    return root && root[0] == '/' &&
           snprintf(path, PATH_MAX, "%s%s/sigmill/%s/%016" PRIx64, root, below, shelf,
                    sgm_hash(SGM_HASH_START, key, strlen(key))) < PATH_MAX;
}

static entry_header header_for(const char *key, const void *data, size_t size)
{
    entry_header header = {.key_size = strlen(key), .value_size = size};
    memcpy(header.magic, magic, sizeof header.magic);
    header.checksum = sgm_hash(sgm_hash(SGM_HASH_START, key, header.key_size), data, size);
    return header;
}

static bool read_entry(FILE *file, const char *key, sgm_blob *value)
{
    entry_header header;
    const size_t key_size = strlen(key);
    if (fread(&header, sizeof header, 1, file) != 1 || header.value_size > MAX_ENTRY_BYTES)
        return false;
    const size_t size = header.value_size;
    char *body = sgm_allocate(1, key_size + size + 1);
    if (body && fread(body, 1, key_size + size, file) == key_size + size &&
        memcmp(body, key, key_size) == 0) {
        memmove(body, body + key_size, size + 1);
        const entry_header expected = header_for(key, body, size);
        if (memcmp(&header, &expected, sizeof header) == 0) {
            *value = (sgm_blob){body, size};
            return true;
        }
    }
    free(body);
    return false;
}

bool sgm_cache_read(const char *shelf, const char *key, sgm_blob *value)
{
    char path[PATH_MAX];
    FILE *file = sgm_cache_path(shelf, key, path) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    const bool found = read_entry(file, key, value);
    fclose(file);
    return found;
}

void sgm_cache_make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool write_all(int file, const void *data, size_t size)
{
    return write(file, data, size) == (ssize_t)size;
}

void sgm_cache_write(const char *shelf, const char *key, const void *data, size_t size)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX + 8];
    if (size > MAX_ENTRY_BYTES || !sgm_cache_path(shelf, key, path))
        return;
    sgm_cache_make_folders(path);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int file = mkstemp(temporary);
    if (file < 0)
        return;
    const entry_header header = header_for(key, data, size);
    const bool written = write_all(file, &header, sizeof header) &&
                         write_all(file, key, header.key_size) && write_all(file, data, size);
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}
