/* Picking a plan's candidate. */
#ifndef SGM_PLAN_TUNER_H
#define SGM_PLAN_TUNER_H

#include "plan/plan.h"

/* Picks among the plan's listed candidates. Measuring fills in their times, and declines those
 * that fail or that disagree with the simplest. */
sgm_status sgm_tuner_choose(sgm_plan *plan, sgm_tune tune, int *index);

#endif
