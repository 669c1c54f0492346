#include "cytometry/robust.h"

#include "ops/density/density.h"

#define MAD_TO_DEVIATION 1.4826

double sgm_median_of(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    const double lower = sgm_quickselect(values, count, (count - 1) / 2);
    if (count % 2)
        return lower;
    double upper = INFINITY;
    for (int64_t i = count / 2; i < count; i++)
        upper = values[i] < upper ? values[i] : upper;
    return lower / 2 + upper / 2;
}

sgm_band sgm_mad_band(double *values, int64_t count, double mads)
{
    const double median = sgm_median_of(values, count);
    if (!isfinite(median))
        return (sgm_band){median, median};
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    const double reach = sgm_rounded_product(mads, MAD_TO_DEVIATION * sgm_median_of(values, count));
    return (sgm_band){median - reach, median + reach};
}
