#include "support/medians.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

double reference_median(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (isnan(values[i]))
            return NAN;
    qsort(values, (size_t)count, sizeof *values, compare);
    return count % 2 ? values[count / 2] : (values[count / 2 - 1] + values[count / 2]) / 2;
}

static void fill_stretch(exact *values, int64_t count, exact value)
{
    const int64_t first = random_between(0, count - 1);
    const int64_t end = random_between(first, count);
    for (int64_t i = first; i < end; i++)
        values[i] = value;
}

exact *awkward_values(int64_t count)
{
    static const exact holes[] = {INFINITY, -INFINITY, NAN, INFINITY};
    exact *values = noise_values(count, 4);
    if (count == 0)
        return values;
    if (one_in(3))
        for (int64_t i = 0; i < count; i++)
            values[i] = roundl(values[i]);
    if (one_in(5))
        fill_stretch(values, count, 0);
    if (one_in(8))
        fill_stretch(values, count, one_in(2) ? INFINITY : -INFINITY);
    for (int i = one_in(3) ? SGM_COUNT_OF(holes) : 0; i-- > 0;)
        values[random_between(0, count - 1)] = holes[i];
    return values;
}
