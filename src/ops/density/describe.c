/* A set's count, extremes, moments and quartiles, rounded as R rounds them. */
#include "ops/density/cpu.h"

#include <float.h>

/* By Cantelli's inequality, no quartile is further from the mean than sqrt(3) deviations. */
#define QUARTILE_DEVIATIONS 1.75

static double deviation_of(sgm_set *set, const double *summary)
{
    /* A power of two keeps the squares within range, and changes none of their bits. */
    const double range = summary[SGM_DENSITY_MAX] - summary[SGM_DENSITY_MIN];
    const double unit = ldexp(1, -ilogb(fmin(fmax(range, DBL_MIN), 1 / DBL_MIN)));
    long double total = 0;
    for (int64_t block = 0; sgm_set_read(set, block); block++)
        total += set->kernels->squares(set->block, set->count, summary[SGM_DENSITY_MEAN], unit);
    return sqrt((double)(total / (summary[SGM_DENSITY_COUNT] - 1))) / unit;
}

static double between(double low, double high, double share)
{
    if (share == 0 || low == high)
        return low;
    return sgm_rounded_product(1 - share, low) + sgm_rounded_product(share, high);
}

static void find_quartiles(sgm_set *set, int64_t count, sgm_select_scratch *scratch,
                           double *summary)
{
    const double reach = QUARTILE_DEVIATIONS * summary[SGM_DENSITY_DEVIATION];
    double low = fmax(summary[SGM_DENSITY_MIN], summary[SGM_DENSITY_MEAN] - reach);
    double high = fmin(summary[SGM_DENSITY_MAX], summary[SGM_DENSITY_MEAN] + reach);
    if (!(low < high)) {
        low = summary[SGM_DENSITY_MIN];
        high = summary[SGM_DENSITY_MAX];
    }
    /* Among very few values, a quartile's neighbours may come before those of the last one. */
    int64_t ranks[SGM_SET_RANKS];
    int places[SGM_SET_RANKS];
    int used = 0;
    for (int i = 0; i < SGM_SET_RANKS; i++) {
        const int64_t rank = (count - 1) * (i / 2 + 1) / 4 + i % 2;
        if (used == 0 || rank > ranks[used - 1])
            ranks[used++] = rank;
        places[i] = used - 1 - (rank < ranks[used - 1]);
    }
    double values[SGM_SET_RANKS];
    sgm_set_select(set, low, high, ranks, used, scratch, values);
    for (int i = 0; i < SGM_SET_RANKS; i += 2)
        summary[SGM_DENSITY_LOWER_QUARTILE + i / 2] = between(
            values[places[i]], values[places[i + 1]], (double)((count - 1) * (i / 2 + 1) % 4) / 4);
}

void sgm_set_describe(sgm_set *set, sgm_select_scratch *scratch, double *summary)
{
    int64_t count = 0;
    double least = INFINITY;
    double most = -INFINITY;
    long double total = 0;
    for (int64_t block = 0; sgm_set_read(set, block); block++) {
        total += set->kernels->survey(set->block, set->count, &least, &most);
        count += set->count;
    }
    summary[SGM_DENSITY_COUNT] = (double)count;
    for (int field = SGM_DENSITY_MIN; field <= SGM_DENSITY_MEAN; field++)
        summary[field] = count > 0 ? least : NAN;
    summary[SGM_DENSITY_DEVIATION] = count > 1 ? 0 : NAN;
    if (!(most - least > 0))
        return;
    summary[SGM_DENSITY_MAX] = most;
    summary[SGM_DENSITY_MEAN] = (double)(total / count);
    summary[SGM_DENSITY_DEVIATION] = deviation_of(set, summary);
    find_quartiles(set, count, scratch, summary);
}
