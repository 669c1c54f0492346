/* Dates with a time of day, as files state them. */
#ifndef SGM_IO_DATETIME_H
#define SGM_IO_DATETIME_H

#include "io/moment.h"

#include <time.h>

typedef struct sgm_datetime {
    bool is_known;
    bool is_utc;     /* else it is what a clock showed, in a zone that nobody wrote down */
    int64_t seconds; /* from 1970-01-01T00:00:00 on that clock, without leap seconds */
    int nanoseconds; /* 0 to 999,999,999 */
} sgm_datetime;

/* From the year, month, day, hour, minute and second of `fields`. Unknown if there is no such date
 * in the years 1 to 9999. */
sgm_datetime sgm_datetime_of(struct tm fields, bool is_utc);
struct tm sgm_datetime_fields(sgm_datetime time);

/* That many seconds after the start of a moment's day. Unknown if it has no date. */
sgm_datetime sgm_datetime_on(const sgm_moment *day, double seconds);

/* That many seconds later. Unknown if `time` is, or if it leaves those years. */
sgm_datetime sgm_datetime_shift(sgm_datetime time, double seconds);

/* From all of a text such as "2024-03-09T14:05:00.25", with a T or a space, and then nothing, Z, or
 * an offset such as +01:00, which is taken off to give UTC. Unknown for any other text. */
sgm_datetime sgm_datetime_parse(const char *text);

/* That form, with a T, no needless decimals, and Z for UTC; "" if unknown. */
#define SGM_DATETIME_SIZE 32
void sgm_datetime_text(sgm_datetime time, char text[SGM_DATETIME_SIZE]);

#endif
