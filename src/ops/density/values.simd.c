/* The loops over a set's values, and over its grid. */
#include "ops/density/cpu.h"
#include "simd/lane_bits.h"

/* Copies whole vectors of adjacent values, and returns how many; or 0 if one is not finite. */
INLINE int64_t copy_if_finite(const real *values, int64_t count, double *to)
{
    typedef int64_t wide_mask __attribute__((vector_size(VECTOR_BYTES)));
    wide_mask is_spoilt = {0};
    int64_t i = 0;
    for (; i + WIDE_LANES <= count; i += WIDE_LANES) {
        const wide_vector value = load_wide(values + i);
        memcpy(to + i, &value, sizeof value);
        is_spoilt |= value * 0 != 0;
    }
    return lane_bits((vector_mask)is_spoilt) ? 0 : i;
}

/* Without the sign, and less one if zeros are skipped, the bits of just the wanted values are below
 * those of infinity. One comparison then decides, and no branch. */
static int64_t gather(const void *from, int64_t stride, int64_t count, bool skip_zeros, double *to)
{
    const real *values = from;
    const uint64_t infinity = UINT64_C(0x7ff) << 53;
    int64_t kept = stride == 1 && !skip_zeros ? copy_if_finite(values, count, to) : 0;
    for (int64_t i = kept; i < count; i++) {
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

typedef int32_t cell_vector __attribute__((vector_size(LANES * 4)));

/* Stores the cells of a vector of values, and returns their fractions. The last vector may pass a
 * count, but not the block or the strip. */
INLINE vector locate_vector(const double *values, const sgm_ruler *ruler, int32_t *to)
{
    vector place = (load(values) - ruler->origin) * ruler->root * ruler->root + ruler->shift;
    place = lesser(splat(ruler->last), greater(splat(0), place));
    const cell_vector cells = __builtin_convertvector(place, cell_vector);
    memcpy(to, &cells, sizeof cells);
    return place - __builtin_convertvector(cells, vector);
}

static void locate(const double *values, int64_t count, const sgm_ruler *given, sgm_located *strip)
{
    const sgm_ruler ruler = *given;
    for (int64_t i = 0; i < count; i += LANES)
        store(strip->fractions + i, locate_vector(values + i, &ruler, strip->cells + i));
}

static void find_cells(const double *values, int64_t count, const sgm_ruler *given, int32_t *cells)
{
    const sgm_ruler ruler = *given;
    for (int64_t i = 0; i < count; i += LANES)
        locate_vector(values + i, &ruler, cells + i);
}

/* Most vectors have no hit, and are passed over. */
static int64_t find_hits(const int32_t *cells, int64_t count, const int32_t *given, int32_t *hits)
{
    typedef int32_t full_vector __attribute__((vector_size(VECTOR_BYTES)));
    int32_t wanted[SGM_SET_RANKS];
    memcpy(wanted, given, sizeof wanted);
    int64_t found = 0;
    for (int64_t i = 0; i < count; i += 2 * LANES) {
        full_vector own;
        memcpy(&own, cells + i, sizeof own);
        full_vector is_hit = {0};
        UNROLL
        for (int j = 0; j < SGM_SET_RANKS; j++)
            is_hit |= own == wanted[j];
        if (!lane_bits((vector_mask)is_hit != 0))
            continue;
        for (int64_t j = 0; j < sgm_min(count - i, 2 * LANES); j++) {
            hits[found] = (int32_t)(i + j);
            found -= is_hit[j];
        }
    }
    return found;
}

/* Adds the terms of two distances that are a vector apart, which share most of their loads. */
INLINE void add_pair(vector *totals, const double *from, const double *weights, int64_t near)
{
    const vector near_weight = splat(weights[near]);
    const vector far_weight = splat(weights[near + LANES]);
    vector far_left = load(from - near - LANES);
    vector right = load(from + near);
    UNROLL
    for (int j = 0; j < SMOOTHED; j++) {
        const vector left = in_register(load(from + j * LANES - near));
        const vector far_right = in_register(load(from + j * LANES + near + LANES));
        totals[j] += far_weight * (far_left + far_right);
        totals[j] += near_weight * (left + right);
        far_left = left;
        right = far_right;
    }
}

static void smooth(const double *from, int64_t count, const double *weights, int64_t taps,
                   double *to)
{
    for (int64_t i = 0; i < count; i += SMOOTHED * LANES) {
        vector totals[SMOOTHED] = {0};
        /* The small terms first. */
        for (int64_t first = taps - 2 * LANES; first >= 0; first -= 2 * LANES)
            for (int64_t d = first + LANES - 1; d >= first; d--)
                add_pair(totals, from + i, weights, d);
        UNROLL
        for (int j = 0; j < SMOOTHED; j++)
            store(to + i + j * LANES, totals[j]);
    }
}

SGM_KERNELS(sgm_density_kernels) = {gather, survey, squares, locate, find_cells, find_hits, smooth};

#endif
