/* Spectra of a signal's overlapping segments, with the numbers of scipy.signal.
 *
 * A signal is float32, float64, complex64 or complex128, and results have its precision. Bin k lies
 * at k * rate / fft_length. A two-sided spectrum has fft_length bins in the FFT's order, so that
 * its upper half is the negative frequencies; a one-sided one has fft_length / 2 + 1. A NaN or an
 * infinity spoils the segments that hold it, and the averages of its channel. */
#ifndef SIGMILL_SPECTRUM_H
#define SIGMILL_SPECTRUM_H

#include "sigmill/fft.h"
#include "sigmill/fir.h"

SGM_BEGIN_DECLS

/* What is taken out of each segment before its window is applied. */
typedef enum sgm_detrend {
    SGM_DETREND_NONE,
    SGM_DETREND_CONSTANT, /* its mean */
    SGM_DETREND_LINEAR,   /* its least-squares line */
} sgm_detrend;

/* The STFT's values are scaled by the square root of what a power is. */
typedef enum sgm_scaling {
    SGM_SCALING_DENSITY,  /* power in units squared a hertz */
    SGM_SCALING_SPECTRUM, /* power in units squared */
    SGM_SCALING_NONE,     /* the plain FFT of the windowed segment */
} sgm_scaling;

typedef enum sgm_average {
    SGM_AVERAGE_MEAN,
    SGM_AVERAGE_MEDIAN, /* corrected for its bias, as in SciPy */
} sgm_average;

typedef struct sgm_spectrum_options {
    size_t size;
    const char *candidate; /* forces a candidate by name; NULL lets the tuner pick */
    sgm_tune tune;
    int64_t segment;      /* SciPy's nperseg */
    int64_t overlap;      /* SciPy's noverlap; -1 is half a segment, rounded down */
    int64_t fft_length;   /* zeros fill a segment up to this; 0 is the segment's own length */
    const double *window; /* `segment` values, which the plan copies; NULL is a periodic Hann */
    double rate;
    sgm_detrend detrend;
    sgm_scaling scaling;
    sgm_average average; /* for Welch and the cross-spectrum */
    bool two_sided;      /* as the spectrum of a complex signal always is */
    /* The rest is for the STFT, its inverse and the spectrogram. */
    bool centred; /* extend both ends by half a segment, so that the first is centred on sample 0 */
    bool padded;  /* then add zeros, so that the last samples fill a segment too */
    sgm_edge edge; /* what `centred` extends with */
} sgm_spectrum_options;

/* The defaults of SciPy's welch, and those of its stft. */
/* clang-format off */
#define SGM_SPECTRUM_DEFAULTS                                                                   \
    {sizeof(sgm_spectrum_options), NULL, SGM_TUNE_AUTO, 256, -1, 0, NULL, 1.0,                  \
     SGM_DETREND_CONSTANT, SGM_SCALING_DENSITY, SGM_AVERAGE_MEAN, false, false, false, SGM_EDGE_ZEROS}
#define SGM_STFT_DEFAULTS                                                                       \
    {sizeof(sgm_spectrum_options), NULL, SGM_TUNE_AUTO, 256, -1, 0, NULL, 1.0,                  \
     SGM_DETREND_NONE, SGM_SCALING_SPECTRUM, SGM_AVERAGE_MEAN, false, true, true, SGM_EDGE_ZEROS}
/* clang-format on */

/* How many segments a signal like `input` has, and how many bins each one's spectrum. A signal that
 * is shorter than a segment is refused, here and by the plans. NULL options are Welch's,
 * so give SGM_STFT_DEFAULTS to count the segments of an STFT. */
SGM_API sgm_status sgm_spectrum_shape(const sgm_array *input, const sgm_spectrum_options *options,
                                      int64_t *segments, int64_t *bins);

/* The output is [channels..., segments, bins] with the bins adjacent: complex for the STFT, and the
 * real power for the spectrogram. It receives the segments from the call's output_position on.
 *
 * The input holds the samples from input_position on. `centred` and `padded` extend it at its own
 * ends, so of a part of a signal, ask only for the segments that lie within it. */
SGM_API sgm_status sgm_stft_plan(sgm_device *device, const sgm_array *input,
                                 const sgm_spectrum_options *options, sgm_plan **plan);
SGM_API sgm_status sgm_spectrogram_plan(sgm_device *device, const sgm_array *input,
                                        const sgm_spectrum_options *options, sgm_plan **plan);

/* Undoes an STFT that was made with these options and no detrending. `output` is like the signal,
 * and receives its samples from the call's output_position on, of an input that holds the segments
 * from input_position on. Windows whose overlap leaves a gap are refused. */
SGM_API sgm_status sgm_istft_plan(sgm_device *device, const sgm_array *output,
                                  const sgm_spectrum_options *options, sgm_plan **plan);

/* Averages over all segments; the output is [channels..., bins]. Welch's power is real. The other
 * two take two inputs x and y of one shape, and pair their channels: the cross-spectrum is the
 * complex average of conj(X) Y, and the coherence is real, from 0 to 1. */
SGM_API sgm_status sgm_welch_plan(sgm_device *device, const sgm_array *input,
                                  const sgm_spectrum_options *options, sgm_plan **plan);
SGM_API sgm_status sgm_csd_plan(sgm_device *device, const sgm_array *input,
                                const sgm_spectrum_options *options, sgm_plan **plan);
SGM_API sgm_status sgm_coherence_plan(sgm_device *device, const sgm_array *input,
                                      const sgm_spectrum_options *options, sgm_plan **plan);

SGM_END_DECLS

#endif
