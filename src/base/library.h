/* Loading drivers and compilers at run time. */
#ifndef SGM_BASE_LIBRARY_H
#define SGM_BASE_LIBRARY_H

#include "base/error.h"

/* A wheel has this beside its other libraries. It depends on the wheel's LAPACKE and OpenBLAS. */
#define SGM_BUNDLED_BLAS "libsigmill_blas.so"

/* A function to look up, and where in a table of function pointers it goes. */
typedef struct sgm_symbol {
    const char *name;
    size_t offset;
} sgm_symbol;

/* Loads the first of `files` (ending with NULL) that opens, and fills `table` from it. It stays
 * loaded, since drivers do not survive being unloaded. */
sgm_status sgm_library_load(const char *const *files, const sgm_symbol *symbols, int symbol_count,
                            void *table);

/* The outcome of something that is tried once for the whole process. */
typedef struct sgm_outcome {
    sgm_status status;
    char message[SGM_MESSAGE_SIZE];
} sgm_outcome;

/* Keeps `status` with this thread's message. */
void sgm_outcome_keep(sgm_outcome *outcome, sgm_status status);

/* Returns the status again, with its message if it was a failure. */
sgm_status sgm_outcome_repeat(const sgm_outcome *outcome);

#endif
