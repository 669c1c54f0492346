/* Host memory. Each function returns NULL and sets the message when there is none; the caller
 * returns SGM_ERROR_MEMORY. Release everything with free(). */
#ifndef SGM_BASE_MEMORY_H
#define SGM_BASE_MEMORY_H

#include "base/error.h"

#include <stdlib.h>

/* A cache line, which is also the widest vector. */
#define SGM_ALIGNMENT 64

/* `count` zeroed items; the product is checked. */
void *sgm_allocate(int64_t count, size_t size);

/* `count` uninitialised items at a multiple of SGM_ALIGNMENT, for samples. */
void *sgm_allocate_samples(int64_t count, size_t size);

/* Room for `count` items, with those of `memory`, which may be NULL and is kept if this fails. */
void *sgm_reallocate(void *memory, int64_t count, size_t size);

/* A new string. */
char *sgm_format(const char *format, ...) SGM_PRINTF(1);

#endif
