/* Printing into memory. */
#ifndef SGM_BASE_PRINTING_H
#define SGM_BASE_PRINTING_H

#include <stdbool.h>
#include <stdio.h>

/* As open_memstream(). The caller frees *text in any case. */
FILE *sgm_open_text(char **text, size_t *size);

/* False if any text was lost for lack of memory. */
bool sgm_close_text(FILE *file);

#endif
