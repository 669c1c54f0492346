/* Rulers: axes of even or logarithmic steps, along any side of an area. */
#ifndef CLI_RULER_H
#define CLI_RULER_H

#include "plot/axis.h"

typedef struct ruler {
    double low, high;
    double unit; /* what a label of 1 stands for */
    bool is_log;
} ruler;

typedef enum ruler_side {
    RULER_BELOW,
    RULER_LEFT,
    RULER_RIGHT,
} ruler_side;

/* From 0 at its low end to 1 at its high end, and back. */
double along_ruler(ruler scale, double value);
double ruler_value(ruler scale, double along);

/* Draws the ticks and their labels, of which none reaches further than `overhang` past the high
 * end. */
void draw_ruler(cairo_t *pen, box area, ruler_side side, ruler scale, double overhang);

/* Lines across the area, at the same ticks. */
void draw_grid(cairo_t *pen, box area, ruler_side side, ruler scale);

/* Says what the ruler below an area, or to its left, measures. */
void draw_ruler_title(cairo_t *pen, box area, ruler_side side, phrase title);

#endif
