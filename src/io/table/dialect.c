/* Telling a table's separator and decimal mark from its sample. */
#include "io/table/number.h"
#include "io/table/table.h"

#include <string.h>

/* Each is rarer inside cells than the next, so it wins a tie. */
static const char separators[] = {'\t', ';', '|', ',', ' '};

/* Rows that split cleanly count for this many that do not. */
#define CLEAN_ROW 8

/* Whether a text is numbers that another separator would have split, as "5;2" is. */
static bool is_muddled(const char *text, char separator)
{
    if (separator == ' ')
        return strpbrk(text, ",;|") != NULL;
    return !text[strspn(text, "0123456789+-.eE,;|\t ")] && strpbrk(text, ",;|\t ");
}

static bool may_hold_values(const sgm_text_table *table, const sgm_sampled_row *row)
{
    return !row->is_comment && row->values > 0 &&
           row->row.line > sgm_max(table->options->skip_lines, table->options->header_line);
}

static int score(const sgm_text_table *table, const sgm_sample *sample, char separator)
{
    int sum = 0;
    for (const sgm_sampled_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (!may_hold_values(table, row) || (row->row.count < 2 && separator != SGM_NO_SEPARATOR))
            continue;
        bool is_clean = separator != ' ' || row->values >= row->texts;
        for (int i = 0; is_clean && row->texts > 0 && i < row->row.count; i++)
            is_clean =
                row->kinds[i] != SGM_CELL_TEXT || !is_muddled(sgm_text_at(row, i), separator);
        sum += is_clean ? CLEAN_ROW : 1;
    }
    return sum;
}

static sgm_status try_separator(sgm_text_table *table, char separator, int *best)
{
    sgm_sample sample;
    const sgm_status status = sgm_take_sample(table, separator, &sample);
    const int points = status == SGM_OK ? score(table, &sample, separator) : 0;
    /* Spaces split all that tabs do, and titles too, but lose the empty cells. */
    const int odds = separator == ' ' && table->separator == '\t' ? 2 : 1;
    if (points > odds * *best) {
        *best = points;
        sgm_free_sample(&table->sample);
        table->sample = sample;
        table->separator = separator;
    } else {
        sgm_free_sample(&sample);
    }
    return status;
}

/* Lines such as 1,5 are two whole numbers or one fraction. The sample has them as two. */
static sgm_status weigh_pairs(const sgm_text_table *table, bool *is_one_column)
{
    const sgm_sample *sample = &table->sample;
    const sgm_sampled_row *first = NULL;
    const sgm_sampled_row *last = NULL;
    bool has_zeros = false; /* as 1,05 and -0,5 have */
    bool counts = true;
    for (const sgm_sampled_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (!may_hold_values(table, row) || row->texts > 0)
            continue;
        const char *whole = sgm_text_at(row, 0);
        const char *fraction = sgm_text_at(row, 1);
        has_zeros |= strcmp(whole, "-0") == 0 || strpbrk(fraction, "eE") ||
                     (fraction[0] == '0' && fraction[1]);
        counts &= !last || row->row.cells[0].value == last->row.cells[0].value + 1;
        first = first ? first : row;
        last = row;
    }
    const bool has_two_names = first && first > sample->rows && first[-1].texts >= 2;
    *is_one_column = table->mark ? table->mark == ',' : has_zeros && !has_two_names;
    if (!first || table->mark || has_zeros || has_two_names || (counts && last - first >= 2))
        return SGM_OK;
    while (first < last && first->row.count < 2)
        first++;
    return sgm_refuse_line(table, first->row.line,
                           "'%.20s,%.20s' could be two numbers or one; give --separator comma for "
                           "two, or --decimal comma for one",
                           sgm_text_at(first, 0), sgm_text_at(first, 1));
}

/* Whether the unsplit lines are numbers or moments as often as the split ones were. */
static sgm_status consider_one_column(sgm_text_table *table, const sgm_sample *lines, int best,
                                      bool *is_one_column)
{
    const int points = score(table, lines, SGM_NO_SEPARATOR);
    *is_one_column = points > best || best == 0;
    if (table->separator != ',' || points < best || best == 0)
        return SGM_OK;
    for (const sgm_sampled_row *row = lines->rows; row < lines->rows + lines->count; row++) {
        double value = 0;
        if (may_hold_values(table, row) &&
            sgm_read_number(sgm_text_at(row, 0), ',', &value) == SGM_NOT_A_NUMBER) {
            *is_one_column = points > 2 * best; /* then the commas are in titles */
            return SGM_OK;
        }
    }
    return points > 2 * best ? SGM_OK : weigh_pairs(table, is_one_column);
}

sgm_status sgm_choose_separator(sgm_text_table *table)
{
    if (table->separator)
        return sgm_take_sample(table, table->separator, &table->sample);
    int best = 0;
    sgm_status limit = SGM_OK;
    /* Under a wrong separator quotes pair up in another way, and may swallow the file. */
    for (int i = 0; i < SGM_COUNT_OF(separators); i++) {
        const sgm_status status = try_separator(table, separators[i], &best);
        if (status != SGM_OK && status != SGM_ERROR_LIMIT)
            return status;
        limit = status == SGM_OK ? limit : status;
    }
    if (best == 0)
        SGM_TRY(limit);
    sgm_sample lines;
    bool is_one_column = false;
    sgm_status status = sgm_take_sample(table, SGM_NO_SEPARATOR, &lines);
    if (status == SGM_OK)
        status = consider_one_column(table, &lines, best, &is_one_column);
    else if (status == SGM_ERROR_LIMIT && best > 0)
        status = SGM_OK;
    sgm_free_sample(&lines);
    if (status != SGM_OK || !is_one_column)
        return status;
    sgm_free_sample(&table->sample);
    table->separator = SGM_NO_SEPARATOR;
    return sgm_take_sample(table, table->separator, &table->sample);
}

typedef struct witness {
    const char *text; /* NULL for none */
    int64_t line;
} witness;

typedef struct evidence {
    witness sure[2];     /* numbers that need a decimal point, and a decimal comma */
    witness doubtful;    /* one like 1.234 */
    bool is_among_whole; /* and its column has ones like 950 */
    bool has_thousands;
} evidence;

static void weigh_column(const sgm_text_table *table, int column, evidence *found)
{
    bool has_whole = false;
    bool has_doubtful = false;
    for (int i = table->first_row; i < table->sample.count; i++) {
        const sgm_sampled_row *row = &table->sample.rows[i];
        if (row->is_comment || sgm_kind_at(row, column) != SGM_CELL_NUMBER)
            continue;
        const witness cell = {sgm_text_at(row, column), row->row.line};
        double value = 0;
        const sgm_number_form point = sgm_read_number(cell.text, '.', &value);
        const sgm_number_form comma = sgm_read_number(cell.text, ',', &value);
        if (!point || !comma) {
            found->has_thousands |= point == SGM_GROUPED || comma == SGM_GROUPED;
            if (!found->sure[!point].text || cell.line < found->sure[!point].line)
                found->sure[!point] = cell;
        } else if (point == SGM_DOUBTFUL || comma == SGM_DOUBTFUL) {
            has_doubtful = true;
            if (!found->doubtful.text)
                found->doubtful = cell;
        } else {
            has_whole = true;
        }
    }
    found->is_among_whole |= has_whole && has_doubtful;
}

/* All numbers that have a mark have three digits after it. Where semicolons separate, the comma is
 * usual and the point common. Elsewhere the point is all but universal. */
static sgm_status resolve_doubt(sgm_text_table *table, const evidence *found)
{
    const witness cell = found->doubtful;
    table->mark = strchr(cell.text, ',') ? ',' : '.';
    if (table->mark == '.' && table->separator != ';')
        return SGM_OK;
    if (table->separator == ';' && !found->is_among_whole)
        return sgm_recording_warn(table->recording,
                                  "'%s' on line %" PRId64 " is read as a fraction; if it is in "
                                  "thousands, give --decimal %s",
                                  cell.text, cell.line, table->mark == ',' ? "point" : "comma");
    return sgm_refuse_line(table, cell.line,
                           "'%s' could be a fraction or in thousands; name the decimal mark with "
                           "--decimal point or --decimal comma",
                           cell.text);
}

sgm_status sgm_choose_decimal_mark(sgm_text_table *table)
{
    evidence found = {0};
    for (int i = 0; !table->mark && i < table->width; i++)
        if (table->columns[i].role != SGM_COLUMN_UNWANTED &&
            table->columns[i].kind == SGM_CELL_NUMBER)
            weigh_column(table, i, &found);
    table->has_thousands = table->mark || found.has_thousands;
    const witness *sure = found.sure;
    /* If both are there, the pass refuses the one that comes later. */
    if (sure[0].text || sure[1].text)
        table->mark = sure[0].text && (!sure[1].text || sure[0].line <= sure[1].line) ? '.' : ',';
    else if (found.doubtful.text)
        SGM_TRY(resolve_doubt(table, &found));
    else if (!table->mark)
        table->mark = '.';
    if (table->mark == ',')
        sgm_classify_sample(table, &table->sample);
    return SGM_OK;
}
