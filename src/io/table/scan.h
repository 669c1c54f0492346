/* The state of a pass over a table's rows. */
#ifndef SGM_IO_TABLE_SCAN_H
#define SGM_IO_TABLE_SCAN_H

#include "io/table/table.h"

/* How often something odd was met, and where first. */
typedef struct sgm_oddity {
    int64_t count, line;
} sgm_oddity;

static inline void sgm_oddity_add(sgm_oddity *tally, int64_t count, int64_t line)
{
    if (tally->count == 0)
        tally->line = line;
    tally->count += count;
}

typedef struct sgm_scan {
    sgm_text_table *table;
    bool keeps_values;
    bool must_repeat; /* a late row has changed a column's role, or the order of dates */
    int needed;       /* the cells that a row must have */
    bool is_plain;    /* each column has numbers, and none of those stands for NaN */
    double *spare;    /* takes a row that is not kept */

    double midnights; /* that times without dates have passed */
    double last_index;
    sgm_word doubtful_date; /* the first that could be read in two ways */
    int64_t doubtful_line;
    bool dates_differ;

    sgm_oddity waiting; /* empty rows since the last row of values */
    sgm_oddity empty, commented, timeless, jumps, footer, cut, total;
    sgm_word footer_text;
    char footer_fault[SGM_MESSAGE_SIZE]; /* stands if values follow after all */
} sgm_scan;

/* cells.c. Both fail with a message about the cell. The time is NaN if it is missing. */
sgm_status sgm_scan_values(sgm_scan *scan, const sgm_row *row, double *values);
sgm_status sgm_scan_time(sgm_scan *scan, const sgm_row *row, double *time);

#endif
