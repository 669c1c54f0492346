/* A pyramid that is removed while it is in use lives on, without a name, until it is closed. */
#include "view/evict.h"

#include "base/memory.h"
#include "view/subject.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_BYTES 512 /* the unit of st_blocks */
#define NAME_LENGTH 16

typedef struct entry {
    const char *name;
    int64_t bytes; /* on the disk, which for an unfinished one is less than its size */
    uint64_t opened;
} entry;

static int is_pyramid(const struct dirent *item)
{
    return strspn(item->d_name, "0123456789abcdef") == NAME_LENGTH && !item->d_name[NAME_LENGTH];
}

static int newest_first(const void *a, const void *b)
{
    const uint64_t first = ((const entry *)a)->opened;
    const uint64_t second = ((const entry *)b)->opened;
    return (first < second) - (first > second);
}

static void remove_oldest(int folder, struct dirent **items, int count, const char *kept,
                          int64_t room)
{
    entry *entries = sgm_allocate(count, sizeof *entries);
    if (!entries)
        return;
    int found = 0;
    for (int i = 0; i < count; i++) {
        struct stat facts;
        const char *name = items[i]->d_name;
        if (strcmp(name, kept) != 0 && fstatat(folder, name, &facts, 0) == 0)
            entries[found++] =
                (entry){name, facts.st_blocks * BLOCK_BYTES, sgm_stamp_of(&facts).modified};
    }
    qsort(entries, (size_t)found, sizeof *entries, newest_first);
    for (int i = 0; i < found; i++) {
        room -= entries[i].bytes;
        if (room < 0)
            unlinkat(folder, entries[i].name, 0);
    }
    free(entries);
}

void sgm_pyramid_make_room(const char *path, int64_t room)
{
    const char *name = strrchr(path, '/') + 1;
    char folder_path[PATH_MAX];
    snprintf(folder_path, sizeof folder_path, "%.*s", (int)(name - path), path);
    const int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    struct dirent **items = NULL;
    const int count = scandir(folder_path, &items, is_pyramid, NULL);
    if (count > 0)
        remove_oldest(folder, items, count, name, room);
    for (int i = 0; i < count; i++)
        free(items[i]);
    free(items);
    close(folder);
}
