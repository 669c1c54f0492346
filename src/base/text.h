/* Reading words and numbers. No locale has a say, as it has in <ctype.h> and strcasecmp(), for
 * which a Turkish I is no i. */
#ifndef SGM_BASE_TEXT_H
#define SGM_BASE_TEXT_H

#include "sigmill/status.h"

#include <string.h>

static inline bool sgm_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char sgm_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline char sgm_upper(char c)
{
    return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

static inline bool sgm_is_letter(char c)
{
    return sgm_lower(c) != sgm_upper(c);
}

/* The length of the one that the text starts with, or 0. */
static inline size_t sgm_byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* As strncmp(), with capitals taken for small letters. */
int sgm_compare_folded(const char *a, const char *b, size_t most);

/* Whether the text begins so, in any case. */
bool sgm_starts_as(const char *text, const char *start);

/* Whether `text` is one of the |-separated `choices`: its index, or -1. */
int sgm_choice_index(const char *choices, const char *text);

/* Whether it is one of them, in any case. */
bool sgm_is_among(const char *text, const char *choices);

#endif
