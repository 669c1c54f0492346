/* Fractional delays, for the stages that are one. */
#ifndef SGM_FIR_DELAY_H
#define SGM_FIR_DELAY_H

#include "ops/fir/fir.h"
#include "sigmill/delay.h"

/* As many as a GPU applies at the speed of a copy. */
#define SGM_DELAY_TAPS 32

/* The reach of the delays together, which also checks them. */
sgm_status sgm_delay_reach(const sgm_delay_options *options, sgm_reach *reach);

/* sgm_delay_plan(), short of making the plan. */
sgm_status sgm_delay_problem(const sgm_array *input, const sgm_delay_options *options,
                             sgm_problem *problem);

#endif
