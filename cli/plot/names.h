/* Channels' names, beside an area in which each has a lane. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "plot/axis.h"

enum {
    NAME_GAP = 10
};

/* The strip of `area` that belongs to one of `channels`. */
box lane_area(box area, int64_t channel, int64_t channels);

/* Of the widest name that an area of this height shows. */
double names_width(cairo_t *pen, const sgm_signal *signal, double height);

void draw_names(cairo_t *pen, const sgm_signal *signal, box area);

#endif
