/* A table's first rows, and what kind of thing each of their cells is. */
#include "base/memory.h"
#include "io/table/number.h"
#include "io/table/table.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 2048,
    FEWEST_ROWS = 32, /* of a wide table, if the limit on metadata allows */
    USUAL_BYTES = 256 << 10,
};

typedef struct sampler {
    sgm_sample *sample;
    int64_t bytes;
} sampler;

sgm_cell_kind sgm_classify(const sgm_text_table *table, const char *text, double *value)
{
    *value = NAN;
    if (!*text)
        return SGM_CELL_EMPTY;
    if (table->missing && strcmp(text, table->missing) == 0)
        return SGM_CELL_MISSING;
    double number = 0;
    const char mark = table->mark == ',' ? ',' : '.';
    if (sgm_read_number(text, mark, &number) ||
        sgm_read_number(text, mark == '.' ? ',' : '.', &number)) {
        *value = number;
        return SGM_CELL_NUMBER;
    }
    sgm_moment moment;
    if (sgm_read_moment(text, SGM_EITHER_FIRST, &moment))
        return SGM_CELL_MOMENT;
    return sgm_means_missing(text) ? SGM_CELL_MISSING : SGM_CELL_TEXT;
}

static sgm_status keep_row(void *user, const sgm_row *row, bool *enough)
{
    sampler *own = user;
    size_t size = 0;
    for (int i = 0; i < row->count; i++)
        size += strlen(row->cells[i].text) + 1;
    if (size == (size_t)row->count)
        return SGM_OK;
    sgm_cell *cells = sgm_allocate(1, (size_t)row->count * (sizeof *cells + 1) + size);
    if (!cells)
        return SGM_ERROR_MEMORY;
    sgm_sampled_row *kept = &own->sample->rows[own->sample->count++];
    *kept = (sgm_sampled_row){.row = *row, .kinds = (unsigned char *)(cells + row->count)};
    kept->row.cells = cells;
    char *text = (char *)kept->kinds + row->count;
    for (int i = 0; i < row->count; i++) {
        cells[i].text = text;
        text = stpcpy(text, row->cells[i].text) + 1;
    }
    kept->is_comment = sgm_comment_length(row->cells[0].text) > 0;
    own->bytes += (int64_t)size;
    const int count = own->sample->count;
    *enough = count == MOST_ROWS || own->bytes > SGM_MAX_METADATA ||
              (count >= FEWEST_ROWS && own->bytes > USUAL_BYTES);
    return SGM_OK;
}

void sgm_classify_sample(const sgm_text_table *table, sgm_sample *sample)
{
    for (sgm_sampled_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        row->values = row->texts = 0;
        for (int i = 0; i < row->row.count; i++) {
            sgm_cell *cell = &row->row.cells[i];
            const sgm_cell_kind kind = sgm_classify(table, cell->text, &cell->value);
            row->kinds[i] = (unsigned char)kind;
            row->values += sgm_is_value(kind);
            row->texts += kind == SGM_CELL_TEXT;
        }
    }
}

sgm_status sgm_take_sample(const sgm_text_table *table, char separator, sgm_sample *sample)
{
    *sample = (sgm_sample){sgm_allocate(MOST_ROWS, sizeof *sample->rows), 0};
    if (!sample->rows)
        return SGM_ERROR_MEMORY;
    /* Titles that are skipped still have their say, unless they would crowd out the values. */
    const int64_t above = sgm_max(table->options->skip_lines, table->options->header_line);
    sampler own = {sample, 0};
    const sgm_splitting how = {separator, 0, above - MOST_ROWS / 8, keep_row, &own};
    SGM_TRY(sgm_split(&table->recording->file, &how));
    sgm_classify_sample(table, sample);
    return SGM_OK;
}

void sgm_free_sample(sgm_sample *sample)
{
    for (int i = 0; i < sample->count; i++)
        free(sample->rows[i].row.cells);
    free(sample->rows);
    *sample = (sgm_sample){0};
}
