/* One channel's trace. */
#ifndef CLI_LINE_H
#define CLI_LINE_H

#include "plot/levels.h"

/* A channel's place on the page: `centre` is in the middle of `area`, and values that are `reach`
 * from it are at its edges. */
typedef struct lane {
    int64_t channel;
    box area;
    double centre;
    double reach;
    double overhang; /* how many pixels peaks may stand out of the area */
    colour paint;
} lane;

extern const colour trace_colours[2], apart_colour;

double lane_y(const lane *place, double value);

/* Draws the samples where they have a pixel each, else their envelope. Gaps of NaN are shaded,
 * and infinities run to the edge, which gets a mark. */
void draw_line(cairo_t *pen, const traces *plot, const lane *place);

#endif
