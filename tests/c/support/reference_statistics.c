#include "support/reference_statistics.h"

#include <float.h>
#include <stdlib.h>

static exact awkward_value(int kind, sgm_type type, int64_t t, exact noise)
{
    switch (kind) {
    case 0:
        return noise + (type == SGM_F32 ? 1e6 : -1e14);
    case 1:
        return roundl(2 * noise);
    case 2:
        return (exact)(100 - t);
    case 3:
        return t == 0 ? 1e6 : noise;
    case 4:
        return ldexpl(noise, (int)random_between(-40, 40));
    case 5:
        return 0.1;
    case 6:
        return noise + (t % 2 ? 50 : -50);
    default:
        return noise;
    }
}

exact *awkward_rows(sgm_type type, int64_t rows, int64_t samples)
{
    static const exact oddities[] = {NAN, -NAN, INFINITY, -INFINITY};
    static const int rarities[] = {0, 0, 0, 0, 1, 2, 300, 300};
    exact *values = noise_values(rows * samples, 1);
    for (exact *row = values; row < values + rows * samples; row += samples) {
        const int kind = (int)random_between(0, 8);
        const int rarity = random_of(rarities);
        for (int64_t t = 0; t < samples; t++)
            row[t] = rarity > 0 && one_in(rarity) ? random_of(oddities)
                                                  : awkward_value(kind, type, t, row[t]);
    }
    return values;
}

static exact *finite_values(test_row row, int64_t *count)
{
    exact *kept = noise_values(row.samples, 0);
    *count = 0;
    for (int64_t t = 0; t < row.samples; t++)
        if (isfinite(row.values[t]))
            kept[(*count)++] = row.values[t];
    return kept;
}

static exact held(sgm_type type, exact value)
{
    return type == SGM_F32 ? (float)value : (double)value;
}

void check_moments(test_row row, sgm_moments got)
{
    int64_t count = 0;
    exact *x = finite_values(row, &count);
    exact ends[2] = {NAN, NAN};
    exact mean = 0;
    for (int64_t t = 0; t < count; t++) {
        ends[0] = fminl(ends[0], x[t]);
        ends[1] = fmaxl(ends[1], x[t]);
        mean += x[t] / (exact)count;
    }
    mean = fminl(fmaxl(mean, ends[0]), ends[1]);
    exact rest = 0;
    exact variance = 0;
    for (int64_t t = 0; t < count; t++)
        rest += (x[t] - mean) / (exact)count;
    for (int64_t t = 0; t < count; t++)
        variance += (x[t] - mean - rest) * (x[t] - mean - rest);
    free(x);
    variance /= (exact)count;
    const exact rms = sqrtl((mean + rest) * (mean + rest) + variance);

    check(got.count == count, "the count is %ld; it should be %ld", (long)got.count, (long)count);
    check_equal((const exact[]){got.min, got.max}, ends, 2);
    const double bound = accuracy_of(row.type);
    check_close(&(exact){got.variance}, &variance, 1, bound, 0);
    check_close(&(exact){got.rms}, &rms, 1, bound, 0);
    /* The mean's error is small beside the spread, however large the offset. */
    const exact error = (got.mean - mean) + (got.mean_rest - rest);
    check(count > 0 ? fabsl(error) <= bound / 4 * sqrtl(variance) + 1e-22L * fabsl(mean)
                    : isnan(got.mean),
          "the mean is %.17g, which is off by %Lg; the variance is %Lg", got.mean, error, variance);
}

static int compare(const void *a, const void *b)
{
    return (*(const exact *)a > *(const exact *)b) - (*(const exact *)a < *(const exact *)b);
}

/* Gives the quantile, and how far from it a result in the type may be. */
static exact quantile_of(sgm_type type, const exact *sorted, int64_t count, double share,
                         exact *slack)
{
    *slack = 0;
    if (count == 0)
        return NAN;
    const double place = share * (double)(count - 1);
    const exact low = sorted[(int64_t)place];
    const exact high = sorted[(int64_t)ceil(place)];
    const exact fraction = place - floor(place);
    if (low == high || share == 0.5)
        return type == SGM_F32 ? (float)low / 2 + (float)high / 2
                               : (double)low / 2 + (double)high / 2;
    *slack = 2 * (type == SGM_F32 ? FLT_EPSILON : DBL_EPSILON) * fmaxl(fabsl(low), fabsl(high));
    return low * (1 - fraction) + high * fraction;
}

void check_quantiles(test_row row, sgm_quantile_kind kind, const double *shares, int64_t count,
                     const exact *got)
{
    int64_t kept = 0;
    exact *x = finite_values(row, &kept);
    exact slack = 0;
    qsort(x, (size_t)kept, sizeof *x, compare);
    if (kind != SGM_QUANTILES) {
        const double centre =
            kind == SGM_MAD ? (double)quantile_of(row.type, x, kept, 0.5, &slack) : 0;
        for (int64_t t = 0; t < kept; t++)
            x[t] = row.type == SGM_F32 ? fabsf((float)x[t] - (float)centre)
                                       : fabs((double)x[t] - centre);
        qsort(x, (size_t)kept, sizeof *x, compare);
    }
    for (int64_t i = 0; i < sgm_max(count, 1); i++) {
        exact wanted = quantile_of(row.type, x, kept, count > 0 ? shares[i] : 0.5, &slack);
        if (kind == SGM_NOISE) {
            wanted /= 0.6745;
            slack = 2 * (row.type == SGM_F32 ? FLT_EPSILON : DBL_EPSILON) * wanted;
        }
        check(kept > 0 ? fabsl(held(row.type, got[i]) - wanted) <= slack : isnan(got[i]),
              "result %ld of kind %d is %.17Lg; it should be %.17Lg", (long)i, kind, got[i],
              wanted);
    }
    free(x);
}

void check_histogram(test_row row, double low, double high, int64_t bins, const exact *got)
{
    const double first = low == high ? low - 0.5 : low;
    const double last = low == high ? high + 0.5 : high;
    exact *edges = noise_values(bins, 0);
    exact *wanted = noise_values(bins, 0);
    for (int64_t i = 0; i < bins; i++) {
        const volatile double way = (double)i * ((last - first) / (double)bins);
        edges[i] = first + way;
    }
    for (int64_t t = 0; t < row.samples; t++) {
        const exact value = row.values[t];
        if (!(value >= first && value <= last))
            continue;
        int64_t bin = last > first ? (int64_t)((value - first) / (last - first) * (bins - 1)) : 0;
        while (bin > 0 && edges[bin] > value)
            bin--;
        while (bin + 1 < bins && edges[bin + 1] <= value)
            bin++;
        wanted[bin]++;
    }
    check_equal(got, wanted, bins);
    free(edges);
    free(wanted);
}
