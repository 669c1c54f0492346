/* The keywords of an FCS data set: a list that can be searched, and the text that holds it. */
#ifndef SGM_IO_FCS_KEYWORDS_H
#define SGM_IO_FCS_KEYWORDS_H

#include "sigmill/fcs.h"

/* Starts zeroed. It borrows its strings. */
typedef struct sgm_keywords {
    sgm_fcs_keyword *list;
    int64_t count, room;
    sgm_fcs_keyword *sorted; /* made by sgm_keywords_index() */
    int64_t sorted_count;
    const char *disputed; /* a key that came again with another value, or NULL */
} sgm_keywords;

void sgm_keywords_release(sgm_keywords *keywords);

sgm_status sgm_keywords_add(sgm_keywords *keywords, const char *key, const char *value);

/* Adds those of a TEXT segment, whose first byte is the delimiter. The strings are made in `text`,
 * which has room for one byte more. */
sgm_status sgm_keywords_parse(sgm_keywords *keywords, char *text, int64_t size);

/* Drops all but the first with each key, and lets the rest be found. */
sgm_status sgm_keywords_index(sgm_keywords *keywords);

/* NULL if there is no such key. */
const char *sgm_keywords_find(const sgm_keywords *keywords, const char *key);

/* The key $PnX of a channel that is counted from 0. */
typedef struct sgm_channel_key {
    char text[32];
} sgm_channel_key;
sgm_channel_key sgm_fcs_key(int64_t channel, const char *suffix);

/* `length` bytes of a value, without the spaces around them. */
typedef struct sgm_field {
    const char *text;
    int length;
} sgm_field;
sgm_field sgm_field_of(const char *text, size_t length);

/* The field before the next comma, which *text then passes. After the last, *text is NULL and
 * fields are empty. */
sgm_field sgm_next_field(const char **text);

/* NaN if it is not a finite number, or the text is NULL. */
double sgm_field_number(sgm_field field);
double sgm_value_number(const char *value);

/* A whole number from 0 to 2^53, or else -1. */
int64_t sgm_as_count(double number);

#endif
