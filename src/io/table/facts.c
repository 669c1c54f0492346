/* Telling the recording what was understood of a table. */
#include "base/cache.h"
#include "base/memory.h"
#include "io/table/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A stated rate is believed if the times are within this share of it, since clocks differ. */
#define AGREEMENT 0.02

static sgm_status add_detail(sgm_text_table *table, const char *key, const char *format, ...)
    SGM_PRINTF(3);

static sgm_status add_detail(sgm_text_table *table, const char *key, const char *format, ...)
{
    char text[SGM_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return sgm_recording_add_detail(table->recording, key, text);
}

static sgm_status warn_of_steps(sgm_text_table *table)
{
    const sgm_timing *timing = &table->timing;
    const sgm_word label = sgm_column_label(table, table->time_column);
    const double step = sgm_timing_step(timing);
    if (table->length > 1 && step == 0 && table->options->rate == 0 && table->stated_rate == 0)
        return sgm_recording_warn(table->recording,
                                  "the times in %s do not advance; give --rate, or another "
                                  "--time-column",
                                  label.text);
    if (step < 0)
        SGM_TRY(sgm_recording_warn(table->recording,
                                   "the times in %s run backwards; the rows keep their order",
                                   label.text));
    if (sgm_timing_is_even(timing))
        return SGM_OK;
    return sgm_recording_warn(table->recording,
                              "the time steps are uneven, from %.6g s at line %" PRId64
                              " to %.6g s at line %" PRId64 "; the rows are taken as evenly spaced",
                              timing->least_step * table->time_unit, timing->least_line,
                              timing->most_step * table->time_unit, timing->most_line);
}

static sgm_status choose_rate(sgm_text_table *table, double *rate)
{
    const double timed = sgm_timing_rate(&table->timing, table->time_unit);
    const double stated = sgm_tidy_rate(table->stated_rate);
    if (table->time_column >= 0)
        SGM_TRY(warn_of_steps(table));
    *rate = table->options->rate;
    if (*rate > 0)
        return add_detail(table, "rate_from", "the option");
    if (stated > 0 && (timed == 0 || fabs(timed - stated) <= AGREEMENT * stated)) {
        *rate = stated;
        return add_detail(table, "rate_from", "line %" PRId64, table->rate_line);
    }
    *rate = timed;
    if (stated > 0)
        SGM_TRY(sgm_recording_warn(table->recording,
                                   "line %" PRId64 " states %.9g Hz, but the times give %.9g Hz, "
                                   "which is used; --rate overrides it",
                                   table->rate_line, stated, timed));
    return timed > 0 ? add_detail(table, "rate_from", "the time column") : SGM_OK;
}

static sgm_status describe_channels(const sgm_text_table *table)
{
    for (int i = 0, index = 0; i < table->width; i++) {
        if (table->columns[i].role != SGM_COLUMN_CHANNEL)
            continue;
        sgm_channel channel = SGM_CHANNEL_DEFAULTS;
        channel.name = table->columns[i].name;
        channel.unit = table->columns[i].unit.text;
        SGM_TRY(sgm_signal_set_channel(table->recording->whole, index++, &channel));
    }
    return SGM_OK;
}

/* The columns that are neither channels nor the time, and why; cut where there is no more room. */
static void list_left_out(const sgm_text_table *table, char *text, size_t size)
{
    static const char *const reasons[] = {
        [SGM_COLUMN_TIME] = "holds times",       [SGM_COLUMN_INDEX] = "is an index",
        [SGM_COLUMN_TEXT] = "holds text",        [SGM_COLUMN_EMPTY] = "is empty",
        [SGM_COLUMN_UNWANTED] = "is not chosen",
    };
    *text = '\0';
    for (int i = 0; i < table->width && strlen(text) + 1 < size; i++) {
        const size_t used = strlen(text);
        if (table->columns[i].role != SGM_COLUMN_CHANNEL && i != table->time_column &&
            i != table->clock_column)
            snprintf(text + used, size - used, "%s%s %s", used ? "; " : "",
                     sgm_column_label(table, i).text, reasons[table->columns[i].role]);
    }
}

static sgm_status describe_time(sgm_text_table *table)
{
    const sgm_timing *timing = &table->timing;
    if (table->time_column < 0)
        return add_detail(table, "time_column", "none");
    SGM_TRY(add_detail(table, "time_column", "%d", table->time_column));
    if (table->clock_column >= 0)
        SGM_TRY(add_detail(table, "clock_column", "%d", table->clock_column));
    if (table->date_order != SGM_EITHER_FIRST)
        SGM_TRY(
            add_detail(table, "date_order", table->date_order == SGM_DAY_FIRST ? "dmy" : "mdy"));
    if (timing->count == 0)
        return SGM_OK;
    const double first = timing->first.time - sgm_timing_step(timing) * (double)timing->first.row;
    table->recording->timeline.start = sgm_datetime_on(&table->start, first);
    if (table->columns[table->time_column].kind == SGM_CELL_MOMENT)
        return SGM_OK;
    const sgm_datetime epoch = {.is_known = true, .is_utc = true};
    if (sgm_epoch_unit(first) == table->time_unit) {
        const double whole = floor(first * table->time_unit);
        const double microseconds = round((first * table->time_unit - whole) * 1e6);
        table->recording->timeline.start =
            sgm_datetime_shift(sgm_datetime_shift(epoch, whole), microseconds / 1e6);
    }
    SGM_TRY(add_detail(table, "time_unit", "%g s", table->time_unit));
    return add_detail(table, "first_time", "%.15g s", first * table->time_unit);
}

static sgm_status describe_layout(sgm_text_table *table)
{
    const char character[] = {table->separator, '\0'};
    const char *name = sgm_separator_name(table->separator);
    SGM_TRY(add_detail(table, "separator", "%s", name ? name : character));
    SGM_TRY(add_detail(table, "decimal", table->mark == ',' ? "comma" : "point"));
    SGM_TRY(add_detail(table, "skip_lines", "%" PRId64, table->first_line - 1));
    SGM_TRY(add_detail(table, "header_line", "%" PRId64, table->header_line));
    return describe_time(table);
}

static sgm_status name_variant(sgm_text_table *table)
{
    uint64_t roles = SGM_HASH_START;
    for (int i = 0; i < table->width; i++)
        roles = sgm_hash(roles, &table->columns[i].role, sizeof table->columns[i].role);
    table->recording->variant =
        sgm_format("table %d %c %" PRId64 " %016" PRIx64 " %d %.17g", table->separator, table->mark,
                   table->first_line, roles, table->keeps_empty_rows, table->missing_value);
    return table->recording->variant ? SGM_OK : SGM_ERROR_MEMORY;
}

sgm_status sgm_describe_table(sgm_text_table *table)
{
    char left_out[SGM_MESSAGE_SIZE / 2];
    list_left_out(table, left_out, sizeof left_out);
    if (table->channel_count == 0)
        return sgm_fail(
            SGM_ERROR_FORMAT,
            "%s: has no column of samples%s%s; write bare numbers like -1234.5, or give "
            "--columns, --separator or --time-column",
            table->recording->file.path, *left_out ? ": " : "", left_out);
    double rate = 0;
    SGM_TRY(describe_layout(table));
    SGM_TRY(choose_rate(table, &rate));
    if (*left_out)
        SGM_TRY(add_detail(table, "left_out", "%s", left_out));
    SGM_TRY(sgm_recording_describe(table->recording, SGM_F64, table->channel_count, table->length,
                                   rate));
    SGM_TRY(describe_channels(table));
    return name_variant(table);
}
