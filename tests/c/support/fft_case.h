/* One FFT or analytic signal, run on every candidate in guarded arrays. Values are row-major and
 * always complex; those of a real array have imaginary parts of 0. */
#ifndef TESTS_FFT_CASE_H
#define TESTS_FFT_CASE_H

#include "support/fourier.h"

#define FFT_CASE_AXES 4

typedef struct fft_case {
    sgm_device *device;
    sgm_type precision;
    sgm_fft_kind kind;
    sgm_norm norm;
    bool inverse;
    bool all_bins; /* of real values, instead of the half spectrum */
    bool analytic; /* with SGM_FFT_FROM_REAL and `all_bins`, along the last axis */
    int rank, axis_count, axes[FFT_CASE_AXES];
    int64_t size[FFT_CASE_AXES]; /* with the halved axis at its full length */
    placement from, to;
    bool split_input, split_output;
    bool in_place; /* in the placement `from` */
} fft_case;

/* A forward complex float32 transform of planar rows on the host. */
fft_case fft_rows(sgm_device *device, int64_t rows, int64_t length);

/* How many values the input has. */
int64_t fft_input_count(const fft_case *own);

/* The bound on the relative error. */
double fft_accuracy(const fft_case *own);

/* Rounds `x` to what the input can hold. Then `judge` is shown each candidate's output, or without
 * one that is compared with the reference. */
typedef void (*fft_judge)(const fft_case *own, const exact *got, const void *user);
void run_fft_case(const fft_case *own, exact *x, fft_judge judge, const void *user);

#endif
