/* Checks of the frequencies that a filter is designed for. */
#ifndef SGM_DESIGN_CUTOFFS_H
#define SGM_DESIGN_CUTOFFS_H

#include "sigmill/status.h"

sgm_status sgm_check_rate(double rate);

/* They must rise, inside (0, rate / 2). `noun` is what a message calls one. */
sgm_status sgm_check_cutoffs(const char *noun, const double *cutoffs, int count, double rate);

#endif
