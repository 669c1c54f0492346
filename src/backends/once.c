#include "backends/once.h"

sgm_status sgm_start_once(sgm_once *once, sgm_status (*start)(const void *argument),
                          const void *argument)
{
    sgm_lock_take(&once->lock);
    if (!once->is_settled)
        sgm_outcome_keep(&once->outcome, start(argument));
    once->is_settled = once->outcome.status != SGM_ERROR_MEMORY;
    const sgm_status status = sgm_outcome_repeat(&once->outcome);
    sgm_lock_release(&once->lock);
    return status;
}
