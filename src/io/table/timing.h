/* The rate that a column of times gives, and whether its steps are even. */
#ifndef SGM_IO_TABLE_TIMING_H
#define SGM_IO_TABLE_TIMING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sgm_tick {
    double time; /* in the column's unit */
    int64_t row, line;
} sgm_tick;

/* Starts zeroed. */
typedef struct sgm_timing {
    int64_t count;
    sgm_tick first, last;
    double least_step, most_step;
    int64_t least_line, most_line; /* where they end */
    sgm_tick marks[64];            /* after 1, 2, 4 ... times, to show a drift */
} sgm_timing;

/* The time must be finite. Rows without one may lie between. */
void sgm_timing_add(sgm_timing *timing, sgm_tick tick);

/* The mean step, which is negative if the times fall, and 0 if there is none. */
double sgm_timing_step(const sgm_timing *timing);

/* Allows for times that were rounded to their last digit. */
bool sgm_timing_is_even(const sgm_timing *timing);

/* In Hz, or 0. It is a whole number if the rounding of the times allows that. */
double sgm_timing_rate(const sgm_timing *timing, double unit);

/* The unit of a count since 1970, by its size between 2001 and 2096; 0 for other numbers. */
double sgm_epoch_unit(double time);

/* Drops the digits that arithmetic has made up, as in 1 / 5e-10. */
double sgm_tidy_rate(double rate);

#endif
