/* Annotations and gaps in a picture: lines and tints across it, and labels in a band above it. */
#ifndef CLI_PLOT_MARKS_H
#define CLI_PLOT_MARKS_H

#include "files/marks.h"
#include "plot/axis.h"

/* The height of the band: 0 if there are no marks. */
double mark_band_height(const time_marks *marks);

/* Likewise, but also 0 if it would take too much of the `height` that it shares with a picture. */
double mark_band_within(const time_marks *marks, double height);

/* Tints what each annotation lasts for. It goes under traces, and not over a map's colours. */
void draw_mark_tints(cairo_t *pen, box area, time_span span, const time_marks *marks);

/* A line at each onset, unless the lines would hide the picture. */
void draw_mark_lines(cairo_t *pen, box area, time_span span, const time_marks *marks);

/* The band above the area, with a tick for every mark and as many labels as fit. */
void draw_mark_band(cairo_t *pen, box area, time_span span, const time_marks *marks);

#endif
