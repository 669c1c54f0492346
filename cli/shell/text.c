#include "shell/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The bytes of the UTF-8 character at `text`, or 0 if they are not one. */
static int decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char lead = (unsigned char)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead >= 0xf8)
        return 0;
    const int length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    *code &= 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_printable(uint32_t code)
{
    const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    const bool rearranges =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool cairo_refuses = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return !control && !rearranges && !cairo_refuses;
}

static void mend(char *text, bool keep_controls)
{
    while (*text) {
        uint32_t code = 0;
        const int length = decode(text, &code);
        if (length > 0 && (keep_controls || is_printable(code)))
            text += length;
        else
            *text++ = '?';
    }
}

void make_printable(char *text)
{
    mend(text, false);
}

phrase phrase_of(const char *format, ...)
{
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    make_printable(result.text);
    return result;
}

phrase duration_phrase(double seconds)
{
    if (seconds > 0 && seconds < 0.9995e-3)
        return phrase_of("%.3g us", seconds * 1e6);
    if (seconds < 0.9995)
        return phrase_of("%.3g ms", seconds * 1e3);
    if (seconds < 59.95)
        return phrase_of("%.3g s", seconds);
    const double whole = round(seconds);
    if (whole < 3600)
        return phrase_of("%.0f min %02.0f s", floor(whole / 60), fmod(whole, 60));
    return phrase_of("%.0f h %02.0f min", floor(whole / 3600), floor(fmod(whole, 3600) / 60));
}

phrase rate_phrase(double rate)
{
    if (rate >= 1e6)
        return phrase_of("%.9g MHz", rate / 1e6);
    return rate >= 1e3 ? phrase_of("%.9g kHz", rate / 1e3) : phrase_of("%.9g Hz", rate);
}

phrase bytes_phrase(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double size = (double)bytes;
    int unit = 0;
    for (; size >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1000;
    return phrase_of("%.3g %s", size, units[unit]);
}

phrase count_phrase(int64_t count, const char *noun)
{
    return phrase_of("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

bool has_extension(const char *path, const char *extension)
{
    const size_t length = strlen(path);
    return length >= strlen(extension) &&
           strcasecmp(path + length - strlen(extension), extension) == 0;
}

bool is_pipe(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *output_name(const char *path)
{
    return is_pipe(path) ? "the standard output" : path;
}

int text_length(const char *text)
{
    int length = 0;
    for (; *text; text++)
        length += !is_continuation(*text);
    return length;
}

/* Jansson leaves out what it has no memory for, and the rest is still a document. */
static _Thread_local bool json_has_gaps;

static void *allocate_for_json(size_t size)
{
    void *memory = malloc(size);
    json_has_gaps |= !memory;
    return memory;
}

void watch_json_memory(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *copy = strdup(text);
    json_has_gaps |= !copy;
    if (copy)
        mend(copy, true);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

char *dump_json(json_t *document, size_t flags)
{
    /* In ASCII, no name can reach a terminal as a control character. */
    char *text = json_dumps(document, flags | JSON_ENSURE_ASCII);
    json_decref(document);
    if (json_has_gaps) {
        free(text);
        text = NULL;
    }
    json_has_gaps = false;
    return text;
}

outcome print_json(json_t *document)
{
    char *text = dump_json(document, JSON_INDENT(2));
    if (!text)
        return fail("out of memory for the JSON document");
    puts(text);
    free(text);
    return DONE;
}
