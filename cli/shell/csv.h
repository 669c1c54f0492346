/* Fields of a CSV file. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include <stdbool.h>
#include <stdio.h>

/* Prints text so that a spreadsheet shows it as it is. False if there was no memory. */
bool print_csv_text(FILE *file, const char *text);

/* Prints that many significant digits, and NaN as "nan" whatever its sign. */
void print_csv_number(FILE *file, double value, int digits);

#endif
