/* Tables of events as CSV, for `peaks` and `edges`. */
#ifndef CLI_EVENTS_H
#define CLI_EVENTS_H

#include "files/output.h"
#include "sigmill/peaks.h"

typedef enum column_kind {
    COLUMN_WHOLE,
    COLUMN_OPTIONAL, /* a whole number, or empty if it is negative */
    COLUMN_VALUE,    /* with the digits of the signal's type */
    COLUMN_FRACTION,
} column_kind;

typedef struct event_column {
    const char *name;
    int field;
    column_kind kind;
} event_column;

/* It has the channel, the sample, the time and the amplitude, and then these columns. */
typedef struct event_table {
    const char *noun; /* for one event */
    event_column columns[SGM_PEAK_FIELDS];
    int column_count;
    int64_t fields; /* that the job has to find for them */
    input *source;
    sgm_output *output;
    int64_t count;
    bool has_failed; /* to write, and has said why */
} event_table;

event_table start_event_table(const char *noun, input *source);
void add_event_column(event_table *table, event_column column);

/* An sgm_event_handler for an event_table. */
sgm_status write_events(void *table, const double *rows, int64_t count);

/* The outcome of a job that had that handler. */
outcome check_events(const event_table *table, sgm_status status);

/* Refuses an output that is not named as a table. */
outcome check_event_usage(const settings *asked);

/* Opens the output, has `find` run the job with `options`, and finishes the output. */
outcome write_event_table(const settings *asked, event_table *table,
                          outcome (*find)(const settings *, event_table *, void *), void *options);

/* Reads an option's "A" or "A,B", of which either may be left out, into the ends that are given. */
outcome read_bounds(const char *name, const char *text, sgm_bounds *bounds);

#endif
