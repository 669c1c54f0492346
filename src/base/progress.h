/* Telling a caller how far a long call has come. */
#ifndef SGM_BASE_PROGRESS_H
#define SGM_BASE_PROGRESS_H

#include "base/error.h"

/* `progress` may be NULL. Fails if the caller wants to cancel. */
static inline sgm_status sgm_report(sgm_progress progress, void *user, double fraction)
{
    if (progress && !progress(user, fraction))
        return sgm_fail(SGM_ERROR_CANCELLED, "cancelled");
    return SGM_OK;
}

#endif
