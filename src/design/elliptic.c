/* The elliptic low-pass. Jacobi's functions come from Landen's transformation, which shrinks the
 * modulus until they are a sine and a cosine. */
#include "design/zpk.h"

#include <float.h>
#include <math.h>

/* Enough to bring the modulus to 0 from a complement of 1e-300. */
#define LANDEN_STEPS 16

/* Both are kept, since either may be within rounding of 1. */
typedef struct modulus {
    double k, complement;
} modulus;

static modulus descend(modulus m)
{
    const double sum = 1 + m.complement;
    return (modulus){pow(m.k / sum, 2), 2 * sqrt(m.complement) / sum};
}

static double quarter_period(modulus m)
{
    double period = M_PI / 2;
    for (int step = 0; step < LANDEN_STEPS; step++) {
        m = descend(m);
        period *= 1 + m.k;
    }
    return period;
}

/* The pass band's edge over the stop band's. Its nome is the order-th root of that of `ripples`. */
static modulus selectivity(int order, modulus ripples)
{
    const double periods =
        quarter_period((modulus){ripples.complement, ripples.k}) / quarter_period(ripples);
    const double nome = exp(-M_PI * periods / order);
    modulus m = {4 * sqrt(nome), 1};
    for (int n = 1; pow(nome, n) > DBL_EPSILON / 16; n += 2) {
        const double odd = pow(nome, n);
        m.k *= pow((1 + odd * nome) / (1 + odd), 4);
        m.complement *= pow((1 - odd) / (1 + odd), 4);
    }
    return m;
}

/* cd(u K), for the quarter period K. */
static double complex jacobi_cd(double complex u, modulus m)
{
    double moduli[LANDEN_STEPS];
    for (int step = 0; step < LANDEN_STEPS; step++) {
        m = descend(m);
        moduli[step] = m.k;
    }
    double complex w = ccos(u * (M_PI / 2));
    for (int step = LANDEN_STEPS - 1; step >= 0; step--)
        w = (1 + moduli[step]) * w / (1 + moduli[step] * w * w);
    return w;
}

/* The v for which sn(i v K) is i y. */
static double imaginary_arcsine(double y, modulus m)
{
    for (int step = 0; step < LANDEN_STEPS; step++) {
        const modulus next = descend(m);
        y = 2 * y / ((1 + next.k) * (1 + hypot(1, m.k * y)));
        m = next;
    }
    return asinh(y) / (M_PI / 2);
}

void sgm_elliptic_roots(int order, double pass_factor, double stop_factor, sgm_prototype *prototype)
{
    const double ratio = pass_factor / stop_factor;
    const modulus ripples = {ratio, sqrt((1 - ratio) * (1 + ratio))};
    const modulus edges = selectivity(order, ripples);
    const double damping = imaginary_arcsine(1 / pass_factor, ripples) / order;
    for (int j = 0; j < order / 2; j++) {
        const double u = (2.0 * j + 1) / order;
        sgm_add_conjugates(&prototype->zeros, I / (edges.k * creal(jacobi_cd(u, edges))));
        sgm_add_conjugates(&prototype->poles, I * jacobi_cd(u - damping * I, edges));
    }
    if (order % 2)
        sgm_add_root(&prototype->poles, -cimag(jacobi_cd(1 - damping * I, edges)));
}
