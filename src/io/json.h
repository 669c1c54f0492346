/* JSON, guarded against what Jansson does when memory runs out: it drops characters from what it
 * reads or writes, or reports an error of syntax. */
#ifndef SGM_IO_JSON_H
#define SGM_IO_JSON_H

#include "sigmill/status.h"

#include <jansson.h>

/* Fails only for lack of memory. Text that is not JSON leaves *root NULL, and fills `error`. */
sgm_status sgm_json_parse(const char *text, size_t size, size_t flags, json_t **root,
                          json_error_t *error);

/* The caller frees the text. NULL if memory ran out. */
char *sgm_json_print(const json_t *root, size_t flags);

#endif
