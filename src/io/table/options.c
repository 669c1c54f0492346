/* The options that say how a table is read. */
#include "base/memory.h"
#include "base/text.h"
#include "io/table/number.h"
#include "io/table/table.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    char character;
} separators[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                  {"space", ' '}, {"bar", '|'},       {"none", SGM_NO_SEPARATOR}};

const char *sgm_separator_name(char separator)
{
    for (int i = 0; i < SGM_COUNT_OF(separators); i++)
        if (separators[i].character == separator)
            return separators[i].name;
    return NULL;
}

const char *sgm_first_table_option(const sgm_recording_options *options)
{
    const struct {
        const char *name;
        bool is_given;
    } all[] = {
        {"separator", options->separator},
        {"decimal", options->decimal},
        {"skip-lines", options->skip_lines != -1},
        {"header-line", options->header_line != -1},
        {"columns", options->columns},
        {"time-column", options->time_column},
        {"time-unit", options->time_unit},
        {"date-order", options->date_order},
        {"missing", options->missing},
        {"empty-rows", options->empty_rows},
    };
    for (int i = 0; i < SGM_COUNT_OF(all); i++)
        if (all[i].is_given)
            return all[i].name;
    return NULL;
}

static sgm_status refuse(const sgm_text_table *table, const char *option, const char *value,
                         const char *allowed)
{
    return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --%s is '%.40s'; it must be %s",
                    table->recording->file.path, option, value, allowed);
}

static sgm_status read_separator(sgm_text_table *table, const char *text)
{
    for (int i = 0; i < SGM_COUNT_OF(separators); i++)
        if (strcmp(text, separators[i].name) == 0)
            table->separator = separators[i].character;
    if (strcmp(text, "\\t") == 0)
        table->separator = '\t';
    if (strlen(text) == 1 && !strchr("\"\r\n+-.0123456789eE", *text))
        table->separator = *text;
    if (table->separator)
        return SGM_OK;
    return refuse(table, "separator", text,
                  "comma, semicolon, tab, space, bar, none, or one character that numbers lack");
}

/* *choice is -1 if the option is not given. */
static sgm_status choose(const sgm_text_table *table, const char *option, const char *text,
                         const char *choices, int *choice)
{
    *choice = text ? sgm_choice_index(choices, text) : -1;
    return text && *choice < 0 ? refuse(table, option, text, choices) : SGM_OK;
}

static sgm_status check_lines(const sgm_text_table *table)
{
    const sgm_recording_options *options = table->options;
    const int64_t least = sgm_min(options->skip_lines, options->header_line);
    if (least < -1)
        return sgm_fail(SGM_ERROR_ARGUMENT, "%s: --%s is %" PRId64 "; it must be 0 or more",
                        table->recording->file.path,
                        least == options->skip_lines ? "skip-lines" : "header-line", least);
    if (options->skip_lines >= 0 && options->header_line > options->skip_lines)
        return sgm_fail(SGM_ERROR_ARGUMENT,
                        "%s: --skip-lines is %" PRId64 "; it counts all lines above the values, so "
                        "it must reach the header on line %" PRId64,
                        table->recording->file.path, options->skip_lines, options->header_line);
    return SGM_OK;
}

sgm_status sgm_read_table_options(sgm_text_table *table)
{
    const sgm_recording_options *options = table->options;
    int choice = 0;
    SGM_TRY(check_lines(table));
    if (options->separator)
        SGM_TRY(read_separator(table, options->separator));
    SGM_TRY(choose(table, "decimal", options->decimal, "point|comma|.|,", &choice));
    if (choice >= 0)
        table->mark = choice % 2 ? ',' : '.';
    SGM_TRY(choose(table, "date-order", options->date_order, "dmy|mdy", &choice));
    table->date_order = choice < 0 ? SGM_EITHER_FIRST : (sgm_date_order)choice;
    SGM_TRY(choose(table, "empty-rows", options->empty_rows, "skip|nan", &choice));
    table->keeps_empty_rows = choice == 1;
    table->time_unit = options->time_unit ? sgm_seconds_in(options->time_unit) : 0;
    if (options->time_unit && table->time_unit == 0)
        return refuse(table, "time-unit", options->time_unit, "ps, ns, us, ms, s, min, h or d");
    table->missing_value = NAN;
    if (!options->missing)
        return SGM_OK;
    double value = 0;
    if (sgm_read_number(options->missing, '.', &value) == SGM_UNGROUPED ||
        sgm_read_number(options->missing, ',', &value) == SGM_UNGROUPED)
        table->missing_value = value;
    table->missing = sgm_format("%s", options->missing);
    return table->missing ? SGM_OK : SGM_ERROR_MEMORY;
}
