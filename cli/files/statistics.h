/* The moments of each channel in float64, without the rounding of a float32 pipeline. */
#ifndef CLI_STATISTICS_H
#define CLI_STATISTICS_H

#include "files/input.h"
#include "sigmill/statistics.h"

/* Gives one entry for each of the signal's value_rows(). Free the list, also after a failure. */
outcome compute_statistics(input *source, sgm_moments **rows);

#endif
