/* Deciding which of a table's columns are channels, and which are its time and its index. */
#include "base/text.h"
#include "io/table/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fewer rows than this may rise, or share their decimals, by chance. */
#define MANY_ROWS 16

sgm_word sgm_column_label(const sgm_text_table *table, int column)
{
    const char *name = table->columns[column].name;
    sgm_word label;
    snprintf(label.text, sizeof label.text, "column %d%s%.40s%s", column, name ? " ('" : "",
             name ? name : "", name ? "')" : "");
    return label;
}

/* How a column's numbers go in the sample. */
typedef struct course {
    int count, rises, falls, ones; /* the last are steps of 1 */
    double first, least_step, most_step;
    bool is_whole;
} course;

static course course_of(const sgm_text_table *table, int column)
{
    course found = {.least_step = INFINITY, .most_step = -INFINITY, .is_whole = true};
    double last = 0;
    for (int i = table->first_row; i < table->sample.count; i++) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        if (row->is_comment || sgm_kind_at(row, column) != SGM_CELL_NUMBER ||
            (row->row.is_unended && column == row->row.count - 1 && found.count > 1))
            continue;
        const double value = row->row.cells[column].value;
        const double step = value - last;
        last = value;
        found.is_whole &= value == floor(value);
        if (found.count++ == 0) {
            found.first = value;
            continue;
        }
        found.rises += step > 0;
        found.falls += step < 0;
        found.ones += step == 1;
        found.least_step = fmin(found.least_step, step);
        found.most_step = fmax(found.most_step, step);
    }
    return found;
}

/* A counter may wrap round, and lose a few. */
static bool counts_rows(course own)
{
    return own.is_whole && own.ones > 0 && 10 * own.ones >= 9 * (own.count - 1);
}

static sgm_name_kind kind_of_heading(const sgm_column *column, sgm_word *unit)
{
    const sgm_name_kind kind = sgm_kind_of_name(column->name ? column->name : "", unit);
    if (column->unit.text[0])
        *unit = column->unit;
    return sgm_is_among(unit->text, "sequence|sample|samples|index") ? SGM_NAME_INDEX : kind;
}

/* The first column is often time or an index without saying so. */
static sgm_status guess_first(sgm_text_table *table, course own)
{
    sgm_column *column = &table->columns[table->leading_column];
    const bool is_long = own.count >= MANY_ROWS;
    if (own.count < 3)
        return SGM_OK;
    if (counts_rows(own) && (is_long || own.first == 0 || own.first == 1) &&
        sgm_epoch_unit(own.first) == 0) {
        column->role = SGM_COLUMN_INDEX;
        return SGM_OK;
    }
    const bool is_even = own.least_step > 0 && own.most_step < 1.25 * own.least_step;
    if (own.falls == 0 && own.rises > 0 &&
        (sgm_epoch_unit(own.first) > 0 || (is_even && !own.is_whole)))
        column->role = SGM_COLUMN_TIME;
    else if (own.rises == own.count - 1 && is_long && !table->options->time_column)
        return sgm_recording_warn(
            table->recording,
            "column %d rises like a time, and is read as a channel; name it with "
            "--time-column and --time-unit, or give --time-column none",
            table->leading_column);
    return SGM_OK;
}

static bool has_sure_time(const sgm_text_table *table)
{
    for (const sgm_column *column = table->columns; column < table->columns + table->width;
         column++) {
        sgm_word unit;
        const sgm_name_kind name = kind_of_heading(column, &unit);
        if (column->kind == SGM_CELL_NUMBER && (name == SGM_NAME_TIME || name == SGM_NAME_DATE))
            return true;
    }
    return false;
}

/* A heading that only hints at time needs values that rise. A letter such as x must be in front. */
static bool seems_time(const sgm_text_table *table, int index, sgm_name_kind name, const char *unit,
                       course own)
{
    const char *heading = table->columns[index].name;
    const bool in_seconds = sgm_seconds_in(unit) > 0;
    const bool is_hinted = name == SGM_NAME_MAYBE_TIME ? index == 0 || in_seconds || heading[1]
                                                       : index == 0 && in_seconds;
    return is_hinted && (in_seconds || !sgm_is_unit(unit)) && own.rises > 0 &&
           2 * own.rises >= own.count - 1 && own.falls * 100 <= own.rises * in_seconds;
}

static sgm_status guess_role(sgm_text_table *table, int index, bool has_time)
{
    sgm_column *column = &table->columns[index];
    sgm_word unit;
    const sgm_name_kind name = kind_of_heading(column, &unit);
    const course own = course_of(table, index);
    const bool is_x = index == 0 && column->name && sgm_is_among(column->name, "x") &&
                      sgm_seconds_in(unit.text) == 0;
    if ((name == SGM_NAME_INDEX || is_x) && counts_rows(own))
        column->role = SGM_COLUMN_INDEX;
    else if (name == SGM_NAME_TIME || name == SGM_NAME_DATE ||
             (!has_time && seems_time(table, index, name, unit.text, own)))
        column->role = SGM_COLUMN_TIME;
    else if (index == table->leading_column && !column->name && !unit.text[0])
        return guess_first(table, own);
    return SGM_OK;
}

/* A column of text that has numbers in it, or numbers with units, may have been meant. */
static sgm_status warn_of_text(const sgm_text_table *table, int column)
{
    const sgm_sampled_row *example = NULL;
    int rows = 0;
    int numbers = 0;
    for (int i = table->first_row; i < table->sample.count; i++) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        const char *text = sgm_text_at(row, column);
        const char first = text[strspn(text, "+-(<>$. ")];
        rows += !row->is_comment;
        numbers += !row->is_comment && first >= '0' && first <= '9';
        if (!example && !row->is_comment && sgm_kind_at(row, column) == SGM_CELL_TEXT)
            example = row;
    }
    if (!example || 10 * numbers < rows)
        return SGM_OK;
    return sgm_recording_warn(table->recording,
                              "%s is left out, since it has text such as '%.40s' on line %" PRId64
                              "; write bare numbers in it, give --missing TEXT, or choose with "
                              "--columns",
                              sgm_column_label(table, column).text, sgm_text_at(example, column),
                              example->row.line);
}

static sgm_status assign_role(sgm_text_table *table, int index, bool has_time)
{
    sgm_column *column = &table->columns[index];
    sgm_word unit;
    if (column->role == SGM_COLUMN_EMPTY)
        return SGM_OK;
    if (column->kind == SGM_CELL_NUMBER)
        return guess_role(table, index, has_time);
    if (column->kind == SGM_CELL_EMPTY) {
        const bool is_a_channel = column->name && index < table->fields &&
                                  kind_of_heading(column, &unit) == SGM_NAME_OTHER;
        column->role = is_a_channel ? SGM_COLUMN_CHANNEL : SGM_COLUMN_EMPTY;
        return SGM_OK;
    }
    column->role = column->kind == SGM_CELL_MOMENT ? SGM_COLUMN_TIME : SGM_COLUMN_TEXT;
    return column->kind == SGM_CELL_TEXT && !table->options->columns &&
                   index >= table->leading_column
               ? warn_of_text(table, index)
               : SGM_OK;
}

/* By name, position or range of positions. */
static sgm_status find_columns(const sgm_text_table *table, const char *option, const char *text,
                               size_t length, sgm_range *found)
{
    char *end = NULL;
    found->begin = found->end = strtol(text, &end, 10);
    if (end > text && *end == '-')
        found->end = strtol(end + 1, &end, 10);
    if (length > 0 && end == text + length && found->begin >= 0 && found->begin <= found->end &&
        found->end < table->width) {
        found->end++;
        return SGM_OK;
    }
    for (int i = 0; i < table->width; i++) {
        const char *name = table->columns[i].name;
        *found = (sgm_range){i, i + 1};
        if (name && strlen(name) == length && strncmp(name, text, length) == 0)
            return SGM_OK;
    }
    return sgm_fail(SGM_ERROR_ARGUMENT,
                    "%s: has no column '%.*s'; give --%s a name from its header, or a position "
                    "from 0 to %d",
                    table->recording->file.path, (int)sgm_min((int64_t)length, 40), text, option,
                    table->width - 1);
}

/* Those that are listed become channels, and the others stop being channels. */
static sgm_status apply_columns(sgm_text_table *table, const char *list)
{
    for (int i = 0; i < table->width; i++)
        if (table->columns[i].role == SGM_COLUMN_CHANNEL ||
            table->columns[i].role == SGM_COLUMN_EMPTY)
            table->columns[i].role = SGM_COLUMN_UNWANTED;
    do {
        const size_t length = strcspn(list, ",");
        sgm_range found;
        SGM_TRY(find_columns(table, "columns", list, length, &found));
        for (int64_t i = found.begin; i < found.end; i++) {
            table->columns[i].role = SGM_COLUMN_CHANNEL;
            table->columns[i].kind = SGM_CELL_NUMBER;
        }
        list += length;
    } while (*list++);
    return SGM_OK;
}

static sgm_moment first_moment(const sgm_text_table *table, int column)
{
    sgm_moment moment = {0};
    for (int i = table->first_row; column >= 0 && column < table->width && i < table->sample.count;
         i++)
        if (sgm_read_moment(sgm_text_at(&table->sample.rows[i], column), SGM_EITHER_FIRST, &moment))
            return moment;
    return (sgm_moment){0};
}

/* The first column of times, unless that has just dates and another has more. */
static void choose_time_column(sgm_text_table *table)
{
    for (int i = table->width - 1; i >= 0; i--)
        if (table->columns[i].role == SGM_COLUMN_TIME &&
            (table->time_column < 0 || table->columns[i].kind == SGM_CELL_NUMBER ||
             first_moment(table, i).has_clock || first_moment(table, i + 1).has_clock))
            table->time_column = i;
}

static void pair_date_and_clock(sgm_text_table *table)
{
    const sgm_moment own = first_moment(table, table->time_column);
    for (int side = 1; side >= -1 && own.has_date != own.has_clock; side -= 2) {
        const int column = table->time_column + side;
        const sgm_moment other = first_moment(table, column);
        if (other.has_date == own.has_clock && other.has_clock == own.has_date) {
            table->clock_column = own.has_clock ? table->time_column : column;
            table->time_column = own.has_clock ? column : table->time_column;
            return;
        }
    }
}

static sgm_status apply_time_column(sgm_text_table *table, const char *asked)
{
    sgm_range found = {-1, 0};
    if (strcmp(asked, "none") != 0)
        SGM_TRY(find_columns(table, "time-column", asked, strlen(asked), &found));
    table->time_column = (int)found.begin;
    if (found.begin >= 0) {
        table->columns[found.begin].role = SGM_COLUMN_TIME;
        return SGM_OK;
    }
    for (sgm_column *column = table->columns; column < table->columns + table->width; column++)
        if (column->kind == SGM_CELL_NUMBER && !table->options->columns)
            column->role = SGM_COLUMN_CHANNEL;
    return SGM_OK;
}

static sgm_status choose_time_unit(sgm_text_table *table)
{
    const sgm_column *column = &table->columns[table->time_column];
    sgm_word unit;
    const sgm_name_kind name = kind_of_heading(column, &unit);
    table->counts_minutes = sgm_is_among(unit.text, "mm:ss|m:ss|m:s|min:s|min:sec");
    if (column->kind == SGM_CELL_MOMENT)
        table->time_unit = 1;
    if (table->time_unit > 0)
        return SGM_OK;
    const course own = course_of(table, table->time_column);
    table->time_unit = sgm_seconds_in(unit.text);
    if (table->time_unit == 0)
        table->time_unit = sgm_epoch_unit(own.first);
    /* Spreadsheets count days from 1900; these are 1954 to 2119. */
    if (table->time_unit == 0 && name == SGM_NAME_DATE && own.first > 2e4 && own.first < 8e4)
        table->time_unit = SGM_DAY;
    if (table->time_unit > 0)
        return SGM_OK;
    table->time_unit = 1;
    const bool is_plausible = !unit.text[0] && name != SGM_NAME_DATE &&
                              !(own.is_whole && own.most_step > 1) &&
                              !(own.first > 4e4 && own.first < 6e4 && own.most_step < 0.05);
    if (is_plausible || table->options->rate > 0)
        return SGM_OK;
    return sgm_recording_warn(table->recording,
                              "%s is taken to be in seconds; if it is not, give --time-unit, such "
                              "as ms",
                              sgm_column_label(table, table->time_column).text);
}

static int fewest_decimals(const sgm_text_table *table, int column)
{
    int fewest = INT16_MAX;
    int count = 0;
    for (int i = table->first_row; i < table->sample.count; i++) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        const char *mark = strchr(sgm_text_at(row, column), table->mark);
        if (!row->is_comment && !row->row.is_unended) {
            fewest = (int)sgm_min(fewest, mark ? (int64_t)strlen(mark + 1) : 0);
            count++;
        }
    }
    return count >= MANY_ROWS ? fewest : 0;
}

/* Empty cells after the last column are no part of the table, so nothing may stray into them. */
static void trim_width(sgm_text_table *table)
{
    while (table->width > 1 && !table->columns[table->width - 1].name &&
           table->columns[table->width - 1].kind == SGM_CELL_EMPTY)
        table->width--;
}

sgm_status sgm_assign_roles(sgm_text_table *table)
{
    const sgm_recording_options *options = table->options;
    trim_width(table);
    const bool has_time = has_sure_time(table);
    bool has_channels = false;
    for (int i = 0; i < table->width; i++) {
        SGM_TRY(assign_role(table, i, has_time));
        has_channels |= table->columns[i].role == SGM_COLUMN_CHANNEL;
        table->columns[i].decimals = fewest_decimals(table, i);
    }
    if (table->width == 1 && !has_channels && table->columns[0].kind == SGM_CELL_NUMBER)
        table->columns[0].role = SGM_COLUMN_CHANNEL;
    if (options->columns)
        SGM_TRY(apply_columns(table, options->columns));
    if (options->time_column)
        SGM_TRY(apply_time_column(table, options->time_column));
    else
        choose_time_column(table);
    for (int i = table->width - 1; i >= 0; i--)
        if (table->columns[i].role == SGM_COLUMN_INDEX)
            table->index_column = i;
    if (table->time_column < 0)
        return SGM_OK;
    pair_date_and_clock(table);
    return choose_time_unit(table);
}
