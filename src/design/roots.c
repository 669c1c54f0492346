/* A polynomial's roots, as the eigenvalues of its companion matrix by Francis's double-shift QR.
 *
 * Rounding scatters a repeated root widely. Methods that find each root by itself then give a set
 * whose product is another polynomial, but eigenvalues err together, and their product stays right.
 * The work is in long double, so that it adds little to the rounding of the coefficients. */
#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "design/zpk.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Steps allowed for one root or pair. A few are usual, and a repeated root takes dozens. */
#define MAX_STEPS 1000

/* Roots that are evenly spread on a circle stall the usual shifts, so every so often another is
 * used. */
#define ODD_SHIFT_PERIOD 10

typedef long double wide;
typedef wide row[SGM_MAX_ROOTS];

/* The square of the matrix, from `first` to `last`, that is being worked on. */
typedef struct block {
    row *h;
    int first, last;
} block;

/* Evens out the sizes of row i and column i by a power of two, if that gains enough. */
static bool balance_one(row *h, int size, int i)
{
    wide across = 0;
    wide down = 0;
    for (int j = 0; j < size; j++) {
        across += j == i ? 0 : fabsl(h[i][j]);
        down += j == i ? 0 : fabsl(h[j][i]);
    }
    if (!isnormal(across) || !isnormal(down))
        return false;
    const wide scale = ldexpl(1, (ilogbl(across) - ilogbl(down)) / 2);
    if (down * scale + across / scale >= 0.95L * (down + across))
        return false;
    for (int j = 0; j < size; j++) {
        h[i][j] /= scale;
        h[j][i] *= scale;
    }
    return true;
}

/* Rounding errors follow the matrix's norm, which this makes small. */
static void balance(row *h, int size)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < size; i++)
            changed |= balance_one(h, size, i);
    }
}

/* The block that ends at `last` and has nothing negligible below its diagonal. */
static block last_block(row *h, int last)
{
    int first = last;
    for (; first > 0; first--) {
        const wide beside = fabsl(h[first][first]) + fabsl(h[first - 1][first - 1]);
        if (fabsl(h[first][first - 1]) <= LDBL_EPSILON * beside) {
            h[first][first - 1] = 0;
            break;
        }
    }
    return (block){h, first, last};
}

/* Applies to both sides the reflection of `size` axes from `at` that takes v onto the first. */
static void reflect(block b, int at, int size, wide v[3])
{
    const wide length = copysignl(hypotl(hypotl(v[0], v[1]), v[2]), v[0]);
    if (length == 0)
        return;
    const wide head = v[0] + length;
    const wide u[3] = {1, v[1] / head, v[2] / head};
    const wide weight = head / length;
    for (int j = (int)sgm_max(at - 1, b.first); j <= b.last; j++) {
        wide along = 0;
        for (int k = 0; k < size; k++)
            along += u[k] * b.h[at + k][j];
        for (int k = 0; k < size; k++)
            b.h[at + k][j] -= weight * along * u[k];
    }
    for (int i = b.first; i <= sgm_min(at + 3, b.last); i++) {
        wide along = 0;
        for (int k = 0; k < size; k++)
            along += u[k] * b.h[i][at + k];
        for (int k = 0; k < size; k++)
            b.h[i][at + k] -= weight * along * u[k];
    }
}

/* One step on a block of three or more, shifted by the eigenvalues of its last two rows. */
static void qr_step(block b, bool odd_shift)
{
    row *h = b.h;
    const int f = b.first;
    const int l = b.last;
    wide upper = h[l - 1][l - 1];
    wide lower = h[l][l];
    wide coupling = h[l][l - 1] * h[l - 1][l];
    if (odd_shift) {
        const wide nudge = fabsl(h[l][l - 1]) + fabsl(h[l - 1][l - 2]);
        upper = lower = lower + 0.7L * nudge;
        coupling = -0.4L * nudge * nudge;
    }
    /* The first column of the product of the two shifted matrices. */
    wide v[3] = {(h[f][f] - upper) * (h[f][f] - lower) - coupling + h[f][f + 1] * h[f + 1][f],
                 h[f + 1][f] * ((h[f][f] - upper) + (h[f + 1][f + 1] - lower)),
                 h[f + 1][f] * h[f + 2][f + 1]};
    reflect(b, f, 3, v);
    /* That leaves a bulge below the diagonal, which is chased down and out. */
    for (int at = f + 1; at < l; at++) {
        const int size = (int)sgm_min(3, l - at + 1);
        for (int k = 0; k < 3; k++)
            v[k] = k < size ? h[at + k][at - 1] : 0;
        reflect(b, at, size, v);
        for (int k = 1; k < size; k++)
            h[at + k][at - 1] = 0;
    }
}

/* For a block of one or two. */
static void add_eigenvalues(block b, sgm_root_list *roots)
{
    const wide lower = b.h[b.last][b.last];
    if (b.first == b.last) {
        sgm_add_root(roots, (double)lower);
        return;
    }
    const wide gap = (b.h[b.first][b.first] - lower) / 2;
    const wide coupling = b.h[b.first][b.last] * b.h[b.last][b.first];
    const wide discriminant = gap * gap + coupling;
    if (discriminant < 0) {
        sgm_add_conjugates(roots, (double)(lower + gap) + (double)sqrtl(-discriminant) * I);
        return;
    }
    const wide far = gap + copysignl(sqrtl(discriminant), gap);
    sgm_add_root(roots, (double)(lower + far));
    sgm_add_root(roots, (double)(far == 0 ? lower : lower - coupling / far));
}

static bool find_eigenvalues(row *h, int size, sgm_root_list *roots)
{
    int steps = 0;
    for (int last = size - 1; last >= 0;) {
        const block b = last_block(h, last);
        if (b.last - b.first < 2) {
            add_eigenvalues(b, roots);
            last = b.first - 1;
            steps = 0;
        } else if (++steps > MAX_STEPS) {
            return false;
        } else {
            qr_step(b, steps % ODD_SHIFT_PERIOD == 0);
        }
    }
    return true;
}

static bool all_finite(const double complex *roots, int count)
{
    for (int i = 0; i < count; i++)
        if (!isfinite(cabs(roots[i])))
            return false;
    return true;
}

sgm_status sgm_polynomial_roots(const double *c, int degree, sgm_root_list *roots)
{
    for (; degree > 0 && c[degree] == 0; degree--)
        sgm_add_root(roots, 0);
    if (degree == 0)
        return SGM_OK;
    row *h = sgm_allocate(degree, sizeof *h);
    if (!h)
        return SGM_ERROR_MEMORY;
    for (int j = 0; j < degree; j++) {
        h[0][j] = -(wide)c[j + 1] / c[0];
        if (j > 0)
            h[j][j - 1] = 1;
    }
    balance(h, degree);
    const double complex *added = roots->at + roots->count;
    const bool found = find_eigenvalues(h, degree, roots) && all_finite(added, degree);
    free(h);
    if (!found)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "the roots of the polynomial that starts %g, %g are beyond float64; give "
                        "the filter as sections",
                        c[0], c[1]);
    return SGM_OK;
}
