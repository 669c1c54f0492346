/* Pictures of power: what the spectrum and the spectrogram share, and how each is drawn. */
#ifndef CLI_POWER_H
#define CLI_POWER_H

#include "files/spectra.h"
#include "plot/marks.h"
#include "plot/ruler.h"

typedef struct power_plot {
    const sgm_signal *signal;
    time_span span;
    const time_marks *marks;
    spectra found; /* without segments if the signal is empty */
    ruler frequencies;
    ruler decibels;   /* both ends are 0 unless the user chose them */
    phrase reference; /* what 0 dB is, as in "µV²/Hz" */
    phrase title;
    phrase subtitle;
} power_plot;

/* Up to this many channels have a line or a panel of the full width each. */
enum {
    FEW_CHANNELS = 8
};

/* The cells first ... end - 1 of an axis of the power. */
typedef struct cells {
    int64_t first, end;
} cells;

/* Of `count` cells, those whose middles lie from `low` to `high`, or else the nearest one. */
cells cells_between(double low, double high, int64_t count);

/* The bins in part `index` of `parts` even ones of the frequency axis. */
cells bins_in_part(const power_plot *plot, double index, double parts);

/* The greatest power among some columns and bins, so that no narrow peak is lost; NaN if any of
 * them is NaN or infinite. */
double peak_decibels(const power_plot *plot, int64_t channel, cells columns, cells bins);

/* Of the powers that are shown. */
typedef struct power_levels {
    ruler scale;        /* in dB */
    const char *absent; /* why there is nothing to see, or NULL */
} power_levels;

/* Unless the user chose it, the scale goes down from the greatest power to just past the one that
 * `share` of them lie below, but by no more than `depth` dB. */
outcome measure_power(const power_plot *plot, double share, double depth, power_levels *levels);

/* Writes the reason for an empty picture, if there is one, on a label in the area's middle. */
void draw_absence(cairo_t *pen, box area, const power_levels *levels);

box heading_area(box page);

/* What the heading, the rulers and a colour bar leave of the page. */
box power_area(box page, bool has_bar);

phrase frequency_title(const power_plot *plot);
phrase power_title(const power_plot *plot);

/* For draw_picture(), with a `power_plot` as their subject. */
outcome draw_spectrum(cairo_t *pen, box page, const void *subject);
outcome draw_spectrogram(cairo_t *pen, box page, const void *subject);

/* Heights for the pictures at which this many channels are easy to read. */
int64_t usual_spectrum_height(int64_t channels);
int64_t usual_spectrogram_height(int64_t channels);

/* Where the first channel's spectrogram goes; the others are as large. */
box first_tile(box page, int64_t channels);

#endif
