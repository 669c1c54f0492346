/* A set's curve: binning on the grid, smoothing, and interpolating at the points. */
#include "ops/density/cpu.h"

#include <string.h>

/* Cell c + LEAD_CELLS lies between the grid's points c and c + 1. The half cells just outside the
 * grid give to its ends, and the first and the last cell take all that lies further out. */
#define LEAD_CELLS 2
#define EXTRA_CELLS 3

/* How many values a cell has, and the sum of their distances from its start: one addition. */
typedef double cell __attribute__((vector_size(2 * sizeof(double))));

int64_t sgm_curve_scratch(const sgm_density *density)
{
    /* The masses with a grid of zeros to each side, the weights, the smoothed masses, the cells. */
    return 5 * density->grid + 2 * (density->grid + EXTRA_CELLS);
}

static void add_strip(const sgm_located *strip, int64_t count, cell *cells)
{
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        const sgm_four_cells at = sgm_read_four(strip->cells + i);
        cells[at.a] += (cell){1, strip->fractions[i]};
        cells[at.b] += (cell){1, strip->fractions[i + 1]};
        cells[at.c] += (cell){1, strip->fractions[i + 2]};
        cells[at.d] += (cell){1, strip->fractions[i + 3]};
    }
    for (; i < count; i++)
        cells[strip->cells[i]] += (cell){1, strip->fractions[i]};
}

/* Adds a block at a time, so that the sums stay short. */
static void bin(sgm_set *set, const sgm_ruler *ruler, int64_t grid, cell *cells, double *masses)
{
    sgm_located strip;
    for (int64_t block = 0; sgm_set_read(set, block); block++) {
        memset(cells, 0, (size_t)(grid + EXTRA_CELLS) * sizeof *cells);
        for (int64_t first = 0; first < set->count; first += SGM_SET_STRIP) {
            const int64_t count = sgm_min(set->count - first, SGM_SET_STRIP);
            set->kernels->locate(set->block + first, count, ruler, &strip);
            add_strip(&strip, count, cells);
        }
        const cell *after = cells + LEAD_CELLS;
        for (int64_t i = 0; i < grid; i++)
            masses[i] += (after[i][0] - after[i][1]) + after[i - 1][1];
    }
}

/* Returns how many there are, with the zeros at their end. `width` is the bandwidth in steps of the
 * grid. */
static int64_t fill_weights(const sgm_density *density, double width, double *weights)
{
    const int64_t reach = (int64_t)fmin(density->reach * width, (double)(density->grid - 1));
    weights[0] = 0.5; /* since both sides count it */
    for (int64_t d = 1; d <= reach; d++) {
        const double distance = (double)d / width;
        weights[d] = exp(-0.5 * distance * distance);
    }
    const int64_t taps = sgm_round_up(reach + 1, SGM_WEIGHTS_AT_ONCE);
    memset(weights + reach + 1, 0, (size_t)(taps - reach - 1) * sizeof *weights);
    return taps;
}

bool sgm_set_curve(sgm_set *set, const sgm_density *density, const double *summary, double largest,
                   double *scratch, double *curve)
{
    const int64_t grid = density->grid;
    const double bandwidth = summary[SGM_DENSITY_BANDWIDTH];
    const double length = summary[SGM_DENSITY_TO] - summary[SGM_DENSITY_FROM];
    const double span = length + 2 * SGM_DENSITY_MARGIN * bandwidth;
    if (!(length >= 0 && span <= largest && bandwidth >= (double)grid / largest))
        return false;

    const double root = sqrt((double)(grid - 1) / span);
    const double width = bandwidth * root * root;
    const double margin = SGM_DENSITY_MARGIN * width;
    const sgm_ruler ruler = {summary[SGM_DENSITY_FROM], root, margin + LEAD_CELLS,
                             (double)(grid + EXTRA_CELLS - 1)};
    double *masses = scratch + grid;
    double *weights = scratch + 3 * grid;
    double *smoothed = scratch + 4 * grid;
    const int64_t taps = fill_weights(density, width, weights);
    memset(masses - taps, 0, (size_t)(grid + 2 * taps) * sizeof *masses);
    bin(set, &ruler, grid, (cell *)(scratch + 5 * grid), masses);
    set->kernels->smooth(masses, grid, weights, taps, smoothed);

    const double step = length * root * root / (double)(density->options.points - 1);
    const double share = 1 / (sqrt(2 * M_PI) * summary[SGM_DENSITY_COUNT]);
    const double height = 1 / bandwidth;
    for (int64_t i = 0; i < density->options.points; i++) {
        const double place = margin + (double)i * step;
        const int64_t left = sgm_min((int64_t)place, grid - 2);
        const double rise = (place - (double)left) * (smoothed[left + 1] - smoothed[left]);
        const double value = (smoothed[left] + rise) * share * height;
        curve[i] = value > 0 ? value : 0;
    }
    return true;
}
