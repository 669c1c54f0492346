/* The names and units of a table's columns, from the rows above its body. */
#include "base/memory.h"
#include "io/table/table.h"

#include <stdio.h>
#include <string.h>

/* How many rows above the values the names may be. */
#define HIGHEST_HEADER 8

/* A row's headings, by column. */
typedef struct headings {
    char **texts; /* each may be NULL */
    int count;    /* up to the last that is not empty */
} headings;

static void free_headings(headings *own)
{
    for (int i = 0; i < own->count; i++)
        free(own->texts[i]);
    free(own->texts);
}

/* Takes off a comment's mark. Where spaces separate, "Time (s)" becomes one heading again. */
static sgm_status take_headings(const sgm_text_table *table, const sgm_sampled_row *row,
                                headings *own)
{
    *own = (headings){sgm_allocate(row->row.count + 1, sizeof *own->texts), 0};
    if (!own->texts)
        return SGM_ERROR_MEMORY;
    const bool by_spaces = table->separator == ' ';
    for (int i = 0, column = 0; i < row->row.count; i++) {
        const char *text = sgm_text_at(row, i) + (i ? 0 : sgm_comment_length(sgm_text_at(row, 0)));
        if (!*text) {
            column += !by_spaces;
            continue;
        }
        const bool goes_on = by_spaces && column > 0 && strchr("([", *text) &&
                             !strchr("([", own->texts[column - 1][0]);
        column -= goes_on;
        char *joined =
            sgm_format("%s%s%s", goes_on ? own->texts[column] : "", goes_on ? " " : "", text);
        if (!joined)
            return SGM_ERROR_MEMORY;
        free(own->texts[column]);
        own->texts[column++] = joined;
        own->count = column;
    }
    return SGM_OK;
}

static int count_value_columns(const sgm_text_table *table, int *end)
{
    int count = *end = 0;
    for (int i = 0; i < table->width; i++) {
        if (sgm_is_value(table->columns[i].kind)) {
            count++;
            *end = i + 1;
        }
    }
    return count;
}

/* Over the columns of values. */
typedef struct census {
    int words, numbers, units;
    int names; /* words that do not start as a damaged number might */
    bool has_time, starts_with_time;
} census;

static sgm_word unit_of_cell(const char *text)
{
    size_t start = 0;
    sgm_word unit = sgm_bracketed(text, &start);
    if (start > 0)
        snprintf(unit.text, sizeof unit.text, "%s", sgm_means_missing(text) ? "" : text);
    return unit;
}

static census take_census(const sgm_text_table *table, const headings *row)
{
    census found = {0};
    for (int i = 0; i < row->count && i < table->width; i++) {
        const char *text = row->texts[i];
        if (!text || !sgm_is_value(table->columns[i].kind))
            continue;
        double value = 0;
        sgm_word unit;
        const sgm_name_kind name = sgm_kind_of_name(text, &unit);
        const bool is_value = sgm_is_value(sgm_classify(table, text, &value));
        found.numbers += is_value;
        found.words += !is_value;
        found.names += !is_value && !strchr("+-.?0123456789", *text);
        found.units +=
            sgm_is_unit(unit_of_cell(text).text) || strchr("([", *text) || sgm_is_dashes(text);
        found.has_time |= name == SGM_NAME_TIME || name == SGM_NAME_DATE;
        found.starts_with_time |= i == 0 && name != SGM_NAME_OTHER;
    }
    return found;
}

/* How well a row would do for the names. */
typedef enum aptness {
    TITLE,
    TOO_SHORT,
    LABELLED_NUMBERS, /* as in "wavelength,1,2,3" */
    NAMES,
} aptness;

static aptness judge(const sgm_text_table *table, const sgm_sampled_row *row, const headings *own)
{
    int end = 0;
    const int columns = count_value_columns(table, &end);
    const census found = take_census(table, own);
    const bool is_loose = row->is_comment || table->separator == ' ';
    if (found.words == 0 || sgm_rate_in_title(table, row) > 0)
        return TITLE;
    if (is_loose && (own->count < end || own->count > table->fields))
        return TITLE;
    if (own->count < end && row->row.count < end)
        return found.numbers == 0 && own->count >= 2 ? TOO_SHORT : TITLE;
    if (found.numbers > 0 && !found.starts_with_time && found.words <= found.numbers)
        return row->is_comment || own->count < end ? TITLE : LABELLED_NUMBERS;
    const bool is_full = found.words + found.numbers >= columns - !own->texts[0];
    const bool is_prose = row->is_comment && columns == 1 && own->texts[0] &&
                          strchr(own->texts[0], ' ') && !strpbrk(own->texts[0], "([");
    return (is_full || found.words >= 2) && !is_prose ? NAMES : TITLE;
}

/* A unit in round brackets stays in the name, since such brackets hold other things too. */
static sgm_status name_column(sgm_column *column, const char *heading)
{
    heading += *heading == '\'' && sgm_starts_formula(heading + 1);
    size_t length = 0;
    const sgm_word unit = sgm_bracketed(heading, &length);
    const bool is_square =
        heading[length] == '[' && length > 0 && unit.text[strspn(unit.text, "0123456789")];
    if (is_square || sgm_is_unit(unit.text))
        column->unit = unit;
    if (!is_square)
        length = strlen(heading);
    while (length > 1 && heading[length - 1] == ' ')
        length--;
    column->name = sgm_format("%.*s", (int)length, heading);
    return column->name ? SGM_OK : SGM_ERROR_MEMORY;
}

static sgm_status use_names(sgm_text_table *table, const sgm_sampled_row *row,
                            const headings *names, int shift)
{
    table->header_line = row->row.line;
    table->width = (int)sgm_max(table->width, names->count + shift);
    /* LabChart's "ChannelTitle=" labels the row, not the column of times below it. */
    const char *equals = names->texts[0] ? strchr(names->texts[0], '=') : NULL;
    for (int i = equals && !equals[1]; i < names->count; i++)
        if (names->texts[i])
            SGM_TRY(name_column(&table->columns[i + shift], names->texts[i]));
    return SGM_OK;
}

static void use_units(sgm_text_table *table, const headings *units)
{
    for (int i = 0; i < units->count && i < table->width; i++)
        if (units->texts[i])
            table->columns[i].unit = unit_of_cell(units->texts[i]);
}

/* R leaves out the heading of its column of row names. */
static bool has_row_names(const sgm_text_table *table, const headings *names)
{
    const sgm_sampled_row *first = &table->sample.rows[table->first_row];
    return names->count == table->fields - 1 && table->first_row + 1 < table->sample.count &&
           strcmp(sgm_text_at(first, 0), "1") == 0 && strcmp(sgm_text_at(first + 1, 0), "2") == 0;
}

/* The rows above the values, nearest first. */
typedef struct candidates {
    const sgm_sampled_row *rows[HIGHEST_HEADER];
    headings cells[HIGHEST_HEADER];
    aptness aptness[HIGHEST_HEADER];
    int count;
} candidates;

static bool holds_units(const sgm_text_table *table, const candidates *above, int index, int names)
{
    const census own = take_census(table, &above->cells[index]);
    const bool names_time = take_census(table, &above->cells[names]).has_time;
    if (own.numbers > 0 || own.words == 0 || (own.has_time && !names_time))
        return false;
    return 2 * own.units >= own.words || (names_time && !own.has_time && index == names - 1);
}

/* The nearest row of names, unless it and those below it only describe one further up. */
static int choose_names(const sgm_text_table *table, const candidates *above)
{
    int nearest = -1;
    for (int i = above->count - 1; i >= 0; i--)
        if (above->aptness[i] == NAMES)
            nearest = i;
    for (int i = (int)sgm_min(nearest + 2, above->count - 1); nearest >= 0 && i > nearest; i--) {
        const census own = take_census(table, &above->cells[i]);
        if (above->aptness[i] == NAMES && own.units < own.words &&
            holds_units(table, above, i - 1, i))
            return i;
    }
    return nearest < 0 && above->count > 0 && above->aptness[0] == LABELLED_NUMBERS ? 0 : nearest;
}

static sgm_status warn_of_heading(const sgm_text_table *table, const sgm_sampled_row *row)
{
    if (row->is_comment || table->options->skip_lines >= 0 || sgm_rate_in_title(table, row) > 0)
        return SGM_OK;
    return sgm_recording_warn(table->recording,
                              "line %" PRId64 " ('%.40s') is taken for a heading, not for samples; "
                              "--skip-lines N says where they start",
                              row->row.line, sgm_text_at(row, 0));
}

static sgm_status go_without_names(sgm_text_table *table, const candidates *above)
{
    if (above->count == 0 || table->options->header_line == 0)
        return SGM_OK;
    const sgm_sampled_row *row = above->rows[0];
    if (!row->is_comment && row->values == 0 && has_row_names(table, &above->cells[0]))
        return use_names(table, row, &above->cells[0], 1);
    if (above->aptness[0] == TOO_SHORT)
        return sgm_refuse_line(table, row->row.line,
                               "has %d names for rows of %d cells; name every column, put numbers "
                               "that have commas in quotes, or give --header-line 0 for no names",
                               above->cells[0].count, table->fields);
    return row->values > 0 ? warn_of_heading(table, row) : SGM_OK;
}

static sgm_status use_candidates(sgm_text_table *table, const candidates *above)
{
    const int64_t asked = table->options->header_line;
    int names = asked < 0 ? choose_names(table, above) : -1;
    for (int i = 0; i < above->count; i++)
        names = above->rows[i]->row.line == asked ? i : names;
    if (asked > 0 && names < 0)
        return sgm_refuse_line(table, asked, "%s",
                               "is empty, or not above the values; check --header-line");
    if (names < 0 || (asked < 0 && above->aptness[0] == TOO_SHORT))
        return go_without_names(table, above);
    SGM_TRY(use_names(table, above->rows[names], &above->cells[names], 0));
    if (asked < 0 && (above->aptness[names] == LABELLED_NUMBERS ||
                      take_census(table, &above->cells[names]).names == 0))
        SGM_TRY(warn_of_heading(table, above->rows[names]));
    bool has_units = false;
    for (int i = names - 1; i >= 0; i--) {
        const bool is_units = holds_units(table, above, i, names);
        if (is_units && !has_units)
            use_units(table, &above->cells[i]);
        else if (!is_units && (above->rows[i]->values > 0 || !has_units))
            SGM_TRY(warn_of_heading(table, above->rows[i]));
        has_units |= is_units;
    }
    return SGM_OK;
}

/* pandas heads columns that have no names 0, 1, 2 and so on, after an empty cell for its index.
 * People count from 1. */
static bool is_numbering(const sgm_text_table *table, const sgm_sampled_row *row)
{
    const int first = sgm_kind_at(row, 0) == SGM_CELL_EMPTY;
    const int base = strcmp(sgm_text_at(row, 0), "1") == 0;
    for (int i = first; i < row->row.count; i++) {
        char number[12];
        snprintf(number, sizeof number, "%d", base + i - first);
        if (strcmp(sgm_text_at(row, i), number) != 0)
            return false;
    }
    if (first)
        return strcmp(sgm_text_at(row + 1, 0), "0") == 0;
    int fractions = 0;
    for (int i = 0; i < row->row.count; i++)
        fractions += strpbrk(sgm_text_at(row + 1, i), ".,") != NULL;
    return table->fields >= 3 && fractions == table->fields;
}

static sgm_status use_numbering(sgm_text_table *table)
{
    const sgm_sampled_row *row = &table->sample.rows[table->first_row++];
    table->header_line = row->row.line;
    for (int i = 0; i < row->row.count && i < table->width; i++)
        if (*sgm_text_at(row, i))
            SGM_TRY(name_column(&table->columns[i], sgm_text_at(row, i)));
    return *sgm_text_at(row, 0) ? warn_of_heading(table, row) : SGM_OK;
}

sgm_status sgm_read_header(sgm_text_table *table)
{
    const sgm_recording_options *options = table->options;
    const sgm_sampled_row *rows = table->sample.rows;
    if (options->skip_lines < 0 && options->header_line < 0 && table->first_row == 0 &&
        table->sample.count > 1 && is_numbering(table, rows))
        return use_numbering(table);
    candidates above = {0};
    sgm_status status = SGM_OK;
    for (int i = table->first_row - 1; status == SGM_OK && i >= 0; i--) {
        const bool is_asked = rows[i].row.line == options->header_line;
        if (above.count + (!is_asked && options->header_line > 0) >= HIGHEST_HEADER)
            continue;
        const int index = above.count++;
        above.rows[index] = &rows[i];
        status = take_headings(table, &rows[i], &above.cells[index]);
        if (status == SGM_OK)
            above.aptness[index] = judge(table, &rows[i], &above.cells[index]);
    }
    if (status == SGM_OK)
        status = use_candidates(table, &above);
    for (int i = 0; i < above.count; i++)
        free_headings(&above.cells[i]);
    return status;
}
