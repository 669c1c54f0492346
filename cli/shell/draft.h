/* Text that is gathered in memory. glibc's open_memstream() will not do: when it cannot grow, it
 * drops the text and reports no error. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include "shell/report.h"

/* It starts as zeros. Adding needs no checks, since take_text() tells if anything was lost. */
typedef struct draft {
    char *text;
    size_t size, room;
    bool is_spoilt;
} draft;

void add_bytes(draft *own, const char *bytes, size_t size);
void add_text(draft *own, const char *text);
void add_formatted(draft *own, const char *format, ...) FORMATS(2, 3);

/* Ends the draft, and gives its `size` bytes as a string to free(); NULL if memory ran out. */
char *take_text(draft *own);

#endif
