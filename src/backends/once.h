/* Starting a driver or a compiler once for the whole process. */
#ifndef SGM_BACKENDS_ONCE_H
#define SGM_BACKENDS_ONCE_H

#include "base/fork.h"
#include "base/library.h"

/* Zeroed memory is one that has not run. */
typedef struct sgm_once {
    sgm_lock lock;
    bool is_settled;
    sgm_outcome outcome;
} sgm_once;

/* The first call runs `start`, and the later ones repeat its outcome. A lack of memory may pass, so
 * after that it runs again. */
sgm_status sgm_start_once(sgm_once *once, sgm_status (*start)(const void *argument),
                          const void *argument);

#endif
