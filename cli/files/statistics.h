/* The least, greatest and mean value of each channel. */
#ifndef CLI_STATISTICS_H
#define CLI_STATISTICS_H

#include "files/input.h"

/* Over the finite values; NaN if there are none. */
typedef struct statistics {
    double min;
    double max;
    double mean;
    int64_t non_finite;
} statistics;

/* Gives one entry for each of the signal's value_rows(). Free the list, also after a failure. */
outcome compute_statistics(input *source, statistics **rows);

#endif
