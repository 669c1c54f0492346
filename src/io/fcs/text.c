#include "io/fcs/text.h"

#include "base/memory.h"
#include "base/printing.h"
#include "base/text.h"
#include "io/fcs/data_set.h"
#include "io/output.h"

#include <stdio.h>
#include <string.h>

/* The offsets of DATA are part of the text before it, so they have a fixed width. */
#define OFFSET_FORMAT "%016" PRId64

typedef struct printer {
    FILE *file;
    char delimiter;
} printer;

static void print_word(const printer *to, const char *word)
{
    /* Nothing may be empty, or begin with the delimiter. */
    if (!*word || *word == to->delimiter)
        fputc(' ', to->file);
    for (; *word; word++) {
        if (*word == to->delimiter)
            fputc(*word, to->file);
        fputc(*word, to->file);
    }
    fputc(to->delimiter, to->file);
}

static void print_pair(const printer *to, const char *key, const char *value)
{
    print_word(to, key);
    print_word(to, value);
}

#define print_formatted(to, key, ...)                             \
    (print_word(to, key), (void)fprintf((to)->file, __VA_ARGS__), \
     (void)fputc((to)->delimiter, (to)->file))

/* Readers disagree about escapes, so the delimiter is one that needs none if there is one. */
static char choose_delimiter(const sgm_keywords *keywords)
{
    bool is_used[256] = {false};
    for (int64_t i = 0; i < keywords->count; i++) {
        for (const char *c = keywords->list[i].key; *c; c++)
            is_used[(unsigned char)*c] = true;
        for (const char *c = keywords->list[i].value; *c; c++)
            is_used[(unsigned char)*c] = true;
    }
    for (const char *c = "|/\f!~\x1e"; *c; c++)
        if (!is_used[(unsigned char)*c])
            return *c;
    return '\x1e';
}

/* Whether the key is one that is printed here, and not copied. */
static bool is_replaced(const char *key, int64_t channels)
{
    if (sgm_starts_as(key, "$P") && key[2] >= '1' && key[2] <= '9') {
        char *suffix = NULL;
        return strtol(key + 2, &suffix, 10) <= channels && sgm_is_among(suffix, "B|E|N|R|DATATYPE");
    }
    return sgm_is_among(key, "$BEGINANALYSIS|$ENDANALYSIS|$BEGINSTEXT|$ENDSTEXT|$BEGINDATA|"
                             "$ENDDATA|$NEXTDATA|$BYTEORD|$DATATYPE|$MODE|$PAR|$TOT");
}

static void print_amplifier(const printer *to, const char *key, const char *given)
{
    const char *rest = given;
    const sgm_field decades = sgm_next_field(&rest);
    if (!(sgm_field_number(decades) > 0))
        print_pair(to, key, "0,0");
    else if (sgm_field_number(sgm_next_field(&rest)) > 0)
        print_pair(to, key, given);
    else /* FCS 3.1 forbids the older "4,0" */
        print_formatted(to, key, "%.*s,1", decades.length, decades.text);
}

static void print_channel(const printer *to, const sgm_fcs_contents *contents, int64_t index)
{
    const sgm_keywords *given = &contents->keywords;
    sgm_channel_key key = sgm_fcs_key(index, "N");
    const char *name = sgm_keywords_find(given, key.text);
    if (name && *name)
        print_pair(to, key.text, name);
    else
        print_formatted(to, key.text, "P%" PRId64, index + 1);
    print_formatted(to, sgm_fcs_key(index, "B").text, "%zu", 8 * sgm_type_size(contents->type));
    key = sgm_fcs_key(index, "E");
    print_amplifier(to, key.text, sgm_keywords_find(given, key.text));
    key = sgm_fcs_key(index, "R");
    if (contents->ranges[index] > 0)
        print_formatted(to, key.text, "%.0f", contents->ranges[index]);
    else
        print_pair(to, key.text, sgm_keywords_find(given, key.text));
}

static void print_keywords(const printer *to, const sgm_fcs_contents *contents)
{
    static const char *const absent[] = {"$BEGINANALYSIS", "$ENDANALYSIS", "$BEGINSTEXT",
                                         "$ENDSTEXT", "$NEXTDATA"};
    fputc(to->delimiter, to->file);
    for (int i = 0; i < SGM_COUNT_OF(absent); i++)
        print_pair(to, absent[i], "0");
    print_pair(to, "$BYTEORD", "1,2,3,4");
    print_pair(to, "$DATATYPE",
               contents->type == SGM_F32   ? "F"
               : contents->type == SGM_F64 ? "D"
                                           : "I");
    print_pair(to, "$MODE", "L");
    print_formatted(to, "$PAR", "%" PRId64, contents->channel_count);
    print_formatted(to, "$TOT", "%" PRId64, contents->event_count);
    for (int64_t i = 0; i < contents->channel_count; i++)
        print_channel(to, contents, i);
    for (int64_t i = 0; i < contents->keywords.count; i++) {
        const sgm_fcs_keyword *keyword = &contents->keywords.list[i];
        if (!is_replaced(keyword->key, contents->channel_count))
            print_pair(to, keyword->key, keyword->value);
    }
}

static int print_offsets(char *text, size_t room, char delimiter, sgm_range data)
{
    return snprintf(text, room, "$BEGINDATA%c" OFFSET_FORMAT "%c$ENDDATA%c" OFFSET_FORMAT "%c",
                    delimiter, data.begin, delimiter, delimiter, data.end - 1, delimiter);
}

/* The HEADER, then `text`, and then the two keywords that depend on its size. */
static sgm_status write_segments(sgm_output *output, const char *text, size_t size,
                                 int64_t data_bytes)
{
    char offsets[96];
    const int64_t text_bytes = (int64_t)size + print_offsets(NULL, 0, '|', (sgm_range){0, 1});
    if (text_bytes > SGM_MAX_METADATA)
        return sgm_fail(SGM_ERROR_LIMIT,
                        "%s: would have %" PRId64 " bytes of keywords, and may have 16 MiB",
                        output->path, text_bytes);
    const int64_t begin = SGM_FCS_HEADER_SIZE + text_bytes;
    const sgm_range data = {begin, begin + data_bytes};
    print_offsets(offsets, sizeof offsets, text[0], data);

    const bool fits = data.end - 1 <= SGM_FCS_MOST_HEADER_OFFSET;
    char header[128];
    snprintf(header, sizeof header, "FCS3.1    %8d%8" PRId64 "%8" PRId64 "%8" PRId64 "%8d%8d",
             SGM_FCS_HEADER_SIZE, begin - 1, fits ? begin : 0, fits ? data.end - 1 : 0, 0, 0);
    SGM_TRY(sgm_output_write(output, header, SGM_FCS_HEADER_SIZE));
    SGM_TRY(sgm_output_write(output, text, size));
    return sgm_output_write(output, offsets, strlen(offsets));
}

sgm_status sgm_fcs_write_text(sgm_output *output, const sgm_fcs_contents *contents)
{
    char *text = NULL;
    size_t size = 0;
    const printer to = {sgm_open_text(&text, &size), choose_delimiter(&contents->keywords)};
    if (to.file)
        print_keywords(&to, contents);
    const bool is_whole = to.file && sgm_close_text(to.file);
    const int64_t values = contents->channel_count * contents->event_count;
    const sgm_status status =
        is_whole && text
            ? write_segments(output, text, size, values * (int64_t)sgm_type_size(contents->type))
            : sgm_fail(SGM_ERROR_MEMORY, "out of memory: could not get room for the keywords");
    free(text);
    return status;
}
