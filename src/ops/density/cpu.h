/* Densities on the CPU, one set at a time. The time goes in scattered additions, which are no
 * faster in float32, so values are widened as they are read and all else is float64. */
#ifndef SGM_DENSITY_CPU_H
#define SGM_DENSITY_CPU_H

#include "ops/density/density.h"
#include "simd/isa.h"

/* A set is read in blocks that stay in the second cache. One that has more is read again for each
 * pass, so that no set is too large for the scratch. */
#define SGM_SET_BLOCK 16384

/* Values are located in strips of this many, which stay in the first cache. */
#define SGM_SET_STRIP 256

/* Puts x at (x - origin) * root * root + shift, kept within 0 to `last`. Unlike its square, the
 * root of the scale never overflows. */
typedef struct sgm_ruler {
    double origin, root, shift, last;
} sgm_ruler;

typedef struct sgm_located {
    int32_t cells[SGM_SET_STRIP];
    double fractions[SGM_SET_STRIP];
} sgm_located;

/* Where loads may not pass stores, as in many virtual machines, each addition to a cell would wait
 * for the last one's index. Indices are therefore read ahead, which `volatile` makes sure of. */
typedef struct sgm_four_cells {
    int64_t a, b, c, d;
} sgm_four_cells;

static inline sgm_four_cells sgm_read_four(const volatile int32_t *cells)
{
    return (sgm_four_cells){cells[0], cells[1], cells[2], cells[3]};
}

/* The two values around each of three quartiles. */
#define SGM_SET_RANKS 6

/* Smoothing takes a multiple of this many weights, which divides every grid. */
#define SGM_WEIGHTS_AT_ONCE 16

/* The float32 table has only `gather`. */
typedef struct sgm_density_kernels {
    /* Copies the finite values, and returns how many they are. */
    int64_t (*gather)(const void *from, int64_t stride, int64_t count, bool skip_zeros, double *to);
    /* Takes the values into the extremes, and returns their sum. */
    long double (*survey)(const double *values, int64_t count, double *least, double *most);
    /* The sum of the squares of (value - mean) * unit. */
    long double (*squares)(const double *values, int64_t count, double mean, double unit);
    void (*locate)(const double *values, int64_t count, const sgm_ruler *ruler, sgm_located *strip);
    /* The same without the fractions, for a whole block. */
    void (*find_cells)(const double *values, int64_t count, const sgm_ruler *ruler, int32_t *cells);
    /* Lists the indices of the cells that are any of SGM_SET_RANKS wanted ones, and counts them. */
    int64_t (*find_hits)(const int32_t *cells, int64_t count, const int32_t *wanted, int32_t *hits);
    /* to[i] is the sum of weights[d] * (from[i - d] + from[i + d]) over d below `taps`. `count` is
     * a multiple of 64. */
    void (*smooth)(const double *from, int64_t count, const double *weights, int64_t taps,
                   double *to);
} sgm_density_kernels;

SGM_PICK_KERNELS(sgm_density_kernels)

typedef struct sgm_set {
    const sgm_density_kernels *reader, *kernels; /* for the input's type, and for float64 */
    sgm_view samples;                            /* one row */
    bool skip_zeros;
    double *block;
    int64_t held, count; /* which block that is, or -1; and how many values it has */
} sgm_set;

/* Puts one of the set's blocks in `block`; false past the last. */
static inline bool sgm_set_read(sgm_set *set, int64_t index)
{
    const int64_t first = index * SGM_SET_BLOCK;
    if (first >= set->samples.samples)
        return false;
    if (index != set->held)
        set->count = set->reader->gather(
            sgm_view_at(&set->samples, 0, first), set->samples.sample_stride,
            sgm_min(set->samples.samples - first, SGM_SET_BLOCK), set->skip_zeros, set->block);
    set->held = index;
    return true;
}

/* Selecting counts the values in cells, and then lists those of the cells that hold a rank. These
 * many leave a few in each for a set of thousands, and a list has room for one of millions. */
#define SGM_SELECT_CELLS 1024
#define SGM_SELECT_ROOM 4096

typedef struct sgm_select_scratch {
    int64_t counts[SGM_SELECT_CELLS];
    double lists[SGM_SET_RANKS][SGM_SELECT_ROOM];
    int32_t cells[SGM_SET_BLOCK], hits[SGM_SET_BLOCK]; /* of one block */
} sgm_select_scratch;

/* The values at up to SGM_SET_RANKS ascending ranks, were the set sorted. It is fastest if
 * they lie between `low` and `high`, which is greater, and is exact anyway. */
void sgm_set_select(sgm_set *set, double low, double high, const int64_t *ranks, int count,
                    sgm_select_scratch *scratch, double *values);

/* Fills a summary up to its deviation. */
void sgm_set_describe(sgm_set *set, sgm_select_scratch *scratch, double *summary);

/* How many doubles sgm_set_curve() needs as scratch. */
int64_t sgm_curve_scratch(const sgm_density *density);

/* The curve that a summary describes; false if there is none, or none up to `largest`. */
bool sgm_set_curve(sgm_set *set, const sgm_density *density, const double *summary, double largest,
                   double *scratch, double *curve);

#endif
