#include "io/fcs/keywords.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void sgm_keywords_release(sgm_keywords *keywords)
{
    free(keywords->list);
    free(keywords->sorted);
}

sgm_status sgm_keywords_add(sgm_keywords *keywords, const char *key, const char *value)
{
    if (keywords->count == keywords->room) {
        const int64_t room = 2 * keywords->room + 256;
        sgm_fcs_keyword *list = sgm_reallocate(keywords->list, room, sizeof *list);
        if (!list)
            return SGM_ERROR_MEMORY;
        keywords->list = list;
        keywords->room = room;
    }
    keywords->list[keywords->count++] = (sgm_fcs_keyword){key, value};
    return SGM_OK;
}

typedef struct scanner {
    char *at, *end;
    char delimiter;
} scanner;

/* Whether the delimiter at the scanner is doubled to stand for itself. The standard allows no empty
 * value, but instruments write them, and they look the same. No standard key holds a delimiter. */
static bool is_escape(const scanner *scan, bool in_key, bool is_standard)
{
    if (scan->end - scan->at < 3 || scan->at[1] != scan->delimiter)
        return false;
    return !in_key || (!is_standard && scan->at[2] != '$');
}

/* Makes the next key or value a string, where it lies. */
static char *next_word(scanner *scan, bool is_key)
{
    char *word = scan->at;
    char *to = word;
    const bool is_standard = *word == '$';
    for (; scan->at < scan->end; scan->at++) {
        if (*scan->at == scan->delimiter) {
            if (!is_escape(scan, is_key, is_standard))
                break;
            scan->at++;
        }
        *to++ = (char)(*scan->at ? *scan->at : ' ');
    }
    *to = '\0';
    scan->at++;
    return word;
}

sgm_status sgm_keywords_parse(sgm_keywords *keywords, char *text, int64_t size)
{
    scanner scan = {text + 1, text + size, text[0]};
    while (scan.at < scan.end) {
        char *word = next_word(&scan, true);
        if (scan.at >= scan.end) /* padding, or a byte of the next segment */
            break;
        const sgm_field key = sgm_field_of(word, strlen(word));
        word[key.text - word + key.length] = '\0';
        const char *value = next_word(&scan, false);
        if (key.length > 0)
            SGM_TRY(sgm_keywords_add(keywords, key.text, value));
    }
    return SGM_OK;
}

static int compare_keys(const void *a, const void *b)
{
    return sgm_compare_folded(((const sgm_fcs_keyword *)a)->key, ((const sgm_fcs_keyword *)b)->key,
                              SIZE_MAX);
}

static int compare_places(const void *a, const void *b)
{
    const sgm_fcs_keyword *first = *(sgm_fcs_keyword *const *)a;
    const sgm_fcs_keyword *second = *(sgm_fcs_keyword *const *)b;
    const int order = compare_keys(first, second);
    return order ? order : (first > second) - (first < second);
}

/* `places` are the entries of the list, in the order of their keys. */
static void drop_repeats(sgm_keywords *keywords, sgm_fcs_keyword *const *places)
{
    int64_t unique = 0;
    for (int64_t i = 0; i < keywords->count; i++) {
        if (unique == 0 || compare_keys(&keywords->sorted[unique - 1], places[i]) != 0) {
            keywords->sorted[unique++] = *places[i];
            continue;
        }
        if (strcmp(keywords->sorted[unique - 1].value, places[i]->value) != 0)
            keywords->disputed = places[i]->key;
        places[i]->key = NULL;
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < keywords->count; i++)
        if (keywords->list[i].key)
            keywords->list[kept++] = keywords->list[i];
    keywords->count = keywords->sorted_count = unique;
}

sgm_status sgm_keywords_index(sgm_keywords *keywords)
{
    free(keywords->sorted);
    keywords->sorted_count = 0;
    keywords->sorted = sgm_allocate(keywords->count + 1, sizeof *keywords->sorted);
    sgm_fcs_keyword **places = sgm_allocate(keywords->count + 1, sizeof(sgm_fcs_keyword *));
    const bool has_room = keywords->sorted && places;
    if (has_room) {
        for (int64_t i = 0; i < keywords->count; i++)
            places[i] = &keywords->list[i];
        qsort(places, (size_t)keywords->count, sizeof(sgm_fcs_keyword *), compare_places);
        drop_repeats(keywords, places);
    }
    free(places);
    return has_room ? SGM_OK : SGM_ERROR_MEMORY;
}

const char *sgm_keywords_find(const sgm_keywords *keywords, const char *key)
{
    const sgm_fcs_keyword wanted = {key, NULL};
    const sgm_fcs_keyword *found = bsearch(
        &wanted, keywords->sorted, (size_t)keywords->sorted_count, sizeof wanted, compare_keys);
    return found ? found->value : NULL;
}

sgm_channel_key sgm_fcs_key(int64_t channel, const char *suffix)
{
    sgm_channel_key key;
    snprintf(key.text, sizeof key.text, "$P%d%s", (int)channel + 1, suffix);
    return key;
}

sgm_field sgm_field_of(const char *text, size_t length)
{
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    while (length > 0 && (unsigned char)*text <= ' ') {
        text++;
        length--;
    }
    return (sgm_field){text, (int)length};
}

sgm_field sgm_next_field(const char **text)
{
    const char *start = *text ? *text : "";
    const size_t length = strcspn(start, ",");
    *text = start[length] ? start + length + 1 : NULL;
    return sgm_field_of(start, length);
}

double sgm_field_number(sgm_field field)
{
    char copy[128];
    double number = NAN;
    if (field.length == 0 || field.length >= (int)sizeof copy)
        return NAN;
    snprintf(copy, sizeof copy, "%.*s", field.length, field.text);
    return sgm_parse_number(copy, &number) == SGM_OK ? number : NAN;
}

double sgm_value_number(const char *value)
{
    return value ? sgm_field_number(sgm_field_of(value, strlen(value))) : NAN;
}

int64_t sgm_as_count(double number)
{
    return number >= 0 && number <= 0x1p53 && number == floor(number) ? (int64_t)number : -1;
}
