/* The spectra of the part of a recording that a command works on. */
#ifndef CLI_SPECTRA_H
#define CLI_SPECTRA_H

#include "files/input.h"

/* --segment, --window and the like. */
extern const command_option spectrum_options[];

/* How a signal is cut up and transformed, in samples. */
typedef struct framing {
    int64_t segment, overlap, fft_length;
} framing;

typedef struct spectra {
    framing frames;
    int64_t segments, bins;
    bool two_sided;
    sgm_detrend detrend;
    double rate;     /* 1 if it is unknown, which gives cycles a sample */
    double centre;   /* the frequency that the signal's 0 Hz stands for */
    sgm_array power; /* [channels, columns, bins], with the frequencies rising */
} spectra;

/* The framing that the options ask for, with SciPy's for what they leave out. */
framing asked_framing(const settings *asked);

/* Checks the options against each other, which needs no recording. */
outcome check_spectrum_usage(const settings *asked);

/* Fills in the side, the detrending, the rate and the centre, which no framing changes. */
outcome start_spectra(const settings *asked, const input *source, spectra *found);

/* Then the rest but the power, or refuses a framing that the signal cannot have. */
outcome frame_spectra(const input *source, framing frames, spectra *found);

/* Then the power, averaged in up to `columns` columns. Free its data, also after a failure. */
outcome compute_spectra(const settings *asked, input *source, int64_t columns, spectra *found);

/* Between two bins, for a `bin` that is not whole. */
double frequency_of_bin(const spectra *found, double bin);
double bin_of_frequency(const spectra *found, double frequency);

double power_at(const spectra *found, int64_t channel, int64_t column, int64_t bin);

#endif
