/* Numbers in a text file, as people type them and spreadsheets save them. */
#ifndef CLI_NUMBERS_H
#define CLI_NUMBERS_H

#include "shell/report.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct number_reader {
    const char *path;
    FILE *file;
    bool is_table; /* its lines must be alike */
    outcome (*take)(void *user, double value);
    void *user;
    int64_t columns; /* is set to the count of the first line's numbers */
} number_reader;

/* Hands over each number in turn. A line's numbers are apart by white space, commas or semicolons,
 * and may be in quotes; # starts a comment. What could be read in two ways is refused. */
outcome read_numbers(number_reader *reader);

#endif
