/* A table of numbers as it is being understood. Its first rows are a sample, from which come in
 * turn the dialect, the headings and the columns' roles. One pass over all rows then checks them,
 * times them and stores their values. The thread is in the C locale throughout. */
#ifndef SGM_IO_TABLE_TABLE_H
#define SGM_IO_TABLE_TABLE_H

#include "io/format.h"
#include "io/moment.h"
#include "io/table/split.h"
#include "io/table/store.h"
#include "io/table/timing.h"
#include "io/table/words.h"

typedef enum sgm_cell_kind {
    SGM_CELL_EMPTY,
    SGM_CELL_MISSING,
    SGM_CELL_NUMBER,
    SGM_CELL_MOMENT,
    SGM_CELL_TEXT,
    SGM_CELL_KINDS,
} sgm_cell_kind;

typedef struct sgm_sampled_row {
    sgm_row row;          /* every cell has its text; one block holds all, and the kinds */
    unsigned char *kinds; /* of sgm_cell_kind */
    int values, texts;    /* its numbers and moments, and its other words */
    bool is_comment;
} sgm_sampled_row;

/* The first rows that are not empty. */
typedef struct sgm_sample {
    sgm_sampled_row *rows;
    int count;
} sgm_sample;

typedef enum sgm_column_role {
    SGM_COLUMN_CHANNEL,
    SGM_COLUMN_TIME,
    SGM_COLUMN_INDEX,
    SGM_COLUMN_TEXT,
    SGM_COLUMN_EMPTY,
    SGM_COLUMN_UNWANTED, /* by the options */
} sgm_column_role;

typedef struct sgm_column {
    char *name; /* NULL for none */
    sgm_word unit;
    sgm_cell_kind kind; /* of most of its cells; empty until one has something in it */
    sgm_column_role role;
    int decimals; /* the fewest that its numbers in the sample have */
} sgm_column;

typedef struct sgm_text_table {
    sgm_recording *recording;
    const sgm_recording_options *options; /* while it is being opened */
    sgm_sample sample;

    char separator, mark;
    bool has_thousands;   /* so 1,234 is not in doubt */
    char *missing;        /* one more word for NaN, or NULL */
    double missing_value; /* the same as a number, or NaN */
    bool keeps_empty_rows;
    sgm_date_order date_order;

    int first_row;       /* of the values, in the sample */
    int64_t first_line;  /* the first below the headings */
    int64_t header_line; /* 0 for none */
    sgm_column *columns;
    int width;
    int fields; /* that a row usually has, with any empty ones at its end */

    int leading_column;  /* the first, but for notes beside the table */
    int time_column;     /* or -1 */
    int clock_column;    /* that adds the time of day to its dates, or -1 */
    int index_column;    /* or -1 */
    double time_unit;    /* in seconds */
    bool counts_minutes; /* its heading says that 10:30 is minutes and seconds */
    double stated_rate;
    int64_t rate_line;

    int64_t length;
    int channel_count;
    sgm_timing timing;
    sgm_moment start; /* of the first row that has a time, if that is a moment */
    sgm_value_store store;
} sgm_text_table;

/* A cell of a sampled row; past its end they are empty. */
static inline sgm_cell_kind sgm_kind_at(const sgm_sampled_row *row, int column)
{
    return column < row->row.count ? (sgm_cell_kind)row->kinds[column] : SGM_CELL_EMPTY;
}

static inline const char *sgm_text_at(const sgm_sampled_row *row, int column)
{
    return column < row->row.count ? row->row.cells[column].text : "";
}

static inline bool sgm_is_value(sgm_cell_kind kind)
{
    return kind == SGM_CELL_NUMBER || kind == SGM_CELL_MOMENT;
}

/* sample.c. A number may have either decimal mark until the table has one. */
sgm_cell_kind sgm_classify(const sgm_text_table *table, const char *text, double *value);
sgm_status sgm_take_sample(const sgm_text_table *table, char separator, sgm_sample *sample);
void sgm_classify_sample(const sgm_text_table *table, sgm_sample *sample);
void sgm_free_sample(sgm_sample *sample);

/* dialect.c. The first leaves the sample; the second needs to know where the values start. */
sgm_status sgm_choose_separator(sgm_text_table *table);
sgm_status sgm_choose_decimal_mark(sgm_text_table *table);

/* body.c: makes the columns, with their kinds, and finds the first row of values. */
sgm_status sgm_find_body(sgm_text_table *table);

/* Once the header is known: warns if the rows above it may be samples. */
sgm_status sgm_check_titles(const sgm_text_table *table);

/* header.c: names and units. It may move the first row of values down. */
sgm_status sgm_read_header(sgm_text_table *table);

/* titles.c: what instruments state above the header. The first is 0 if the row states no rate. */
double sgm_rate_in_title(const sgm_text_table *table, const sgm_sampled_row *row);
void sgm_read_titles(sgm_text_table *table);

/* columns.c */
sgm_status sgm_assign_roles(sgm_text_table *table);

/* As in "column 2 ('Speed')". */
sgm_word sgm_column_label(const sgm_text_table *table, int column);

/* options.c */
sgm_status sgm_read_table_options(sgm_text_table *table);
const char *sgm_separator_name(char separator);

/* facts.c: gives the recording its signal, start, details and variant, once it is scanned. */
sgm_status sgm_describe_table(sgm_text_table *table);

/* scan.c: the pass over all rows. Only the first adds warnings. */
sgm_status sgm_scan_table(sgm_text_table *table, bool is_first, bool keeps_values);

/* Sets the message, after the file's name and the line, and returns SGM_ERROR_FORMAT. */
#define sgm_refuse_line(table, number, format, ...)                                            \
    sgm_fail(SGM_ERROR_FORMAT, "%s, line %" PRId64 ": " format, (table)->recording->file.path, \
             (int64_t)(number), __VA_ARGS__)

/* write.c */
const sgm_storage *sgm_table_storage(const char *path, const sgm_writer_options *options);
sgm_status sgm_table_start(sgm_writer *writer, const sgm_writer_options *options);
sgm_status sgm_table_write(sgm_writer *writer, sgm_sample_run run, const void *samples);

#endif
