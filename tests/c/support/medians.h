/* What the tests of references and of the running median share. */
#ifndef TESTS_MEDIANS_H
#define TESTS_MEDIANS_H

#include "support/guarded.h"

/* Each precision, layout and size is a compile on a GPU, so the usual run there has few. */
static inline bool tries_all_forms(const sgm_device *device)
{
    return is_cpu(device) || is_full_run();
}

/* By sorting the values where they are; NaN if one of them is. */
double reference_median(double *values, int64_t count);

/* New memory full of noise that has, at random, many ties, a stretch of zeros, and some values that
 * are not finite. */
exact *awkward_values(int64_t count);

#endif
