/* Rates and units that instruments state in the rows above a table. */
#include "base/text.h"
#include "io/table/number.h"
#include "io/table/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define RATE_KEYS "samplerate|samplingrate|samplefrequency|samplingfrequency|rate|fs|abtastrate"
#define STEP_KEYS "sampleinterval|samplinginterval|sampleperiod|samplingperiod|deltax|dt|increment"

/* As much of a row as a statement takes. */
#define TITLE_SIZE 160

static double rate_from(const sgm_text_table *table, const char *number, const char *unit,
                        bool is_step)
{
    double value = 0;
    double other = 0;
    const sgm_number_form form = sgm_read_number(number, table->mark == ',' ? ',' : '.', &value);
    if (form == SGM_NOT_A_NUMBER && sgm_read_number(number, table->mark == ',' ? '.' : ',', &other))
        value = other;
    if (form == SGM_DOUBTFUL)
        return 0;
    double rate = *unit ? value * sgm_hertz_in(unit) : is_step ? 1 / value : value;
    if (sgm_seconds_in(unit) > 0)
        rate = 1 / (value * sgm_seconds_in(unit));
    return isnormal(rate) && rate > 0 ? rate : 0;
}

static sgm_word take_span(const char **at, size_t length)
{
    sgm_word span;
    snprintf(span.text, sizeof span.text, "%.*s", (int)length, *at);
    *at += length;
    return span;
}

/* As in "Sample Rate = 250 Hz", and "Delta_X" or "Sampling Frequency (Hz)=" before a cell. */
double sgm_rate_in_title(const sgm_text_table *table, const sgm_sampled_row *row)
{
    char line[TITLE_SIZE] = "";
    for (int i = 0; i < row->row.count && strlen(line) + 1 < sizeof line; i++)
        snprintf(line + strlen(line), sizeof line - strlen(line), "%s ", sgm_text_at(row, i));
    const char *at = line + sgm_comment_length(line);
    char key[TITLE_SIZE] = "";
    for (size_t used = 0; *at && !strchr("0123456789.([=:", *at); at++)
        if (!strchr(" _-", *at))
            key[used++] = *at;
    const bool needs_unit = sgm_is_among(key, "interval"); /* loggers may mean minutes */
    const bool is_step = needs_unit || sgm_is_among(key, STEP_KEYS);
    if (!is_step && !sgm_is_among(key, RATE_KEYS))
        return 0;
    sgm_word unit = {""};
    if (*at == '(' || *at == '[') {
        at++;
        unit = take_span(&at, strcspn(at, ")]"));
    }
    at += strspn(at, ")]=: \t");
    const sgm_word number = take_span(&at, strspn(at, "0123456789.,eE+-"));
    at += strspn(at, " \t");
    /* LabVIEW repeats the number for each channel. Any other was split at a comma or a space. */
    sgm_word next = take_span(&at, strcspn(at, " \t"));
    if (next.text[0] && strcmp(next.text, number.text) != 0) {
        next.text[strcspn(next.text, ",;.")] = '\0';
        unit = next;
    }
    return needs_unit && !unit.text[0] ? 0 : rate_from(table, number.text, unit.text, is_step);
}

/* Rigol's scopes put "Start" and "Increment" after the names, and their values after the units.
 * Newer ones have headings such as "t0 = -1e-3" and "tInc = 1e-6". */
static void read_increment(sgm_text_table *table)
{
    for (int i = table->width - 1; i > 0; i--) {
        sgm_column *column = &table->columns[i];
        if (column->kind != SGM_CELL_EMPTY || !column->name)
            continue;
        const char *rest = column->name;
        const sgm_word key = take_span(&rest, strcspn(rest, " ="));
        const char *value = rest + strspn(rest, " =");
        if (!sgm_is_among(key.text, "start|increment|t0|tinc") || (*rest && !strchr(rest, '=')))
            continue;
        column->role = SGM_COLUMN_EMPTY;
        if (sgm_is_among(key.text, "increment|tinc")) {
            table->stated_rate = rate_from(table, *value ? value : column->unit.text, "", true);
            table->rate_line = table->header_line + !*value;
        }
    }
}

/* Siglent's scopes write "CH1:V". */
static void set_unit(sgm_column *column, const char *unit)
{
    const char *colon = strchr(unit, ':');
    snprintf(column->unit.text, sizeof column->unit.text, "%s", colon ? colon + 1 : unit);
}

/* Old Tektronix scopes state the unit of their one channel to the left of the table. */
static void read_side_notes(sgm_text_table *table)
{
    const int channel = table->leading_column + 1;
    for (int i = 0; channel > 1 && channel < table->width && i < table->sample.count; i++)
        if (sgm_is_among(sgm_text_at(&table->sample.rows[i], 0), "vertical units"))
            set_unit(&table->columns[channel], sgm_text_at(&table->sample.rows[i], 1));
}

void sgm_read_titles(sgm_text_table *table)
{
    read_increment(table);
    read_side_notes(table);
    for (int i = 0; i < table->first_row; i++) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        const char *label = sgm_text_at(row, 0);
        const double rate = sgm_rate_in_title(table, row);
        if (rate > 0) {
            table->stated_rate = rate;
            table->rate_line = row->row.line;
        }
        const bool has_units = sgm_is_among(label, "y_unit_label|vertical units|units|unit");
        /* OpenBCI's first logs have an index, the EEG, and three axes of acceleration. */
        const bool is_openbci = strstr(label, "EEG data in microvolts followed by Accel") != NULL;
        for (int column = 1; column < table->width && (has_units || is_openbci); column++) {
            if (is_openbci && (table->fields == 12 || table->fields == 20))
                set_unit(&table->columns[column], column < table->fields - 3 ? "uV" : "g");
            else if (has_units && sgm_kind_at(row, column) == SGM_CELL_TEXT)
                set_unit(&table->columns[column], sgm_text_at(row, column));
        }
    }
}
