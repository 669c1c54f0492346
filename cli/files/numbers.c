#include "files/numbers.h"

#include "shell/text.h"
#include "sigmill/sigmill.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LONGEST_WORD = 127,
};

typedef struct scanner {
    const number_reader *reader;
    int next; /* the character that is not yet taken */
    int64_t line;
} scanner;

/* What a line has held so far. */
typedef struct row {
    int64_t count;
    int64_t indent; /* the empty cells before its first number */
    int64_t marks;  /* the commas and semicolons since its last number */
    int mark;       /* the last of those */
    bool padded;    /* white space has come since its last number */
    /* How its numbers were apart. A bare comma beside one of the others may be a decimal comma. */
    bool by_bare_comma, by_other;
} row;

/* Any line ending becomes '\n'. */
static void advance(scanner *own)
{
    FILE *file = own->reader->file;
    own->next = getc(file);
    if (own->next != '\r')
        return;
    own->next = '\n';
    const int after = getc(file);
    if (after != '\n')
        ungetc(after, file);
}

static bool ends_line(int c)
{
    return c == EOF || c == '\n';
}

static bool ends_word(int c)
{
    return c == EOF || c == ',' || c == ';' || c == '#' || isspace(c);
}

/* Takes at least one character. False if the word is too long. */
static bool read_word(scanner *own, char *word)
{
    int length = 0;
    bool in_quotes = false;
    do {
        in_quotes ^= own->next == '"';
        word[length++] = (char)(own->next ? own->next : '?');
        word[length] = '\0';
        advance(own);
    } while (length < LONGEST_WORD && !(in_quotes ? ends_line(own->next) : ends_word(own->next)));
    return ends_word(own->next);
}

static bool parse_word(char *word, double *value)
{
    const size_t last = strlen(word) - 1;
    if (last == 0 || word[0] != '"' || word[last] != '"')
        return sgm_parse_number(word, value) == SGM_OK;
    word[last] = '\0';
    const bool is_number = sgm_parse_number(word + 1, value) == SGM_OK;
    word[last] = '"';
    return is_number;
}

/* A cell whose formula has failed, which would else pass for a comment. */
static bool is_failed_cell(const char *word)
{
    static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?",  "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!", "#SPILL!"};
    for (int i = 0; i < COUNT_OF(errors); i++)
        if (strcmp(word, errors[i]) == 0)
            return true;
    return false;
}

static outcome refuse(const scanner *own, const char *fault)
{
    return fail("%s, line %" PRId64 ": %s", own->reader->path, own->line, fault);
}

static outcome check_gap(const scanner *own, row *now)
{
    if (now->count == 0) {
        now->indent = now->marks;
        return DONE;
    }
    if (now->marks > 1)
        return refuse(own, "has an empty cell; write 0 in it, or delete its column");
    const bool is_comma = now->marks == 1 && now->mark == ',';
    now->by_bare_comma |= is_comma && !now->padded;
    now->by_other |= !is_comma;
    if (now->by_bare_comma && now->by_other)
        return refuse(own, "has commas beside other separators, so they may be inside numbers; "
                           "write those like 1234.5");
    return DONE;
}

/* A number, or a comment. */
static outcome take_word(scanner *own, row *now)
{
    char text[LONGEST_WORD + 1] = "";
    const bool is_whole = read_word(own, text);
    const size_t mark_length = strlen(BYTE_ORDER_MARK);
    char *word = strncmp(text, BYTE_ORDER_MARK, mark_length) == 0 ? text + mark_length : text;
    if (!*word)
        return DONE;
    if (word[0] == '#' && !is_failed_cell(word)) {
        while (!ends_line(own->next))
            advance(own);
        return DONE;
    }
    double value = 0;
    if (!is_whole || !parse_word(word, &value))
        return fail("%s, line %" PRId64 ": '%.40s' is not a finite number; write numbers like "
                    "-1234.5, put # before a heading, or give a .npy file",
                    own->reader->path, own->line, word);
    TRY(check_gap(own, now));
    now->count++;
    now->marks = 0;
    now->padded = false;
    return own->reader->take(own->reader->user, value);
}

static outcome read_row(scanner *own, row *now)
{
    while (!ends_line(own->next)) {
        if (own->next == ',' || own->next == ';') {
            now->marks++;
            now->mark = own->next;
            advance(own);
        } else if (isspace(own->next)) {
            now->padded = true;
            advance(own);
        } else {
            TRY(take_word(own, now));
        }
    }
    return DONE;
}

static outcome check_alike(const scanner *own, const row *first, const row *now)
{
    if (now->count != first->count)
        return fail("%s, line %" PRId64 ": has %s, and the first row has %" PRId64
                    "; write each row on a line of its own, with no cell empty",
                    own->reader->path, own->line, count_phrase(now->count, "number").text,
                    first->count);
    if (now->indent != first->indent)
        return refuse(own, "starts in another column than the first row; write 0 in empty cells");
    return DONE;
}

outcome read_numbers(number_reader *reader)
{
    scanner own = {.reader = reader, .line = 1};
    advance(&own);
    for (row first = {0}; own.next != EOF; own.line++) {
        row now = {0};
        TRY(read_row(&own, &now));
        if (first.count == 0)
            first = now;
        if (reader->is_table && now.count > 0)
            TRY(check_alike(&own, &first, &now));
        reader->columns = first.count;
        advance(&own);
    }
    if (ferror(reader->file))
        return fail("cannot read %s: %s", reader->path, strerror(errno));
    return DONE;
}
