/* The operations in their plainest form, sharing nothing with the library. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "support/guarded.h"

/* Sample t of a channel that goes on past its ends. */
double extended(const exact *x, int64_t samples, sgm_edge edge, int64_t t);

/* Filters each of the rows in `x` into new memory. */
exact *reference_fir(const exact *x, int64_t channels, int64_t samples,
                     const sgm_fir_options *options);

/* The same for outputs 0, step, 2 step and so on, with zeros between them. */
exact *reference_fir_every(int64_t step, const exact *x, int64_t channels, int64_t samples,
                           const sgm_fir_options *options);

#endif
