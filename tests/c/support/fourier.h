/* The discrete Fourier transform in long double, sharing nothing with the library. Complex values
 * are pairs, as in guarded.h. */
#ifndef TESTS_FOURIER_H
#define TESTS_FOURIER_H

#include "support/guarded.h"

/* Multiplies a value by exp(-2 pi i k / n), for any k. */
void turn(exact value[2], int64_t k, int64_t n);

/* Transforms the middle axis of [outer, length, inner] values in place, without scaling. */
void reference_dft(exact *values, int64_t outer, int64_t length, int64_t inner, bool inverse);

#endif
