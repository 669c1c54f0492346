/* The driver, which runs every call. */
#ifndef SGM_PLAN_DRIVER_H
#define SGM_PLAN_DRIVER_H

#include "plan/plan.h"

/* sgm_submit(), for a call of this library's own size. */
sgm_status sgm_drive(const sgm_solver *solver, const sgm_call *call);

#endif
