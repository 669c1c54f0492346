#ifndef CLI_QUANTILE_H
#define CLI_QUANTILE_H

#include <stdint.h>

void sort_values(double *values, int64_t count);

/* Sorts the values, and gives the one that `share` (less than 1) of them lie below; 0 for none. */
double quantile(double *values, int64_t count, double share);

#endif
