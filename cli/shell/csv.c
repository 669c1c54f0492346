#include "shell/csv.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static bool looks_like_formula(const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first);
}

void print_csv_text(FILE *file, const char *text)
{
    /* Some spreadsheets also cut fields at semicolons and tabs. */
    const char *quote = strpbrk(text, ",\";\t\r\n") ? "\"" : "";
    fprintf(file, "%s%s", quote, looks_like_formula(text) ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quote, file);
}

void print_csv_number(FILE *file, double value, int digits)
{
    fprintf(file, "%.*g", digits, isnan(value) ? NAN : value);
}
