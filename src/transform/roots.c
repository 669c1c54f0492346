#include "transform/roots.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <math.h>

/* The angle is brought into the first octant in integers, where nothing is lost. */
sgm_number sgm_root(int64_t k, int64_t n)
{
    const uint64_t eighths = (uint64_t)(k % n) * 8;
    const uint64_t octant = eighths / (uint64_t)n;
    const uint64_t into = eighths % (uint64_t)n;
    const double angle = M_PI_4 * ((double)(octant % 2 ? (uint64_t)n - into : into) / (double)n);
    const bool steep = (octant + 1) & 2;
    const double cosine = steep ? sin(angle) : cos(angle);
    const double sine = steep ? cos(angle) : sin(angle);
    return (sgm_number){(octant + 2) & 4 ? -cosine : cosine, octant & 4 ? sine : -sine};
}

sgm_status sgm_roots_init(sgm_roots *roots, int64_t n)
{
    *roots = (sgm_roots){.n = n, .shift = sgm_log2_up(n) / 2};
    const int64_t fine = (int64_t)1 << roots->shift;
    const int64_t coarse = sgm_divide_up(n, fine);
    roots->fine = sgm_allocate(fine + coarse, sizeof *roots->fine);
    if (!roots->fine)
        return SGM_ERROR_MEMORY;
    roots->coarse = roots->fine + fine;
    for (int64_t k = 0; k < fine; k++)
        roots->fine[k] = sgm_root(k, n);
    for (int64_t k = 0; k < coarse; k++)
        roots->coarse[k] = sgm_root(k * fine, n);
    return SGM_OK;
}

void sgm_roots_release(sgm_roots *roots)
{
    free(roots->fine);
}
