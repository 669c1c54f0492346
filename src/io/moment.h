/* Dates and times of day in text, as people, programs and instruments write them. */
#ifndef SGM_IO_MOMENT_H
#define SGM_IO_MOMENT_H

#include <stdbool.h>
#include <stdint.h>

#define SGM_DAY 86400

/* Of the day and the month, in a date that ends with its year. */
typedef enum sgm_date_order {
    SGM_DAY_FIRST,
    SGM_MONTH_FIRST,
    SGM_EITHER_FIRST,
} sgm_date_order;

typedef struct sgm_moment {
    bool has_date, has_clock, has_zone;
    bool has_two_parts;   /* as 10:30 has, which is taken for hours and minutes */
    bool is_doubtful;     /* the other order would give another day */
    int64_t days;         /* since 1970-01-01 */
    double seconds;       /* since that day's start; in UTC if it has a zone */
    sgm_date_order shown; /* the order that the text itself proves */
} sgm_moment;

/* A date, a time of day, or both. A date that could be either is taken in `order`, or else with the
 * day first. */
bool sgm_read_moment(const char *text, sgm_date_order order, sgm_moment *moment);

#endif
