/* The trace plot: channels against time, in the form that suits the room that each has. */
#ifndef CLI_TRACES_H
#define CLI_TRACES_H

#include "plot/marks.h"

typedef struct traces {
    const sgm_signal *signal;
    sgm_array envelope; /* [channels, columns, 2], with no more columns than samples */
    time_span span;
    const time_marks *marks;
    bool in_counts; /* whether values without a unit come from a converter's integers */
    phrase title;
    phrase subtitle;
} traces;

/* A height for the picture at which this many channels are easy to read. */
int64_t usual_height(int64_t channels);

/* For draw_picture(), with `traces` as its subject. */
outcome draw_traces(cairo_t *pen, box page, const void *subject);

#endif
