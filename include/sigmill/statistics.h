/* Statistics of each channel. */
#ifndef SIGMILL_STATISTICS_H
#define SIGMILL_STATISTICS_H

#include "sigmill/plan.h"

#endif
