#include "io/table/words.h"

#include "base/sizes.h"
#include "base/text.h"
#include "io/file.h"

#include <stdio.h>
#include <string.h>

bool sgm_is_dashes(const char *text)
{
    return *text && !text[strspn(text, "-")];
}

bool sgm_means_missing(const char *text)
{
    if (*text == '#')
        return sgm_is_among(text + 1, "N/A|NV|DIV/0!|NAME?|NULL!|NUM!|REF!|VALUE!|SPILL!");
    /* "nA" is a unit. */
    return sgm_is_among(text, "nan|-nan|+nan|n/a|null|none|nat|<na>") || sgm_is_dashes(text) ||
           strcmp(text, "NA") == 0;
}

size_t sgm_comment_length(const char *text)
{
    const bool is_comment =
        *text == '%' || strncmp(text, "//", 2) == 0 || (*text == '#' && !sgm_means_missing(text));
    return is_comment ? strspn(text, "#%/ \t") : 0;
}

bool sgm_starts_formula(const char *text)
{
    const char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first);
}

/* One factor of a unit, such as "mV", without its power. */
static bool is_simple_unit(const char *text)
{
    static const char *const prefixes[] = {"",  "p", "n", "u", "\u00b5", "\u03bc", "m",
                                           "c", "d", "h", "k", "M",      "G"};
    static const char symbols[] = "V|A|W|s|m|g|N|Nm|Pa|T|K|C|F|H|J|S|L|l|Hz|Wh|Ah|VA|bar|rad|mol|"
                                  "Ohm|ohm|\u03a9|G|lx|Sa|Vpp|Vrms|strain|\u03b5";
    for (int i = 0; i < SGM_COUNT_OF(prefixes); i++) {
        const size_t length = strlen(prefixes[i]);
        if (strncmp(text, prefixes[i], length) == 0 &&
            sgm_choice_index(symbols, text + length) >= 0)
            return true;
    }
    return sgm_seconds_in(text) > 0 || strncmp(text, "\u00b0", 2) == 0 || *text == '%' ||
           strncmp(text, "dB", 2) == 0 || sgm_starts_as(text, "deg") ||
           sgm_is_among(text,
                        "volt|volts|millivolts|microvolts|amp|amps|ampere|amperes|watt|watts|"
                        "newton|newtons|celsius|kelvin|gauss|psi|rpm|ppm|ppb|bpm|dps|mmHg|lux|"
                        "count|counts|lsb|in|ft|lb|lbf|mph|torr|atm|a.u.|FS|sd|RH|\u2103");
}

bool sgm_is_unit(const char *text)
{
    if (!*text || strlen(text) >= SGM_WORD_SIZE)
        return false;
    sgm_word factor;
    snprintf(factor.text, sizeof factor.text, "%.*s", (int)strcspn(text, "/*^"), text);
    const bool is_product = factor.text[0] && strlen(factor.text) < strlen(text);
    factor.text[is_product ? strcspn(factor.text, "23") : strlen(factor.text)] = '\0';
    return is_simple_unit(factor.text) || (is_product && strcmp(factor.text, "1") == 0);
}

double sgm_seconds_in(const char *unit)
{
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"s|sec|secs|second|seconds", 1},
        {"ms|msec|millis|millisecond|milliseconds", 1e-3},
        {"us|\u00b5s|\u03bcs|usec|micros|microsecond|microseconds", 1e-6},
        {"ns|nsec|nanos|nanosecond|nanoseconds", 1e-9},
        {"ps|picoseconds", 1e-12},
        {"min|mins|minute|minutes", 60},
        {"h|hr|hrs|hour|hours", 3600},
        {"d|day|days", 86400},
    };
    for (int i = 0; i < SGM_COUNT_OF(units); i++)
        if (sgm_is_among(unit, units[i].names))
            return units[i].seconds;
    return 0;
}

double sgm_hertz_in(const char *unit)
{
    static const char plain[] = "Hz|S/s|Sa/s|sps|samples/s|samples/sec|fps";
    if (sgm_is_among(unit, plain))
        return 1;
    if (!*unit || !sgm_is_among(unit + 1, plain))
        return 0;
    return *unit == 'k' || *unit == 'K' ? 1e3 : *unit == 'M' ? 1e6 : *unit == 'G' ? 1e9 : 0;
}

sgm_word sgm_bracketed(const char *heading, size_t *start)
{
    static const char *const pairs[][2] = {{"(", ")"}, {"[", "]"}, {"\uff08", "\uff09"}};
    const size_t length = *start = strlen(heading);
    sgm_word inside = {""};
    for (int i = 0; i < SGM_COUNT_OF(pairs); i++) {
        const size_t size = strlen(pairs[i][0]);
        if (length < 2 * size || strcmp(heading + length - size, pairs[i][1]) != 0)
            continue;
        for (size_t held = 0; held < SGM_WORD_SIZE && held + 2 * size <= length; held++) {
            const char *opening = heading + length - 2 * size - held;
            if (strncmp(opening, pairs[i][0], size) == 0) {
                memcpy(inside.text, opening + size, held);
                *start = (size_t)(opening - heading);
                return inside;
            }
        }
    }
    return inside;
}

/* The first `length` bytes in lower case, with one space for each run of other signs. */
static sgm_word plain_words(const char *name, size_t length)
{
    sgm_word plain = {""};
    size_t used = 0;
    for (size_t i = 0; i < length && used + 1 < SGM_WORD_SIZE; i++) {
        const char c = name[i];
        if (sgm_is_letter(c) || sgm_is_digit(c) || (unsigned char)c > 127)
            plain.text[used++] = sgm_lower(c);
        else if (used > 0 && plain.text[used - 1] != ' ')
            plain.text[used++] = ' ';
    }
    if (used > 0 && plain.text[used - 1] == ' ')
        plain.text[used - 1] = '\0';
    return plain;
}

/* Makes two words of "timems", which is what "timeMs" and "TimeMS" have become. */
static sgm_word part_unit_from_time(sgm_word plain)
{
    static const char *const stems[] = {"time", "timestamp", "elapsed", "elapsedtime"};
    sgm_word parted = plain;
    for (int i = 0; i < SGM_COUNT_OF(stems); i++) {
        const char *rest = plain.text + strlen(stems[i]);
        if (strncmp(plain.text, stems[i], strlen(stems[i])) == 0 && strlen(rest) > 1 &&
            sgm_seconds_in(rest) > 0)
            snprintf(parted.text, sizeof parted.text, "time %.20s", rest);
    }
    return parted;
}

/* The first word that is a unit of time, as in "time ms rel"; else "". */
static sgm_word unit_among(const char *words)
{
    for (const char *at = words; *at; at += strspn(at, " ")) {
        sgm_word word;
        const size_t length = strcspn(at, " ");
        snprintf(word.text, sizeof word.text, "%.*s", (int)length, at);
        if (length > 1 && sgm_seconds_in(word.text) > 0)
            return word;
        at += length;
    }
    return (sgm_word){""};
}

sgm_name_kind sgm_kind_of_name(const char *name, sgm_word *unit)
{
    size_t length = 0;
    *unit = sgm_bracketed(name, &length);
    sgm_word plain = part_unit_from_time(plain_words(name, length));
    char *last = strrchr(plain.text, ' ');
    const bool is_just_a_unit = strlen(plain.text) > 1 && sgm_seconds_in(plain.text) > 0;
    if (!unit->text[0] && (is_just_a_unit || (last && sgm_seconds_in(last + 1) > 0))) {
        snprintf(unit->text, sizeof unit->text, "%s", last ? last + 1 : plain.text);
        if (last)
            *last = '\0';
    }
    const char *words = plain.text;
    if (!unit->text[0] && strstr(words, "time"))
        *unit = unit_among(words);
    if (sgm_is_among(words, "time|times|timestamp|timestamps|time stamp|elapsed|elapsed time|zeit|"
                            "time in|temps|tiempo|tijd|unix time|x value|x axis|uhrzeit|"
                            "zeitstempel|horodatage"))
        return strncmp(words, "x ", 2) == 0 ? SGM_NAME_MAYBE_TIME : SGM_NAME_TIME;
    if (sgm_is_among(words, "date|datetime|date time|datum|fecha"))
        return SGM_NAME_DATE;
    if (sgm_is_among(words, "index|idx|sample|samples|sample index|sample number|sampleindex|"
                            "sample no|n|no|nr|row|record|scan|frame|sequence|unnamed 0"))
        return SGM_NAME_INDEX;
    if (sgm_is_among(words, "comment|comments|note|notes|remark|remarks|annotation|annotations"))
        return SGM_NAME_NOTES;
    if (is_just_a_unit || sgm_is_among(words, "t|x|ts|epoch|tempo") || strstr(words, "time"))
        return SGM_NAME_MAYBE_TIME;
    return SGM_NAME_OTHER;
}
