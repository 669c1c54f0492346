/* Peaks and crossings by plain loops over a whole signal. */
#ifndef TESTS_REFERENCE_PEAKS_H
#define TESTS_REFERENCE_PEAKS_H

#include "support/guarded.h"

/* Rows with all the fields of a peak, of which a crossing has the first. Free them. */
typedef struct event_rows {
    double (*rows)[SGM_PEAK_FIELDS];
    int64_t count;
} event_rows;

/* `x` is [channels, samples], and starts at `position`. The rows are ordered as a plan's. */
event_rows reference_find_peaks(const exact *x, int64_t channels, int64_t samples, int64_t position,
                                const sgm_peak_options *options);
/* Fills a row's prominence, width and what goes with them, for any sample of one channel. */
void reference_measure(const exact *x, int64_t samples, int64_t position, int64_t sample,
                       const sgm_peak_options *options, double *row);
event_rows reference_crossings(const exact *x, int64_t channels, int64_t samples, int64_t position,
                               const sgm_crossing_options *options);

#endif
