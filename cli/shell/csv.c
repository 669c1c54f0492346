#include "shell/csv.h"

#include "sigmill/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool print_csv_text(FILE *file, const char *text)
{
    char *cell = malloc(2 * strlen(text) + 4);
    const bool is_printed = cell && fputs(sgm_quote_cell(text, cell), file) >= 0;
    free(cell);
    return is_printed;
}

void print_csv_number(FILE *file, double value, int digits)
{
    fprintf(file, "%.*g", digits, isnan(value) ? NAN : value);
}
