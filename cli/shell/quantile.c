#include "shell/quantile.h"

#include <stdlib.h>

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, int64_t count, double share)
{
    qsort(values, (size_t)count, sizeof *values, compare);
    return count > 0 ? values[(int64_t)(share * (double)count)] : 0;
}
