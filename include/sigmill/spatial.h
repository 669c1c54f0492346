/* Operators across channels. */
#ifndef SIGMILL_SPATIAL_H
#define SIGMILL_SPATIAL_H

#include "sigmill/plan.h"

#endif
