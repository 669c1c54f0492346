/* The loops over a set's values, and over its grid. */
#include "ops/density/cpu.h"
#include "simd/vector.h"

/* Without the sign, and less one if zeros are skipped, the bits of just the wanted values are below
 * those of infinity. One comparison then decides, and no branch. */
static int64_t gather(const void *from, int64_t stride, int64_t count, bool skip_zeros, double *to)
{
    const real *values = from;
    const uint64_t infinity = UINT64_C(0x7ff) << 53;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i * stride];
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        to[kept] = value;
        kept += (bits << 1) - skip_zeros < infinity - skip_zeros;
    }
    return kept;
}

#if SGM_REAL_BITS == 32

SGM_KERNELS(sgm_density_kernels) = {.gather = gather};

#else

/* Sums that are in flight at once, to cover the latency of an addition. */
#define SUMS 4
#define SMOOTHED 8

/* R sums in long double. Kahan's sums come as close, and so round to the same bandwidth. */
typedef struct sums {
    vector total[SUMS], excess[SUMS];
} sums;

INLINE void add_to(sums *own, int index, vector value)
{
    const vector term = value - own->excess[index];
    const vector total = own->total[index] + term;
    own->excess[index] = (total - own->total[index]) - term;
    own->total[index] = total;
}

INLINE long double sum_of(const sums *own)
{
    long double total = 0;
    vector excess = {0};
    for (int i = 0; i < SUMS; i++) {
        excess += own->excess[i];
        for (int lane = 0; lane < LANES; lane++)
            total += own->total[i][lane];
    }
    for (int lane = 0; lane < LANES; lane++)
        total -= excess[lane];
    return total;
}

static long double survey(const double *values, int64_t count, double *least, double *most)
{
    sums own = {0};
    vector lows = splat(*least);
    vector highs = splat(*most);
    int64_t i = 0;
    for (; i + SUMS * LANES <= count; i += SUMS * LANES) {
        UNROLL
        for (int j = 0; j < SUMS; j++) {
            const vector value = load(values + i + j * LANES);
            lows = lesser(lows, value);
            highs = greater(highs, value);
            add_to(&own, j, value);
        }
    }
    long double total = sum_of(&own);
    for (; i < count; i++) {
        lows = lesser(lows, splat(values[i]));
        highs = greater(highs, splat(values[i]));
        total += values[i];
    }
    for (int lane = 0; lane < LANES; lane++) {
        *least = fmin(*least, lows[lane]);
        *most = fmax(*most, highs[lane]);
    }
    return total;
}

static long double squares(const double *values, int64_t count, double mean, double unit)
{
    sums own = {0};
    int64_t i = 0;
    for (; i + SUMS * LANES <= count; i += SUMS * LANES) {
        UNROLL
        for (int j = 0; j < SUMS; j++) {
            const vector distance = (load(values + i + j * LANES) - mean) * unit;
            add_to(&own, j, distance * distance);
        }
    }
    long double total = sum_of(&own);
    for (; i < count; i++) {
        const long double distance = ((long double)values[i] - mean) * unit;
        total += distance * distance;
    }
    return total;
}

/* The last vector may pass `count`, but not the block or the strip. */
static void locate(const double *values, int64_t count, const sgm_ruler *given, sgm_strip *strip)
{
    typedef int32_t cell_vector __attribute__((vector_size(LANES * 4)));
    const sgm_ruler ruler = *given;
    for (int64_t i = 0; i < count; i += LANES) {
        vector place = (load(values + i) - ruler.origin) * ruler.root * ruler.root + ruler.shift;
        place = lesser(splat(ruler.last), greater(splat(0), place));
        const cell_vector cells = __builtin_convertvector(place, cell_vector);
        memcpy(strip->cells + i, &cells, sizeof cells);
        store(strip->fractions + i, place - __builtin_convertvector(cells, vector));
    }
}

static void smooth(const double *from, int64_t count, const double *weights, int64_t reach,
                   double *to)
{
    for (int64_t i = 0; i < count; i += SMOOTHED * LANES) {
        vector totals[SMOOTHED] = {0};
        /* The small terms first. */
        for (int64_t d = reach; d >= 0; d--) {
            UNROLL
            for (int j = 0; j < SMOOTHED; j++) {
                const double *centre = from + i + j * LANES;
                totals[j] += weights[d] * (load(centre - d) + load(centre + d));
            }
        }
        UNROLL
        for (int j = 0; j < SMOOTHED; j++)
            store(to + i + j * LANES, totals[j]);
    }
}

SGM_KERNELS(sgm_density_kernels) = {gather, survey, squares, locate, smooth};

#endif
