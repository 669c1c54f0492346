#include "support/reference_density.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    return (*(const exact *)a > *(const exact *)b) - (*(const exact *)a < *(const exact *)b);
}

int64_t reference_sorted(const exact *x, int64_t samples, bool skip_zeros, exact *sorted)
{
    int64_t count = 0;
    for (int64_t i = 0; i < samples; i++)
        if (isfinite(x[i]) && !(skip_zeros && x[i] == 0))
            sorted[count++] = x[i];
    qsort(sorted, (size_t)count, sizeof *sorted, compare);
    return count;
}

static exact quantile(const exact *sorted, int64_t count, double share)
{
    const double place = share * (double)(count - 1);
    const exact low = sorted[(int64_t)floor(place)];
    return low + (place - floor(place)) * (sorted[(int64_t)ceil(place)] - low);
}

static exact rule_of_thumb(const exact *summary)
{
    const exact deviation = summary[SGM_DENSITY_DEVIATION];
    const exact middle = summary[SGM_DENSITY_UPPER_QUARTILE] - summary[SGM_DENSITY_LOWER_QUARTILE];
    exact spread = middle > 0 ? fminl(deviation, middle / 1.34L) : deviation;
    if (spread == 0)
        spread = summary[SGM_DENSITY_MIN] != 0 ? fabsl(summary[SGM_DENSITY_MIN]) : 1;
    return 0.9L * spread * powl(summary[SGM_DENSITY_COUNT], -0.2L);
}

void reference_summary(const exact *sorted, int64_t count, const sgm_density_options *options,
                       exact *summary)
{
    for (int field = 0; field < SGM_DENSITY_FIELDS; field++)
        summary[field] = NAN;
    summary[SGM_DENSITY_COUNT] = count;
    if (count == 0)
        return;
    for (int i = 0; i <= 4; i++)
        summary[SGM_DENSITY_MIN + i] = quantile(sorted, count, i / 4.0);
    exact sum = 0;
    exact squares = 0;
    for (int64_t i = 0; i < count; i++)
        sum += sorted[i] - sorted[count / 2];
    const exact mean = summary[SGM_DENSITY_MEAN] = sorted[count / 2] + sum / count;
    for (int64_t i = 0; i < count; i++)
        squares += (sorted[i] - mean) * (sorted[i] - mean);
    summary[SGM_DENSITY_DEVIATION] = count > 1 ? sqrtl(squares / (count - 1)) : NAN;
    const exact bandwidth = summary[SGM_DENSITY_BANDWIDTH] =
        options->adjust * (options->bandwidth > 0 ? options->bandwidth : rule_of_thumb(summary));
    summary[SGM_DENSITY_FROM] =
        isnan(options->from) ? sorted[0] - options->cut * bandwidth : options->from;
    summary[SGM_DENSITY_TO] =
        isnan(options->to) ? sorted[count - 1] + options->cut * bandwidth : options->to;
}

void reference_curve(const exact *sorted, int64_t count, const exact *summary, int64_t points,
                     exact *curve)
{
    int64_t grid = 512;
    while (grid < points)
        grid *= 2;
    const exact bandwidth = summary[SGM_DENSITY_BANDWIDTH];
    const exact length = summary[SGM_DENSITY_TO] - summary[SGM_DENSITY_FROM];
    const exact step = (length + 8 * bandwidth) / (grid - 1);
    double *masses = test_calloc(3 * (size_t)grid, sizeof *masses);
    double *weights = masses + grid;
    double *smoothed = weights + grid;
    exact *sums = noise_values(grid + 2, 0);
    for (int64_t i = 0; i < count; i++) {
        const exact place = (sorted[i] - summary[SGM_DENSITY_FROM] + 4 * bandwidth) / step + 1;
        if (place >= 0 && place < grid + 1) {
            sums[(int64_t)place] += 1 - (place - (int64_t)place);
            sums[(int64_t)place + 1] += place - (int64_t)place;
        }
    }
    for (int64_t i = 0; i < grid; i++) {
        masses[i] = (double)(sums[i + 1] / count);
        weights[i] = exp(-pow((double)(i * step / bandwidth), 2) / 2) / sqrt(2 * M_PI);
    }
    for (int64_t j = 0; j < grid; j++)
        for (int64_t i = 0; masses[j] != 0 && i < grid; i++)
            smoothed[i] += masses[j] * weights[llabs(i - j)];
    for (int64_t i = 0; i < points; i++) {
        const exact place = (4 * bandwidth + i * length / (points - 1)) / step;
        const int64_t left = sgm_min((int64_t)place, grid - 2);
        curve[i] =
            (smoothed[left] + (place - left) * (smoothed[left + 1] - smoothed[left])) / bandwidth;
    }
    free(sums);
    test_free(masses);
}

int64_t reference_peaks(const exact *curve, int64_t points, double threshold, int64_t *peaks)
{
    int64_t highest = 0;
    for (int64_t i = 0; i < points; i++)
        highest = curve[i] > curve[highest] ? i : highest;
    int64_t count = 0;
    for (int64_t i = 1; i < points - 1; i++) {
        if (!(curve[i] > curve[i - 1] && curve[i] > threshold * curve[highest]))
            continue;
        int64_t next = i + 1;
        while (next < points - 1 && curve[next] == curve[i])
            next++;
        if (curve[next] < curve[i])
            peaks[count++] = i;
    }
    if (count == 0 && curve[highest] > 0)
        peaks[count++] = highest;
    return count;
}
