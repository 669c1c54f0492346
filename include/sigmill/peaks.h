/* Peaks and other events. */
#ifndef SIGMILL_PEAKS_H
#define SIGMILL_PEAKS_H

#include "sigmill/plan.h"

#endif
