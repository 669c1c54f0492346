/* The pass over all of a table's rows. Each is a sample, is reported, or stops the reading. */
#include "io/table/scan.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int first_filled(const sgm_row *row)
{
    int column = 0;
    while (column < row->count && row->cells[column].text && !*row->cells[column].text)
        column++;
    return column;
}

/* A quote that is never closed takes the rows after it into its cell. */
static sgm_status check_quotes(const sgm_text_table *table, const sgm_row *row)
{
    for (int i = 0; i < row->count; i++) {
        const char *rest = row->cells[i].text ? strpbrk(row->cells[i].text, "\r\n") : NULL;
        int separators = 0;
        for (const char *at = rest; at && *at; at++)
            separators += *at == table->separator;
        if (rest && separators >= table->fields - 1 && strpbrk(rest, "0123456789"))
            return sgm_refuse_line(table, row->line,
                                   "the quote before '%.*s' takes in the lines after it; close it",
                                   (int)sgm_min(rest - row->cells[i].text, 40), row->cells[i].text);
    }
    return SGM_OK;
}

static inline sgm_status make_room(sgm_scan *scan, double **values)
{
    *values = scan->spare;
    if (!scan->keeps_values || scan->must_repeat)
        return SGM_OK;
    return sgm_value_store_room(&scan->table->store, scan->table->channel_count, values);
}

static void keep_row(sgm_scan *scan)
{
    scan->table->length++;
    if (scan->keeps_values && !scan->must_repeat)
        scan->table->store.held += scan->table->channel_count;
}

/* Empty rows count only once values follow them. */
static sgm_status settle_empty_rows(sgm_scan *scan)
{
    const sgm_oddity waiting = scan->waiting;
    scan->waiting.count = 0;
    if (!scan->table->keeps_empty_rows) {
        sgm_oddity_add(&scan->empty, waiting.count, waiting.line);
        return SGM_OK;
    }
    for (int64_t i = 0; i < waiting.count; i++) {
        double *values = NULL;
        SGM_TRY(make_room(scan, &values));
        for (int channel = 0; channel < scan->table->channel_count; channel++)
            values[channel] = NAN;
        keep_row(scan);
    }
    return SGM_OK;
}

/* Whether the file's last line, which has no end, stops short of what the others have. */
static bool is_cut_off(const sgm_scan *scan, const sgm_row *row)
{
    const sgm_text_table *table = scan->table;
    if (table->length == 0 || row->count > table->width)
        return false;
    if (row->count < scan->needed)
        return true;
    const sgm_column *column = &table->columns[row->count - 1];
    const char *text = row->cells[row->count - 1].text;
    if (!text || row->count < table->fields - 1 ||
        (column->role != SGM_COLUMN_CHANNEL && row->count - 1 != table->time_column))
        return false;
    double value = 0;
    const sgm_cell_kind kind = sgm_classify(table, text, &value);
    const char *mark = strchr(text, table->mark);
    const int64_t decimals = mark ? (int64_t)strlen(mark + 1) : 0;
    if (strcmp(text, "-") == 0 || (kind == SGM_CELL_TEXT && strchr("+-.0123456789", *text)))
        return true;
    return kind != SGM_CELL_MISSING && !isinf(value) && decimals < column->decimals;
}

/* Words after the values, such as "End" or a row of totals, are a footer unless values follow. */
static sgm_status take_misfit(sgm_scan *scan, const sgm_row *row, sgm_status status)
{
    const char *text = row->cells[first_filled(row)].text;
    double value = 0;
    const bool is_prose = text && sgm_classify(scan->table, text, &value) == SGM_CELL_TEXT &&
                          !strchr("+-.0123456789", *text);
    if (status != SGM_ERROR_FORMAT || !is_prose || scan->table->length == 0)
        return status;
    if (scan->footer.count == 0) {
        snprintf(scan->footer_fault, sizeof scan->footer_fault, "%s", sgm_last_error());
        snprintf(scan->footer_text.text, sizeof scan->footer_text.text, "%.40s", text);
    }
    sgm_oddity_add(&scan->footer, 1, row->line);
    return SGM_OK;
}

static inline void follow_index(sgm_scan *scan, const sgm_row *row)
{
    const int column = scan->table->index_column;
    if (column < 0 || column >= row->count || row->cells[column].text)
        return;
    const double index = row->cells[column].value;
    const bool wraps = index <= 1 && index < scan->last_index;
    if (scan->table->length > 0 && index != scan->last_index + 1 && !wraps)
        sgm_oddity_add(&scan->jumps, 1, row->line);
    scan->last_index = index;
}

static sgm_status take_values(sgm_scan *scan, const sgm_row *row)
{
    sgm_text_table *table = scan->table;
    double *values = NULL;
    double time = 0;
    if (scan->waiting.count > 0 && table->keeps_empty_rows &&
        sgm_scan_values(scan, row, scan->spare) == SGM_OK)
        SGM_TRY(settle_empty_rows(scan));
    SGM_TRY(make_room(scan, &values));
    sgm_status status = sgm_scan_values(scan, row, values);
    if (status == SGM_OK && table->time_column >= 0)
        status = sgm_scan_time(scan, row, &time);
    if (status != SGM_OK)
        return take_misfit(scan, row, status);
    if (scan->footer.count > 0)
        return sgm_fail(SGM_ERROR_FORMAT, "%s", scan->footer_fault);
    if (scan->waiting.count > 0)
        SGM_TRY(settle_empty_rows(scan));
    if (!isfinite(time))
        sgm_oddity_add(&scan->timeless, 1, row->line);
    else if (table->time_column >= 0)
        sgm_timing_add(&table->timing, (sgm_tick){time, table->length, row->line});
    follow_index(scan, row);
    const char *label = table->columns[0].role == SGM_COLUMN_TEXT ? row->cells[0].text : NULL;
    scan->total = (sgm_oddity){label && sgm_is_among(label, "total|sum|mean|average"), row->line};
    keep_row(scan);
    return SGM_OK;
}

/* Out of line, so that the usual row does not pay for its registers and buffers. */
__attribute__((noinline)) static sgm_status take_any_row(sgm_scan *scan, const sgm_row *row)
{
    const sgm_text_table *table = scan->table;
    if (row->has_breaks)
        SGM_TRY(check_quotes(table, row));
    /* A lone "" is how an empty cell of a single column is written. */
    if (first_filled(row) == row->count && !(row->count == 1 && table->fields == 1)) {
        const bool may_be_values = row->count >= scan->needed || table->fields == 1;
        sgm_oddity_add(&scan->waiting, may_be_values, row->line);
        return SGM_OK;
    }
    if (row->cells[0].text && sgm_comment_length(row->cells[0].text) > 0) {
        if (row->count == table->fields && !row->cells[sgm_max(scan->needed - 1, 0)].text)
            sgm_oddity_add(&scan->commented, 1, row->line);
        return SGM_OK;
    }
    if (row->is_unended && scan->footer.count == 0 && is_cut_off(scan, row)) {
        sgm_oddity_add(&scan->cut, 1, row->line);
        return SGM_OK;
    }
    return take_values(scan, row);
}

/* The usual row, of bare numbers where they belong, needs none of the checks. */
static sgm_status take_row(void *user, const sgm_row *row, bool *enough)
{
    (void)enough;
    sgm_scan *scan = user;
    sgm_text_table *table = scan->table;
    if (!row->is_plain || !scan->is_plain || row->count != table->width ||
        scan->waiting.count > 0 || scan->footer.count > 0)
        return take_any_row(scan, row);
    double *values = NULL;
    SGM_TRY(make_room(scan, &values));
    for (int i = 0; i < row->count; i++)
        if (table->columns[i].role == SGM_COLUMN_CHANNEL)
            *values++ = row->cells[i].value;
    if (table->time_column >= 0)
        sgm_timing_add(&table->timing,
                       (sgm_tick){row->cells[table->time_column].value, table->length, row->line});
    follow_index(scan, row);
    keep_row(scan);
    return SGM_OK;
}

static sgm_status run_pass(sgm_scan *scan)
{
    sgm_text_table *table = scan->table;
    sgm_value_store_free(&table->store);
    table->timing = (sgm_timing){0};
    table->length = table->channel_count = 0;
    scan->is_plain = isnan(table->missing_value);
    for (int i = 0; i < table->width; i++) {
        scan->is_plain &= table->columns[i].kind == SGM_CELL_NUMBER;
        const bool is_channel = table->columns[i].role == SGM_COLUMN_CHANNEL;
        table->channel_count += is_channel;
        if ((is_channel && i < table->fields) || i == table->time_column ||
            i == table->clock_column)
            scan->needed = i + 1;
    }
    const sgm_splitting how = {table->separator, table->mark, table->first_line, take_row, scan};
    return sgm_split(&table->recording->file, &how);
}

static sgm_status warn_of(const sgm_scan *scan, sgm_oddity tally, const char *what)
{
    char others[48] = "";
    if (tally.count > 1)
        snprintf(others, sizeof others, " (the first of %" PRId64 ")", tally.count);
    if (tally.count == 0)
        return SGM_OK;
    return sgm_recording_warn(scan->table->recording, "line %" PRId64 "%s %s", tally.line, others,
                              what);
}

static sgm_status report(const sgm_scan *scan)
{
    sgm_text_table *table = scan->table;
    if (scan->doubtful_line > 0 && table->date_order == SGM_EITHER_FIRST) {
        table->start.has_date = false;
        if (scan->dates_differ)
            return sgm_refuse_line(table, scan->doubtful_line,
                                   "'%s' could have its day or its month first; give --date-order "
                                   "dmy or --date-order mdy",
                                   scan->doubtful_date.text);
    }
    char footer[2 * SGM_WORD_SIZE];
    snprintf(footer, sizeof footer, "('%s') is taken for a footer, not for samples",
             scan->footer_text.text);
    SGM_TRY(warn_of(scan, scan->footer, footer));
    SGM_TRY(warn_of(scan, scan->cut, "is cut off, and left out; if it is whole, end the line"));
    SGM_TRY(warn_of(scan, scan->total,
                    "is read as samples; if it sums up the others, put # before it"));
    SGM_TRY(warn_of(scan, scan->commented,
                    "has values, and is left out since it starts as a comment does"));
    SGM_TRY(warn_of(scan, scan->timeless, "has no time; its values are kept in their place"));
    SGM_TRY(warn_of(scan, scan->jumps,
                    "has an index that does not follow the last; rows may be missing"));
    /* Where there are times, they show whether an empty row stood for an instant. */
    if (table->time_column >= 0 || table->options->empty_rows)
        return SGM_OK;
    return warn_of(scan, scan->empty, "is empty, and left out; --empty-rows nan makes it a sample");
}

sgm_status sgm_scan_table(sgm_text_table *table, bool is_first, bool keeps_values)
{
    double *spare = sgm_allocate(table->width, sizeof *spare);
    sgm_scan scan = {.must_repeat = true};
    sgm_status status = spare ? SGM_OK : SGM_ERROR_MEMORY;
    /* Each repeat settles a column or the dates for good, and a pass settles all that it meets. */
    while (status == SGM_OK && scan.must_repeat) {
        scan = (sgm_scan){.table = table, .keeps_values = keeps_values, .spare = spare};
        status = run_pass(&scan);
    }
    free(spare);
    table->store.is_whole = status == SGM_OK && keeps_values;
    return status == SGM_OK && is_first ? report(&scan) : status;
}
