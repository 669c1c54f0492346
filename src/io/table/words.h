/* What the words in a table's headings and cells mean. */
#ifndef SGM_IO_TABLE_WORDS_H
#define SGM_IO_TABLE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Room for a unit, or for a name that is to be looked up. */
#define SGM_WORD_SIZE 64

typedef struct sgm_word {
    char text[SGM_WORD_SIZE];
} sgm_word;

/* As "NaN", "n/a" and "#DIV/0!" do. */
bool sgm_means_missing(const char *text);

bool sgm_is_dashes(const char *text);

/* The length of the marks and spaces that open a comment; 0 if the text is none. */
size_t sgm_comment_length(const char *text);

/* Whether a spreadsheet would compute it, unless it has an apostrophe in front. */
bool sgm_starts_formula(const char *text);

bool sgm_is_unit(const char *text);

/* A unit of time in seconds; 0 for any other text. */
double sgm_seconds_in(const char *unit);

/* A unit of rate in Hz; 0 for any other text. */
double sgm_hertz_in(const char *unit);

/* What the brackets at the end of a heading hold; "" if there are none. *start gets where they
 * open, or else the heading's length. */
sgm_word sgm_bracketed(const char *heading, size_t *start);

typedef enum sgm_name_kind {
    SGM_NAME_OTHER,
    SGM_NAME_TIME,
    SGM_NAME_DATE,       /* numbers under it may be a spreadsheet's days */
    SGM_NAME_MAYBE_TIME, /* "x" and "Response time" are time only if the values rise */
    SGM_NAME_INDEX,
    SGM_NAME_NOTES,
} sgm_name_kind;

/* `unit` gets the one that the name has in brackets or ends with, as "time_ms" does; else "". */
sgm_name_kind sgm_kind_of_name(const char *name, sgm_word *unit);

#endif
