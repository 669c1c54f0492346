/* The course of a cytometry run: where its events and bins lie along a panel, and the panels. */
#ifndef CLI_COURSE_H
#define CLI_COURSE_H

#include "cytometry/sample.h"
#include "plot/axis.h"

/* The size of every panel's plot, in pixels. */
enum {
    PANEL_WIDTH = 450,
    PANEL_HEIGHT = 130
};

typedef struct course {
    const sample *run;
    int64_t stride, count; /* every stride-th event is drawn */
    double *places;        /* of those, rising */
    double *values;        /* room for twice as many */
    double start, end;
    bool is_timed;                 /* else the places are the events' numbers */
    uint8_t verdicts[PANEL_WIDTH]; /* of a bin that was removed in each column of pixels */
} course;

/* For each sgm_peacoqc_verdict. */
extern const colour verdict_colours[];
extern const colour peak_colour, smooth_colour;

/* Close it, also after a failure. */
outcome open_course(const sample *run, course *own);
void close_course(course *own);

/* `index` counts the judged channels. */
outcome draw_channel_panel(cairo_t *pen, box area, const course *own, int64_t index);
void draw_rate_panel(cairo_t *pen, box area, const course *own);

#endif
