/* The surface Laplacian of a spherical spline (Perrin, Pernier, Bertrand and Echallier, 1989). */
#ifndef SGM_DESIGN_SPLINE_H
#define SGM_DESIGN_SPLINE_H

#include "sigmill/status.h"

/* The design takes time in proportion to the cube of this. */
#define SGM_MAX_SPLINE_SITES 1024

typedef struct sgm_spline {
    int64_t count;
    const double *positions; /* [count, 3]; only their directions from the fitted centre count */
    const bool *excluded;    /* sites that the spline does not go through */
    double stiffness;        /* the order m */
    double smoothing;        /* lambda, which is added to the diagonal */
    double radius;
} sgm_spline;

/* Fills [count, count] with the matrix that gives the negated Laplacian at each site. */
sgm_status sgm_spline_laplacian(const sgm_spline *spline, double *weights);

#endif
