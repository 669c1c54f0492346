#include "io/json.h"

#include "base/memory.h"

#include <errno.h>

typedef struct feed {
    const char *next, *end;
    bool is_suspect;
} feed;

/* Only errno tells of a failed allocation, and each number clears it, so it is read at each byte.
 */
static size_t next_byte(void *buffer, size_t room, void *user)
{
    (void)room;
    feed *own = user;
    own->is_suspect |= errno == ENOMEM;
    if (own->next == own->end)
        return 0;
    *(char *)buffer = *own->next++;
    return 1;
}

sgm_status sgm_json_parse(const char *text, size_t size, size_t flags, json_t **root,
                          json_error_t *error)
{
    feed own = {text, text + size, false};
    errno = 0;
    *root = json_load_callback(next_byte, &own, flags, error);
    if (!own.is_suspect && errno != ENOMEM)
        return SGM_OK;
    /* An allocation that succeeds at its second attempt sets errno too. */
    json_t *again = *root ? json_loadb(text, size, flags, error) : NULL;
    const bool is_sound = again && json_equal(*root, again);
    json_decref(again);
    if (is_sound)
        return SGM_OK;
    json_decref(*root);
    *root = NULL;
    return sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not hold the metadata");
}

char *sgm_json_print(const json_t *root, size_t flags)
{
    const size_t size = json_dumpb(root, NULL, 0, flags);
    char *text = size > 0 ? sgm_allocate(1, size + 1) : NULL;
    if (text && json_dumpb(root, text, size, flags) == size)
        return text;
    free(text);
    return NULL;
}
