/* Spectra by plain loops in float64, which share nothing with the library; and cases that compare
 * the two. */
#ifndef TESTS_SPECTRA_H
#define TESTS_SPECTRA_H

#include "support/guarded.h"

typedef enum spectrum_kind {
    STFT,
    SPECTROGRAM,
    ISTFT,
    WELCH,
    CSD,
    COHERENCE,
} spectrum_kind;

typedef struct spectrum_case {
    sgm_device *device;
    spectrum_kind kind;
    sgm_type type; /* of the signal */
    int64_t channels, samples;
    sgm_spectrum_options options;
    placement from, to;
} spectrum_case;

/* In float32, with the kind's defaults but for segments of 16. */
spectrum_case small_spectrum(sgm_device *device, spectrum_kind kind, int64_t channels,
                             int64_t samples);

/* An input or the output of a case. */
typedef struct spectrum_array {
    sgm_type type;
    int64_t samples, width;
    bool has_segments;
    int64_t values; /* in all, with two for a complex one */
} spectrum_array;

spectrum_array spectrum_input(const spectrum_case *own);
spectrum_array spectrum_output(const spectrum_case *own);

/* `x` holds the input, followed by the second one if there are two. The result is in new memory. */
exact *reference_spectrum(const spectrum_case *own, const exact *x);

/* Noise for all of a case's inputs, already rounded to its precision. */
exact *spectrum_noise(const spectrum_case *own);

/* An array with guards, placed as the case says. */
guarded spectrum_guarded(const spectrum_case *own, bool is_output);

sgm_status spectrum_plan(const spectrum_case *own, const char *candidate, sgm_plan **plan);

/* The whole output, in new memory. */
exact *spectrum_run(const spectrum_case *own, const sgm_plan *plan, exact *x);

/* The same with the tuner's plan. */
exact *spectrum_of(const spectrum_case *own, exact *x);

void describe_spectrum(const spectrum_case *own);

#endif
