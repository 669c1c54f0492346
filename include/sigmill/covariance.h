/* Covariance, and what is made from it. */
#ifndef SIGMILL_COVARIANCE_H
#define SIGMILL_COVARIANCE_H

#include "sigmill/plan.h"

#endif
