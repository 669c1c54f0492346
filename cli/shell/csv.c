#include "shell/csv.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void add_csv_text(draft *rows, const char *text)
{
    char *cell = malloc(2 * strlen(text) + 4);
    if (cell)
        add_text(rows, sgm_quote_cell(text, cell));
    else
        rows->is_spoilt = true;
    free(cell);
}

void add_csv_number(draft *rows, double value, int digits)
{
    add_formatted(rows, "%.*g", digits, isnan(value) ? NAN : value);
}

outcome write_csv(sgm_output *output, draft *rows)
{
    char *text = take_text(rows);
    const outcome result = text ? check(sgm_output_write(output, text, rows->size))
                                : fail("out of memory for the table");
    free(text);
    return result;
}
