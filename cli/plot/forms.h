/* The three forms of a trace plot, from the most room for a channel to the least. */
#ifndef CLI_FORMS_H
#define CLI_FORMS_H

#include "plot/levels.h"
#include "plot/names.h"

typedef struct plot_form {
    double least_lane;  /* the pixels that a channel needs */
    double spare_lanes; /* kept free above and below, for peaks that leave their lanes */
    /* The room that it needs to the right of the plot's area, for its amplitude scale. */
    double (*scale_width)(cairo_t *pen, const traces *plot, const levels *found, double height);
    outcome (*draw)(cairo_t *pen, const traces *plot, const levels *found, box area);
    const char *apart_note; /* tells how it shows the channels that are apart; may be NULL */
} plot_form;

extern const plot_form panels_form; /* each channel has an axis of its own */
extern const plot_form stack_form;  /* traces that share a scale bar */
extern const plot_form map_form;    /* a row of colours for each channel */

/* As unit_name(). */
phrase unit_label(const traces *plot, const char *unit);

#endif
