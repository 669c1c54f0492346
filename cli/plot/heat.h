/* The colour map of powers, from dark to bright in steps that look equal. */
#ifndef CLI_HEAT_H
#define CLI_HEAT_H

#include "plot/ruler.h"

enum {
    HEAT_STEPS = 256,
    HEAT_BAR_ROOM = 84 /* to the right of what the bar explains */
};

typedef struct heat_map {
    ruler scale;
    colour steps[HEAT_STEPS];
} heat_map;

void make_heat_map(ruler scale, heat_map *map);

/* Values past the scale take its ends, and NaN is grey. */
colour heat_colour(const heat_map *map, double value);

outcome draw_heat_bar(cairo_t *pen, box beside, const heat_map *map, phrase title);

#endif
