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

/* Taps that, run centred, give the imaginary part of a signal's analytic signal. Their gain is
 * within 1e-4 of 1 from `low` to as far below half the rate; there are about 3 rate / low of them.
 * The last two arguments are as above. */
SGM_API sgm_status sgm_hilbert_taps(double low, double rate, int64_t *tap_count, double *taps);

/* The response of taps at `count` frequencies, as scipy.signal.freqz. `response` receives a real
 * and an imaginary part for each. */
SGM_API sgm_status sgm_freqz(const double *taps, int64_t tap_count, double rate,
                             const double *frequencies, int64_t count, double *response);

/* A recursive filter is a cascade of second-order sections. Each is six numbers, b0 b1 b2 a0 a1 a2,
 * as a row of SciPy's `sos`. */
#define SGM_MAX_ORDER 64
#define SGM_MAX_SECTIONS 64 /* what a band-pass of the highest order takes */

/* With the meaning of a cut-off in each. */
typedef enum sgm_filter_family {
    SGM_BUTTERWORTH,      /* the gain is -3 dB there */
    SGM_CHEBYSHEV1,       /* it leaves the pass band's ripple */
    SGM_CHEBYSHEV2,       /* it reaches the stop band's attenuation */
    SGM_BESSEL,           /* SciPy's norm="phase": the asymptotes are a Butterworth's */
    SGM_BESSEL_DELAY,     /* norm="delay": a low-pass delays by 1 / (2 pi cut-off) */
    SGM_BESSEL_MAGNITUDE, /* norm="mag": the gain is -3 dB */
    SGM_ELLIPTIC,         /* it leaves the pass band's ripple */
} sgm_filter_family;

typedef enum sgm_band {
    SGM_LOWPASS,
    SGM_HIGHPASS,
    SGM_BANDPASS,
    SGM_BANDSTOP,
} sgm_band;

typedef struct sgm_iirfilter_options {
    size_t size;
    sgm_filter_family family;
    sgm_band band;
    int order;          /* as SciPy counts it: a band-pass or band-stop has twice as many poles */
    double cutoffs[2];  /* rising, and inside (0, rate / 2); a low-pass or high-pass has one */
    double rate;        /* 2 makes the cut-offs fractions of half the sample rate */
    double ripple;      /* of a Chebyshev I's or an elliptic filter's pass band, in dB */
    double attenuation; /* of a Chebyshev II's or an elliptic filter's stop band, in dB */
} sgm_iirfilter_options;

/* clang-format off */
#define SGM_IIRFILTER_DEFAULTS \
    {sizeof(sgm_iirfilter_options), SGM_BUTTERWORTH, SGM_LOWPASS, 4, {0.0, 0.0}, 2.0, 0.0, 0.0}
/* clang-format on */

/* The sections of scipy.signal.iirfilter(output="sos"), in its order. Sets *section_count, which is
 * at most the order, and fills `sections` unless that is NULL. The first section holds the gain,
 * but all share one that is below 1e-290. */
SGM_API sgm_status sgm_iirfilter(const sgm_iirfilter_options *options, int *section_count,
                                 double *sections);

/* Each root is a real and an imaginary part. */
typedef struct sgm_filter_roots {
    int zero_count, pole_count;
    double zeros[4 * SGM_MAX_ORDER];
    double poles[4 * SGM_MAX_ORDER];
    double gain;
} sgm_filter_roots;

/* The same filter as scipy.signal.iirfilter(output="zpk") gives it, though in another order. An
 * analogue filter has its cut-offs in radians a second, and no rate. */
SGM_API sgm_status sgm_iirfilter_roots(const sgm_iirfilter_options *options, bool analog,
                                       sgm_filter_roots *roots);

/* One section that removes a frequency, as scipy.signal.iirnotch. The notch is frequency / quality
 * wide at -3 dB. */
SGM_API sgm_status sgm_iirnotch(double frequency, double quality, double rate, double section[6]);

/* The sections of the filter that scipy.signal.lfilter(b, a) runs, as tf2sos. Sets *section_count,
 * which is at most half the larger count and at least 1, and fills `sections` unless that is NULL.
 * The filter may be unstable. */
SGM_API sgm_status sgm_tf2sos(const double *b, int b_count, const double *a, int a_count,
                              int *section_count, double *sections);

/* As sgm_freqz, for sections: scipy.signal.sosfreqz. They may be unstable. */
SGM_API sgm_status sgm_sosfreqz(const double *sections, int section_count, double rate,
                                const double *frequencies, int64_t count, double *response);

/* The state that an input of ones leads to, as scipy.signal.sosfilt_zi: two numbers a section. A
 * pole at 1 leads to none, and is refused. */
SGM_API sgm_status sgm_sosfilt_zi(const double *sections, int section_count, double *state);

SGM_END_DECLS

#endif
