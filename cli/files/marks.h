/* A recording's annotations and gaps as one list, for what shows them along a time axis. */
#ifndef CLI_MARKS_H
#define CLI_MARKS_H

#include "files/input.h"

typedef struct time_mark {
    double onset, duration; /* in seconds; a gap's duration is the time lost at its onset */
    const char *text;       /* NULL for a gap; it lasts as long as the recording is open */
} time_mark;

typedef struct time_marks {
    time_mark *list; /* in the order of their onsets; free it */
    int64_t count;
    int64_t gap_count; /* among those */
} time_marks;

/* Where it ends on the axis. */
double mark_end(time_mark own);

/* Whether it touches the seconds from `from` to `to`. */
bool is_mark_within(time_mark own, double from, double to);

/* Those that do, with any warnings that reading them gives. A picture is of use without them, so
 * if they cannot be read, that is a warning too and there are none. */
time_marks read_marks(input *source, double from, double to);

/* "3 annotations, 1 gap". */
phrase marks_phrase(const time_marks *marks);

#endif
