/* Splitting a text file into rows of cells, with libcsv. */
#ifndef SGM_IO_TABLE_SPLIT_H
#define SGM_IO_TABLE_SPLIT_H

#include "io/file.h"

#include <string.h>

/* The separator of a table of one column: a character that no text has. */
#define SGM_NO_SEPARATOR '\x1f'

typedef struct sgm_cell {
    const char *text; /* without quotes and padding; NULL if the splitter has read a number */
    double value;
} sgm_cell;

typedef struct sgm_row {
    sgm_cell *cells;
    int count;       /* 0 for a blank line */
    int64_t line;    /* where it starts, from 1 */
    bool has_breaks; /* inside quotes */
    bool is_plain;   /* the splitter has read every cell as a number */
    bool is_unended; /* the file ends in it; its last cell then has its text */
} sgm_row;

typedef struct sgm_splitting {
    char separator; /* a space stands for any run of spaces and tabs */
    char mark;      /* the decimal mark of the numbers to read at once; 0 leaves all as text */
    int64_t first_line;
    /* The row lasts for the call only. */
    sgm_status (*take)(void *user, const sgm_row *row, bool *enough);
    void *user;
} sgm_splitting;

/* Fails at a cell that is not UTF-8. */
sgm_status sgm_split(const sgm_file *file, const sgm_splitting *how);

#endif
