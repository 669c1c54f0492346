/* Printing into memory. */
#ifndef SGM_BASE_PRINTING_H
#define SGM_BASE_PRINTING_H

#include <stdio.h>

/* As open_memstream(), but fclose() fails if any text was lost for lack of memory. The caller frees
 * *text in any case. */
FILE *sgm_open_text(char **text, size_t *size);

#endif
