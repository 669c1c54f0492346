/* Kernel density estimates: what the operation's files share. */
#ifndef SGM_DENSITY_DENSITY_H
#define SGM_DENSITY_DENSITY_H

#include "plan/operation.h"
#include "sigmill/density.h"

/* The two factors of R's bw.nrd0. */
#define SGM_DENSITY_RULE_FACTOR 0.9
#define SGM_DENSITY_QUARTILE_SPAN 1.34

/* The grid goes on for this many bandwidths past each end of the curve: R's `ext`. */
#define SGM_DENSITY_MARGIN 4

/* A problem's parameters. */
typedef struct sgm_density {
    sgm_density_options options; /* with the hop and the threshold that they stand for */
    int64_t grid;                /* how many points the values are binned on */
    double reach;                /* bandwidths past which the Gaussian is below the rounding */
    int curves, peaks;           /* which operands they are; 0 if they are not wanted */
} sgm_density;

/* The operand that follows the input. */
#define SGM_DENSITY_SUMMARIES 1

/* The samples of a piece's input that make up one of its sets. */
sgm_range sgm_density_set(const sgm_density *density, const sgm_piece *piece, int64_t set);

/* About what the piece's first set costs. */
double sgm_density_operations(const sgm_density *density, const sgm_piece *piece);

/* A product that is rounded before it is added to, as in R: ties between peaks of different sets
 * turn on the last bit of their positions. */
static inline double sgm_rounded_product(double a, double b)
{
    const volatile double product = a * b;
    return product;
}

/* The value at a rank, were the list sorted. It leaves no greater value before the rank, and no
 * lesser one after it. */
double sgm_quickselect(double *list, int64_t count, int64_t rank);

extern const sgm_candidate *const sgm_density_cpu_candidates[];
extern const sgm_candidate *const sgm_density_gpu_candidates[];
extern const char sgm_density_ranks_kernel[], sgm_density_summary_kernel[],
    sgm_density_bins_kernel[], sgm_density_smooth_kernel[], sgm_density_curve_kernel[];

#endif
