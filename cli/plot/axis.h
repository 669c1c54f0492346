/* Axes: round numbers, their labels, and the frame that all plots share. */
#ifndef CLI_AXIS_H
#define CLI_AXIS_H

#include "plot/canvas.h"

/* The values first * step, (first + 1) * step and so on. */
typedef struct ticks {
    double first;
    double step;
    int count;
} ticks;

/* The largest of 1, 2 or 5 times a power of ten that is not above `value`. */
double round_down(double value);

/* The smallest such number that is not below it. */
double round_up(double value);

/* The multiples of `step` from `low` to `high`. */
ticks ticks_within(double low, double high, double step);
double tick_value(ticks marks, int index);

/* With just the digits that tell it from its neighbours. */
phrase tick_label(ticks marks, int index);

/* A unit as it is printed: "uV" becomes "µV". Values without one are "counts" if they come from a
 * converter's integers. */
phrase unit_name(const char *unit, bool in_counts);

/* The stretch of a recording that a plot shows. */
typedef struct time_span {
    int64_t first;
    int64_t count;
    double rate; /* 0 if unknown; the axis then counts samples */
} time_span;

/* Draws the axis below `area`, and its grid lines across it. */
void draw_time_axis(cairo_t *pen, box area, time_span span);

/* The room above and below a plot's area, for the heading and the time axis. */
enum {
    TOP_MARGIN = 62,
    BOTTOM_MARGIN = 50,
    SIDE_MARGIN = 14
};

void draw_heading(cairo_t *pen, box area, phrase title, phrase subtitle);

#endif
