/* Windows and filter design, on the host and in float64, with SciPy's numbers. */
#ifndef SIGMILL_DESIGN_H
#define SIGMILL_DESIGN_H

#include "sigmill/status.h"

SGM_BEGIN_DECLS

typedef enum sgm_window_kind {
    SGM_WINDOW_HAMMING,
    SGM_WINDOW_HANN,
    SGM_WINDOW_BOXCAR,
    SGM_WINDOW_TRIANG,
    SGM_WINDOW_BARTLETT,
    SGM_WINDOW_BLACKMAN,
    SGM_WINDOW_BLACKMANHARRIS,
    SGM_WINDOW_NUTTALL,
    SGM_WINDOW_FLATTOP,
    SGM_WINDOW_COSINE,
    SGM_WINDOW_KAISER,   /* parameter: beta */
    SGM_WINDOW_GAUSSIAN, /* parameter: the standard deviation in samples */
    SGM_WINDOW_TUKEY,    /* parameter: the tapered fraction */
} sgm_window_kind;

/* Takes SciPy's name for a window, with the parameter if it has one: "hann", "kaiser:8". */
SGM_API sgm_status sgm_window_parse(const char *text, sgm_window_kind *kind, double *parameter);

/* Fills `values` as scipy.signal.get_window does: periodic for spectra, symmetric for filters.
 * Windows without a parameter ignore it. */
SGM_API sgm_status sgm_window(sgm_window_kind kind, double parameter, bool periodic, int64_t count,
                              double *values);

typedef struct sgm_firwin_options {
    size_t size;
    const double *cutoffs; /* the edges between bands: rising, and inside (0, rate / 2) */
    int cutoff_count;
    double rate;    /* 2 makes the cut-offs fractions of half the sample rate */
    bool pass_zero; /* whether the first band passes: true for low-pass and band-stop */
    bool scale;     /* give the first pass band a gain of exactly 1 */
    sgm_window_kind window;
    double window_parameter;
} sgm_firwin_options;

/* clang-format off */
#define SGM_FIRWIN_DEFAULTS \
    {sizeof(sgm_firwin_options), NULL, 0, 2.0, true, true, SGM_WINDOW_HAMMING, 0.0}
/* clang-format on */

/* A windowed-sinc filter, as scipy.signal.firwin. One that passes half the sample rate needs an
 * odd number of taps. */
SGM_API sgm_status sgm_firwin(const sgm_firwin_options *options, int64_t tap_count, double *taps);

/* The taps of scipy.ndimage.gaussian_filter1d, to be run centred; SciPy's `truncate` is 4. Sets
 * *tap_count, and fills `taps` unless that is NULL: call it once to learn the room needed. */
SGM_API sgm_status sgm_gaussian_taps(double sigma, double truncate, int64_t *tap_count,
                                     double *taps);

SGM_END_DECLS

#endif
