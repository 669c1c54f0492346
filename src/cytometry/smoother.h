/* The cubic smoothing spline that R's smooth.spline() fits to evenly spaced points with spar = 0.5.
 * Its matrix depends only on their number, so it is factored once for all columns. */
#ifndef SGM_CYTOMETRY_SMOOTHER_H
#define SGM_CYTOMETRY_SMOOTHER_H

#include "sigmill/status.h"

/* A cubic spline has this many basis functions at any place, and needs as many points. */
#define SGM_SPLINE_ORDER 4

typedef struct sgm_smoother sgm_smoother;

sgm_status sgm_smoother_create(int64_t points, sgm_smoother **smoother);
void sgm_smoother_free(sgm_smoother *smoother);

/* In place. */
void sgm_smoother_apply(sgm_smoother *smoother, double *values);

#endif
