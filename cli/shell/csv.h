/* The fields of a CSV file, and writing its rows. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include "shell/draft.h"
#include "sigmill/output.h"

/* Adds text so that a spreadsheet shows it as it is. */
void add_csv_text(draft *rows, const char *text);

/* Adds that many significant digits, and NaN as "nan" whatever its sign. */
void add_csv_number(draft *rows, double value, int digits);

/* Ends the draft, and appends it to the output. */
outcome write_csv(sgm_output *output, draft *rows);

#endif
