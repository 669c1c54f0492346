#include "shell/quantile.h"

#include <stdlib.h>

static int compare(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_values(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, compare);
}

double quantile(double *values, int64_t count, double share)
{
    sort_values(values, count);
    return count > 0 ? values[(int64_t)(share * (double)count)] : 0;
}
