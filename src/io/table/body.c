/* Finding a table's body: the rows of values, below titles that may have numbers too. */
#include "base/memory.h"
#include "io/table/table.h"

#include <string.h>

/* Titles mostly open with a label, so a row that opens with a value counts for this many. */
#define UNLABELLED_WEIGHT 8

/* Titles may have so many values without a label, such as a date and a time. */
#define MOST_BARE_VALUES 2

static int first_filled(const sgm_sampled_row *row)
{
    int column = 0;
    while (column + 1 < row->row.count && row->kinds[column] == SGM_CELL_EMPTY)
        column++;
    return column;
}

static bool are_alike(const sgm_sampled_row *a, const sgm_sampled_row *b)
{
    if (a->row.count != b->row.count)
        return false;
    for (int i = 0; i < a->row.count; i++)
        if (a->kinds[i] != b->kinds[i] && a->kinds[i] > SGM_CELL_MISSING &&
            b->kinds[i] > SGM_CELL_MISSING)
            return false;
    return true;
}

/* The weightiest run of like rows, from `top` on. It is empty if no row has a value. */
static sgm_range find_run(const sgm_sample *sample, int top)
{
    sgm_range best = {0, 0};
    int64_t best_weight = 1;
    int64_t weight = 0;
    for (int i = top, begin = top, last = -1; i < sample->count; i++) {
        const sgm_sampled_row *row = &sample->rows[i];
        if (row->is_comment)
            continue;
        if (row->values == 0 && row->texts > 0) {
            last = -1;
            continue;
        }
        if (last < 0 || !are_alike(&sample->rows[last], row)) {
            begin = i;
            weight = 0;
        }
        last = i;
        const bool has_label = row->kinds[first_filled(row)] == SGM_CELL_TEXT;
        const bool is_lesser = has_label || begin == i; /* a lone row may be a damaged one */
        weight += (row->values > 1 ? 2 : 1) * (is_lesser ? 1 : UNLABELLED_WEIGHT);
        if (weight >= best_weight) {
            best = (sgm_range){begin, i + 1};
            best_weight = weight;
        }
    }
    return best;
}

/* What most of a column's cells in these rows are. Those of an overlong row may have slipped. */
static sgm_cell_kind usual_kind(const sgm_text_table *table, sgm_range rows, int column)
{
    const sgm_sample *sample = &table->sample;
    int counts[SGM_CELL_KINDS] = {0};
    for (int64_t i = rows.begin; i < rows.end; i++)
        if (!sample->rows[i].is_comment && sample->rows[i].row.count <= table->fields)
            counts[sgm_kind_at(&sample->rows[i], column)]++;
    const int numbers = counts[SGM_CELL_NUMBER];
    if (counts[SGM_CELL_TEXT] > numbers + counts[SGM_CELL_MOMENT])
        return SGM_CELL_TEXT;
    if (counts[SGM_CELL_MOMENT] > numbers)
        return SGM_CELL_MOMENT;
    return numbers + counts[SGM_CELL_MISSING] > 0 ? SGM_CELL_NUMBER : SGM_CELL_EMPTY;
}

typedef struct fit {
    int right;   /* cells that are what their column of values holds, or missing */
    int wrong;   /* other things in such columns */
    bool is_odd; /* the first of those is a damaged value rather than a label */
} fit;

static fit fit_of(const sgm_text_table *table, const sgm_sampled_row *row)
{
    fit found = {0};
    for (int i = 0; i < table->width; i++) {
        const sgm_cell_kind kind = sgm_kind_at(row, i);
        if (!sgm_is_value(table->columns[i].kind) || kind == SGM_CELL_EMPTY)
            continue;
        if (kind == table->columns[i].kind || (kind == SGM_CELL_MISSING && row->texts == 0))
            found.right++;
        else if (kind != SGM_CELL_MISSING && found.wrong++ == 0)
            found.is_odd = found.right > 0 ||
                           (kind == SGM_CELL_TEXT && strpbrk(sgm_text_at(row, i), "0123456789"));
    }
    return found;
}

/* Goes up from the run, past damaged rows too, so that the pass will refuse them. */
static int find_first_row(const sgm_text_table *table, int top, int first)
{
    bool is_adjacent = true;
    for (int i = first - 1; i >= top; i--) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        if (row->is_comment)
            continue;
        const fit found = fit_of(table, row);
        const bool is_whole = row->row.count == table->fields;
        const bool is_like = found.right > 0 && (found.wrong == 0 || (found.is_odd && is_whole));
        if (is_like &&
            (is_adjacent || (is_whole && found.wrong == 0 && row->values > row->texts &&
                             found.right == row->values && 2 * found.right > table->fields)))
            first = i;
        is_adjacent = first == i;
    }
    return first;
}

/* Just below the names, such a row is a rule, or says that there are no units. */
static bool is_dashes(const sgm_sampled_row *row)
{
    for (int i = 0; i < row->row.count; i++)
        if (*sgm_text_at(row, i) && !sgm_is_dashes(sgm_text_at(row, i)))
            return false;
    return true;
}

/* Old Tektronix scopes put labelled settings to the left of the first rows. */
static bool holds_side_notes(const sgm_text_table *table, int column)
{
    const sgm_column *first = &table->columns[0];
    return table->columns[column].kind == SGM_CELL_EMPTY && first->kind != SGM_CELL_NUMBER &&
           first->kind != SGM_CELL_MOMENT && table->first_row == 0 &&
           sgm_kind_at(&table->sample.rows[0], 0) == SGM_CELL_TEXT;
}

sgm_status sgm_find_body(sgm_text_table *table)
{
    const sgm_recording_options *options = table->options;
    const sgm_sample *sample = &table->sample;
    int top = 0;
    while (top < sample->count &&
           sample->rows[top].row.line <= sgm_max(options->skip_lines, options->header_line))
        top++;
    const sgm_range run = find_run(sample, top);
    if (run.end == 0)
        return sgm_fail(SGM_ERROR_FORMAT,
                        "%s: has no rows of numbers%s; if it is a table, write them like -1234.5 "
                        "without units, or give --separator or --skip-lines",
                        table->recording->file.path, top > 0 ? " after the skipped lines" : "");
    table->fields = table->width = sample->rows[run.begin].row.count;
    int room = 0;
    for (int i = 0; i < sample->count; i++)
        room = (int)sgm_max(room, sample->rows[i].row.count);
    table->columns = sgm_allocate(room, sizeof *table->columns);
    if (!table->columns)
        return SGM_ERROR_MEMORY;
    const sgm_range late = {(run.begin + run.end) / 2, run.end};
    for (int i = 0; i < table->width; i++)
        table->columns[i].kind = usual_kind(table, late, i);
    table->first_row = options->skip_lines >= 0 ? top : find_first_row(table, top, (int)run.begin);
    if (options->skip_lines < 0 && table->first_row > 0 &&
        is_dashes(&sample->rows[table->first_row]))
        table->first_row++;

    const sgm_range body = {table->first_row, sample->count};
    bool in_notes = true;
    for (int i = 0; i < table->width; i++) {
        in_notes = in_notes && holds_side_notes(table, i);
        table->columns[i].kind = in_notes ? SGM_CELL_TEXT : usual_kind(table, body, i);
        table->leading_column += in_notes;
    }
    return SGM_OK;
}

sgm_status sgm_check_titles(const sgm_text_table *table)
{
    const sgm_sampled_row *body = &table->sample.rows[table->first_row];
    const sgm_sampled_row *first = NULL;
    int values = 0;
    if (table->options->skip_lines >= 0 || table->options->header_line > 0)
        return SGM_OK;
    for (const sgm_sampled_row *row = table->sample.rows;
         row < body && row->row.line != table->header_line; row++) {
        const bool is_alike = row->values == body->values && row->texts == body->texts &&
                              row->row.count == body->row.count && are_alike(row, body);
        if (row->is_comment || !(is_alike || sgm_is_value(sgm_kind_at(row, first_filled(row)))))
            continue;
        first = first ? first : row;
        values += row->values + is_alike * MOST_BARE_VALUES;
    }
    if (values <= MOST_BARE_VALUES)
        return SGM_OK;
    return sgm_recording_warn(table->recording,
                              "line %" PRId64 " has values, but all above line %" PRId64 " is "
                              "taken for titles; --skip-lines N says where the samples start",
                              first->row.line, body->row.line);
}
