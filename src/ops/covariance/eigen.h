/* The symmetric eigenproblem, for those who would know early that it cannot be solved. */
#ifndef SGM_COVARIANCE_EIGEN_H
#define SGM_COVARIANCE_EIGEN_H

#include "sigmill/covariance.h"

/* Loads LAPACKE, or says how to install it. */
sgm_status sgm_eigen_load(void);

/* Checks a matrix's size, and that its upper triangle is finite. */
sgm_status sgm_check_symmetric(const double *matrix, int64_t side);

#endif
