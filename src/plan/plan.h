/* The inside of a plan. */
#ifndef SGM_PLAN_PLAN_H
#define SGM_PLAN_PLAN_H

#include "plan/operation.h"

struct sgm_plan {
    sgm_problem problem;
    sgm_solver solver;
    sgm_candidate_info candidates[SGM_MAX_CANDIDATES];
    int candidate_count;
};

/* The solver for a plan's candidate, not yet prepared. */
sgm_solver sgm_solver_for(const sgm_plan *plan, int index);

/* Release it even if this fails. */
sgm_status sgm_solver_prepare(sgm_solver *solver);
void sgm_solver_release(sgm_solver *solver);

static inline int sgm_operand_count(const sgm_problem *problem)
{
    return problem->inputs + problem->outputs;
}

#endif
