#include "files/events.h"

#include "shell/csv.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

enum {
    ROWS_A_WRITE = 4096
};

event_table start_event_table(const char *noun, input *source)
{
    return (event_table){.noun = noun, .fields = SGM_PEAK_AMPLITUDE + 1, .source = source};
}

void add_event_column(event_table *table, event_column column)
{
    table->columns[table->column_count++] = column;
    if (column.field >= table->fields)
        table->fields = column.field + 1;
}

static void add_field(draft *rows, const sgm_signal *signal, column_kind kind, double value)
{
    const int digits = sgm_signal_type(signal) == SGM_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    add_text(rows, ",");
    if (kind == COLUMN_VALUE || kind == COLUMN_FRACTION)
        add_csv_number(rows, value, kind == COLUMN_VALUE ? digits : DBL_DIG);
    else if (kind == COLUMN_WHOLE || value >= 0)
        add_formatted(rows, "%" PRId64, (int64_t)value);
}

static void add_event(draft *rows, const event_table *table, const double *fields)
{
    const sgm_signal *signal = table->source->signal;
    const double rate = sgm_signal_rate(signal);
    add_csv_text(rows, sgm_signal_channel(signal, (int64_t)fields[SGM_PEAK_CHANNEL])->name);
    add_field(rows, signal, COLUMN_WHOLE, fields[SGM_PEAK_SAMPLE]);
    if (rate > 0)
        add_field(rows, signal, COLUMN_FRACTION, fields[SGM_PEAK_SAMPLE] / rate);
    else
        add_text(rows, ",");
    add_field(rows, signal, COLUMN_VALUE, fields[SGM_PEAK_AMPLITUDE]);
    for (int i = 0; i < table->column_count; i++)
        add_field(rows, signal, table->columns[i].kind, fields[table->columns[i].field]);
    add_text(rows, "\n");
}

/* The first events come with the heading, so a job that is refused writes nothing to a pipe. */
static outcome write_rows(event_table *table, const double *events, int64_t count)
{
    draft rows = {0};
    if (table->count == 0) {
        add_text(&rows, "channel,sample,time,amplitude");
        for (int i = 0; i < table->column_count; i++)
            add_formatted(&rows, ",%s", table->columns[i].name);
        add_text(&rows, "\n");
    }
    for (int64_t i = 0; i < count; i++)
        add_event(&rows, table, events + i * table->fields);
    table->count += count;
    return write_csv(table->output, &rows);
}

sgm_status write_events(void *table, const double *rows, int64_t count)
{
    event_table *own = table;
    for (int64_t i = 0; i < count && !own->has_failed; i += ROWS_A_WRITE)
        own->has_failed = write_rows(own, rows + i * own->fields,
                                     count - i < ROWS_A_WRITE ? count - i : ROWS_A_WRITE) != DONE;
    return own->has_failed ? SGM_ERROR_CANCELLED : SGM_OK;
}

outcome check_events(const event_table *table, sgm_status status)
{
    return table->has_failed ? FAILED : check(status);
}

outcome check_event_usage(const settings *asked)
{
    const char *path = asked->operands[1];
    if (!is_pipe(path) && !has_extension(path, ".csv"))
        return misuse("%s: events are written as a table; end its name in .csv", path);
    return DONE;
}

static outcome finish_table(const settings *asked, event_table *table)
{
    input *source = table->source;
    if (table->count == 0)
        TRY(write_rows(table, NULL, 0));
    if (!update_progress(&source->meter, 1))
        return check(SGM_ERROR_CANCELLED);
    TRY(check(sgm_output_finish(table->output)));
    if (!asked->quiet)
        report("", "wrote %s: %s in %s of %s on %s, %s", output_name(asked->operands[1]),
               count_phrase(table->count, table->noun).text,
               count_phrase(sgm_signal_channels(source->signal), "channel").text,
               count_phrase(source->job.count, "sample").text,
               sgm_device_describe(sgm_pipeline_device(source->pipeline))->name,
               speed_phrase(&source->meter).text);
    return DONE;
}

outcome write_event_table(const settings *asked, event_table *table,
                          outcome (*find)(const settings *, event_table *, void *), void *options)
{
    TRY(open_output(asked, table->source, &table->output));
    outcome result = find(asked, table, options);
    if (result == DONE)
        result = finish_table(asked, table);
    sgm_output_close(table->output);
    return result;
}

outcome read_bounds(const char *name, const char *text, sgm_bounds *bounds)
{
    if (!text)
        return DONE;
    const size_t length = strcspn(text, ",");
    const char *second = text + length + (text[length] == ',');
    const phrase first = phrase_of("%.*s", (int)length, text);
    if ((length == 0 && !*second) ||
        (length > 0 && sgm_parse_number(first.text, &bounds->least) != SGM_OK) ||
        (*second && sgm_parse_number(second, &bounds->most) != SGM_OK) ||
        bounds->least > bounds->most)
        return misuse("--%s is '%s'; it must be a number, or two with the lower first, as in 5,20",
                      name, text);
    return DONE;
}
