/* The roots of the reverse Bessel polynomial. Neither its coefficients nor its recurrence can give
 * them: near a root either loses about half a digit for each order. At x = -w, however, the
 * polynomial is a multiple of k(w) + 2 (-1)^n i(w), and both of these modified spherical Bessel
 * functions can be had to full precision. */
#include "design/zpk.h"

#include <math.h>

/* From how far above twice the order the continued fraction starts. */
#define FRACTION_MARGIN 40

/* Every order settles in under half as many. */
#define SWEEPS 30

/* Convergence is cubic, so a step this small, relative to its root, leaves only rounding. */
#define SETTLED 1e-9

/* The polynomial over its derivative, for an x to the left of the imaginary axis. */
static double complex newton_step(int order, double complex x)
{
    const double complex w = -x;
    /* k grows with the order and i falls, so the first is found upwards and the second downwards.
     */
    double complex k = cexp(-w) / w;
    double complex k_below = k;
    for (int n = 0; n < order; n++) {
        const double complex k_above = k_below + (2 * n + 1) / w * k;
        k_below = k;
        k = k_above;
    }
    double complex ratio = 0; /* of i to the one below */
    for (int n = 2 * order + FRACTION_MARGIN; n >= order; n--)
        ratio = 1 / ((2 * n + 1) / w + ratio);
    const double complex i_below = 1 / (w * w * (k + ratio * k_below)); /* by the Wronskian */

    const double weight = order % 2 ? -2 : 2;
    const double complex value = k + weight * ratio * i_below;
    return value / (value + k_below - weight * i_below);
}

/* Aberth's method: a Newton step in which the other roots repel this one. */
static double complex aberth_step(int order, const double complex *roots, int index)
{
    double complex repulsion = 0;
    for (int j = 0; j < order; j++)
        if (j != index)
            repulsion += 1 / (roots[index] - roots[j]);
    const double complex step = newton_step(order, roots[index]);
    return step / (1 - step * repulsion);
}

void sgm_bessel_poles(int order, sgm_root_list *poles)
{
    /* They lie near an arc from (order + 1) i through -2/3 of that; root j mirrors the j-th last.
     */
    double complex *roots = poles->at + poles->count;
    poles->count += order;
    for (int j = 0; j < order; j++) {
        const double height = (double)(order - 1 - 2 * j) / (order + 1);
        roots[j] = (order + 0.5) * (-2.0 / 3 * sqrt(1 - height * height) + 0.9 * height * I);
    }
    double largest = INFINITY;
    for (int sweep = 0; sweep < SWEEPS && largest > SETTLED; sweep++) {
        largest = 0;
        for (int j = 0; 2 * j < order; j++) {
            const int mirror = order - 1 - j;
            const double complex step = aberth_step(order, roots, j);
            roots[j] -= j == mirror ? creal(step) : step;
            roots[mirror] = conj(roots[j]);
            largest = fmax(largest, cabs(step / roots[j]));
        }
    }
}
