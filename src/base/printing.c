#include "base/printing.h"

#include <stdlib.h>
#include <string.h>

/* When glibc's open_memstream() cannot grow, it drops the text and reports no error. */
#ifdef __GLIBC__
typedef struct printout {
    char **text;
    size_t *size;
    bool is_spoilt;
} printout;

static ssize_t append(void *cookie, const char *bytes, size_t size)
{
    printout *own = cookie;
    char *text = realloc(*own->text, *own->size + size + 1);
    own->is_spoilt |= !text;
    if (!text)
        return 0;
    memcpy(text + *own->size, bytes, size);
    *own->text = text;
    *own->size += size;
    text[*own->size] = '\0';
    return (ssize_t)size;
}

static int finish(void *cookie)
{
    append(cookie, "", 0);
    const bool is_spoilt = ((printout *)cookie)->is_spoilt;
    free(cookie);
    return is_spoilt ? EOF : 0;
}

FILE *sgm_open_text(char **text, size_t *size)
{
    *text = NULL;
    *size = 0;
    printout *own = malloc(sizeof *own);
    if (!own)
        return NULL;
    *own = (printout){text, size, false};
    FILE *file = fopencookie(own, "w", (cookie_io_functions_t){.write = append, .close = finish});
    if (!file)
        free(own);
    return file;
}
#else
FILE *sgm_open_text(char **text, size_t *size)
{
    return open_memstream(text, size);
}
#endif

bool sgm_close_text(FILE *file)
{
    const bool is_spoilt = ferror(file);
    return fclose(file) == 0 && !is_spoilt;
}
