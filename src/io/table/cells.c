/* Reading one row's cells as its channels' values and its time. */
#include "io/table/number.h"
#include "io/table/scan.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static sgm_word text_of(const sgm_cell *cell)
{
    sgm_word shown;
    if (cell->text)
        snprintf(shown.text, sizeof shown.text, "%.40s", cell->text);
    else
        snprintf(shown.text, sizeof shown.text, "%.15g", cell->value);
    return shown;
}

static bool is_missing(const sgm_text_table *table, const char *text)
{
    return !*text || sgm_means_missing(text) ||
           (table->missing && strcmp(text, table->missing) == 0);
}

static sgm_status refuse_cell(const sgm_text_table *table, const sgm_row *row, int column,
                              const char *fault)
{
    return sgm_refuse_line(table, row->line, "'%s' in %s %s", text_of(&row->cells[column]).text,
                           sgm_column_label(table, column).text, fault);
}

static sgm_status read_text(const sgm_text_table *table, const sgm_row *row, int column,
                            double *value)
{
    const char *text = row->cells[column].text;
    *value = NAN;
    if (is_missing(table, text))
        return SGM_OK;
    const sgm_number_form form = sgm_read_number(text, table->mark, value);
    if (form == SGM_DOUBTFUL && !table->has_thousands)
        return refuse_cell(table, row, column,
                           "could be a fraction or in thousands; name the decimal mark with "
                           "--decimal point or --decimal comma");
    if (form != SGM_NOT_A_NUMBER)
        return SGM_OK;
    if (sgm_read_number(text, table->mark == '.' ? ',' : '.', value))
        return refuse_cell(table, row, column,
                           table->mark == '.' ? "has a decimal comma, not a point; give --decimal "
                                                "comma, and use one mark throughout"
                                              : "has a decimal point, not a comma; give --decimal "
                                                "point, and use one mark throughout");
    return refuse_cell(table, row, column,
                       "is not a number; correct it, or give --missing TEXT to read it as NaN, "
                       "--columns to leave the column out, or --skip-lines if it is a title");
}

static inline sgm_status read_number(const sgm_text_table *table, const sgm_row *row, int column,
                                     double *value)
{
    *value = row->cells[column].value;
    if (row->cells[column].text)
        SGM_TRY(read_text(table, row, column, value));
    if (*value == table->missing_value)
        *value = NAN;
    return SGM_OK;
}

/* The first thing in a column that has been empty so far decides what it is. */
static void settle_column(sgm_scan *scan, const sgm_cell *cell, sgm_column *column)
{
    double value = 0;
    sgm_word unit;
    const sgm_cell_kind kind =
        cell->text ? sgm_classify(scan->table, cell->text, &value) : SGM_CELL_NUMBER;
    if (kind == SGM_CELL_EMPTY ||
        (column->role != SGM_COLUMN_EMPTY && column->role != SGM_COLUMN_CHANNEL))
        return;
    const bool is_channel =
        kind <= SGM_CELL_NUMBER &&
        !(column->name && sgm_kind_of_name(column->name, &unit) == SGM_NAME_NOTES);
    scan->must_repeat |= is_channel != (column->role == SGM_COLUMN_CHANNEL);
    column->kind = is_channel ? SGM_CELL_NUMBER : SGM_CELL_TEXT;
    column->role = is_channel ? SGM_COLUMN_CHANNEL : SGM_COLUMN_TEXT;
}

static sgm_status check_count(const sgm_scan *scan, const sgm_row *row)
{
    const sgm_text_table *table = scan->table;
    if (row->count < scan->needed)
        return sgm_refuse_line(table, row->line,
                               "has %d of %d cells; give a missing value an empty cell or NaN, put "
                               "# before a note, or give --skip-lines if it is a title",
                               row->count, scan->needed);
    for (int i = table->width; i < row->count; i++)
        if (!row->cells[i].text || *row->cells[i].text)
            return sgm_refuse_line(table, row->line,
                                   "has '%s' after the table's %d columns; put quotes round a cell "
                                   "that holds the separator, or check --separator",
                                   text_of(&row->cells[i]).text, table->width);
    return SGM_OK;
}

sgm_status sgm_scan_values(sgm_scan *scan, const sgm_row *row, double *values)
{
    sgm_text_table *table = scan->table;
    SGM_TRY(check_count(scan, row));
    for (int i = 0; i < table->width; i++) {
        sgm_column *column = &table->columns[i];
        if (column->kind == SGM_CELL_EMPTY && i < row->count)
            settle_column(scan, &row->cells[i], column);
        if (column->role != SGM_COLUMN_CHANNEL)
            continue;
        /* Once the channels have changed, this pass only looks for further changes. */
        double *value = scan->must_repeat ? scan->spare : values++;
        *value = NAN;
        if (i < row->count)
            SGM_TRY(read_number(table, row, i, value));
    }
    return SGM_OK;
}

static sgm_status note_order(sgm_scan *scan, const sgm_row *row, int column,
                             const sgm_moment *moment)
{
    sgm_text_table *table = scan->table;
    if (moment->is_doubtful && scan->doubtful_line == 0) {
        scan->doubtful_date = text_of(&row->cells[column]);
        scan->doubtful_line = row->line;
    }
    if (moment->shown == SGM_EITHER_FIRST || moment->shown == table->date_order)
        return SGM_OK;
    if (table->date_order != SGM_EITHER_FIRST)
        return refuse_cell(table, row, column,
                           "has its day and month in the other order than --date-order or earlier "
                           "rows; write all dates alike");
    table->date_order = moment->shown;
    scan->must_repeat |= moment->shown == SGM_MONTH_FIRST && scan->doubtful_line > 0;
    return SGM_OK;
}

/* A missing one has neither a date nor a clock. */
static sgm_status read_moment(sgm_scan *scan, const sgm_row *row, int column, sgm_moment *moment)
{
    const char *text = row->cells[column].text;
    if (text && sgm_read_moment(text, scan->table->date_order, moment))
        return note_order(scan, row, column, moment);
    *moment = (sgm_moment){0};
    if (text && is_missing(scan->table, text))
        return SGM_OK;
    return refuse_cell(scan->table, row, column,
                       "is not a date or time like 2024-01-31 14:05:00; correct it, or give "
                       "--time-column none and --rate");
}

sgm_status sgm_scan_time(sgm_scan *scan, const sgm_row *row, double *time)
{
    sgm_text_table *table = scan->table;
    if (table->columns[table->time_column].kind != SGM_CELL_MOMENT)
        return read_number(table, row, table->time_column, time);
    sgm_moment moment;
    SGM_TRY(read_moment(scan, row, table->time_column, &moment));
    if (table->counts_minutes && moment.has_two_parts)
        moment.seconds /= 60;
    bool is_known = moment.has_date || moment.has_clock;
    if (table->clock_column >= 0) {
        sgm_moment clock;
        SGM_TRY(read_moment(scan, row, table->clock_column, &clock));
        is_known &= clock.has_clock;
        moment.seconds = clock.seconds;
        moment.has_zone = clock.has_zone;
    }
    *time = NAN;
    if (!is_known)
        return SGM_OK;
    if (table->timing.count == 0)
        table->start = moment;
    scan->dates_differ |= moment.days != table->start.days;
    *time =
        ((double)(moment.days - table->start.days) + scan->midnights) * SGM_DAY + moment.seconds;
    if (!moment.has_date && table->timing.count > 0 &&
        *time < table->timing.last.time - SGM_DAY / 2.0) {
        scan->midnights++;
        *time += SGM_DAY;
    }
    return SGM_OK;
}
