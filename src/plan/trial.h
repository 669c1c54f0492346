/* The tuner's trial: a piece of the problem, on scratch buffers full of noise. */
#ifndef SGM_PLAN_TRIAL_H
#define SGM_PLAN_TRIAL_H

#include "plan/plan.h"

typedef struct sgm_trial {
    sgm_queue *queue;
    sgm_buffer *buffers[SGM_MAX_OPERANDS];
    sgm_piece piece;
    /* The ends of each output, as the first solver that was checked gave them. */
    void *reference[SGM_MAX_OPERANDS];
} sgm_trial;

/* For the solver's problem and device. Close it even if this fails. */
sgm_status sgm_trial_open(const sgm_solver *solver, sgm_trial *trial);
void sgm_trial_close(sgm_trial *trial);

/* Runs a prepared solver, and compares its results with those of the first one. */
sgm_status sgm_trial_check(sgm_trial *trial, const sgm_solver *solver, bool *agrees);

sgm_status sgm_trial_time(sgm_trial *trial, const sgm_solver *solver, double *seconds);

#endif
