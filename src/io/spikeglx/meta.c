#include "io/spikeglx/meta.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define BLANKS " \t"

/* Beyond these, a decimal takes an exponent after all. */
#define MOST_PLACES 40
#define LARGEST_PLAIN 1e20

void sgm_meta_warn(sgm_meta *meta, const char *format, ...)
{
    if (meta->warning_count == SGM_META_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(meta->warnings[meta->warning_count++], sizeof meta->warnings[0], format, arguments);
    va_end(arguments);
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    char *end = text + strlen(text);
    while (end > text && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return text;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const sgm_meta_entry *)a)->key, ((const sgm_meta_entry *)b)->key);
}

static void cut_lines(sgm_meta *meta)
{
    char *next = meta->text;
    bool warned = false;
    for (int64_t number = 1; *next; number++) {
        char *line = next;
        char *end = line + strcspn(line, "\r\n");
        next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        line = trim(line);
        char *equals = strchr(line, '=');
        if (equals && equals > line) {
            *equals = '\0';
            meta->entries[meta->count++] = (sgm_meta_entry){trim(line), trim(equals + 1)};
        } else if (*line && !warned) {
            sgm_meta_warn(meta, "line %" PRId64 " is not key=value; skipping such lines", number);
            warned = true;
        }
    }
}

static sgm_status merge_repeats(sgm_meta *meta)
{
    qsort(meta->entries, (size_t)meta->count, sizeof *meta->entries, compare_keys);
    int64_t kept = 0;
    for (int64_t i = 0; i < meta->count; i++) {
        const sgm_meta_entry *entry = &meta->entries[i];
        if (kept == 0 || compare_keys(entry, &meta->entries[kept - 1]) != 0)
            meta->entries[kept++] = *entry;
        else if (strcmp(entry->value, meta->entries[kept - 1].value) != 0)
            return sgm_fail(SGM_ERROR_FORMAT,
                            "%s: gives %.40s twice, with different values; remove the wrong line",
                            meta->path, entry->key);
    }
    meta->count = kept;
    return SGM_OK;
}

static int64_t count_of(const char *text, char wanted)
{
    int64_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

sgm_status sgm_meta_parse(const char *path, const char *text, sgm_meta *meta)
{
    text += sgm_byte_order_mark(text);
    meta->path = sgm_format("%s", path);
    meta->text = sgm_format("%s", text);
    meta->entries = sgm_allocate(count_of(text, '=') + 1, sizeof *meta->entries);
    if (!meta->path || !meta->text || !meta->entries)
        return SGM_ERROR_MEMORY;
    cut_lines(meta);
    return merge_repeats(meta);
}

void sgm_meta_release(sgm_meta *meta)
{
    free(meta->path);
    free(meta->text);
    free(meta->entries);
}

const char *sgm_meta_text(const sgm_meta *meta, const char *key)
{
    const sgm_meta_entry wanted[] = {{key, NULL}, {key + (*key == '~'), NULL}};
    for (int i = 0; i < SGM_COUNT_OF(wanted); i++) {
        const sgm_meta_entry *found =
            bsearch(&wanted[i], meta->entries, (size_t)meta->count, sizeof *found, compare_keys);
        if (found && *found->value)
            return found->value;
    }
    return NULL;
}

void sgm_meta_complain(const sgm_meta *meta, const char *key, const char *wanted)
{
    const char *value = sgm_meta_text(meta, key);
    if (!value)
        sgm_set_error("%s: has no %s, which must be %s; get a whole copy of the file, or read the "
                      "samples with --raw int16 --channel-count N",
                      meta->path, key, wanted);
    else
        sgm_set_error("%s: %s is '%.40s%s'; it must be %s", meta->path, key, value,
                      strlen(value) > 40 ? "..." : "", wanted);
}

static double number_or(const sgm_meta *meta, const char *key, double fallback)
{
    const char *text = sgm_meta_text(meta, key);
    double number = fallback;
    return !text || sgm_parse_number(text, &number) == SGM_OK ? number : NAN;
}

sgm_status sgm_meta_positive(const sgm_meta *meta, const char *key, double *value)
{
    *value = number_or(meta, key, *value);
    return *value > 0 ? SGM_OK : sgm_meta_fail(meta, key, "a number above 0, written like 0.6");
}

sgm_status sgm_meta_whole(const sgm_meta *meta, const char *key, int64_t least, int64_t most,
                          int64_t *value)
{
    const double number = number_or(meta, key, (double)*value);
    if (number >= (double)least && number <= (double)most && number == floor(number)) {
        *value = (int64_t)number;
        return SGM_OK;
    }
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
    sgm_meta_complain(meta, key, wanted);
    return number > (double)most ? SGM_ERROR_LIMIT : SGM_ERROR_FORMAT;
}

/* -1 if no number starts at *text. */
static int64_t take_index(const char **text)
{
    *text += strspn(*text, BLANKS);
    char *end = NULL;
    if (**text < '0' || **text > '9')
        return -1;
    const int64_t index = strtoll(*text, &end, 10);
    *text = end + strspn(end, BLANKS);
    return index;
}

sgm_status sgm_meta_ranges(const sgm_meta *meta, const char *key, int64_t count, bool *marks)
{
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a list like 0:35,72 of channels below %" PRId64, count);
    int64_t marked = 0;
    for (const char *text = sgm_meta_text(meta, key); text && *text; text += *text != '\0') {
        const int64_t first = take_index(&text);
        int64_t last = first;
        if (*text == ':' || *text == '-') {
            text++;
            last = take_index(&text);
        }
        if (first < 0 || last < first || last >= count || !strchr(",;", *text))
            return sgm_meta_fail(meta, key, wanted);
        marked += last - first + 1;
        if (marked > count) /* which bounds the work too */
            return sgm_meta_fail(meta, key, "a list that names each channel once");
        memset(marks + first, true, (size_t)(last - first + 1));
    }
    return SGM_OK;
}

int sgm_meta_numbers(const char *text, double *numbers, int room)
{
    static const char separators[] = BLANKS ",:";
    int count = 0;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        char field[32] = "";
        const size_t length = strcspn(text, separators);
        if (count == room || length >= sizeof field)
            return -1;
        memcpy(field, text, length);
        if (sgm_parse_number(field, &numbers[count]) != SGM_OK || numbers[count++] < 0)
            return -1;
        text += length;
    }
    return count;
}

sgm_status sgm_meta_read_table(const sgm_meta *meta, const char *key, sgm_meta_table *table)
{
    const char *value = sgm_meta_text(meta, key);
    if (!value)
        return SGM_OK;
    table->text = sgm_format("%s", value);
    table->rows = sgm_allocate(count_of(value, '(') + 1, sizeof *table->rows);
    if (!table->text || !table->rows)
        return SGM_ERROR_MEMORY;
    for (char *at = table->text; *at; at += strspn(at, BLANKS)) {
        char *end = at + 1 + strcspn(at + 1, "()");
        if (*at != '(' || *end != ')')
            return sgm_fail(SGM_ERROR_FORMAT,
                            "%s: %s is cut short or damaged after %" PRId64
                            " entries; get a whole copy of the file",
                            meta->path, key, table->count);
        *end = '\0';
        *(table->header ? &table->rows[table->count++] : &table->header) = trim(at + 1);
        at = end + 1;
    }
    return SGM_OK;
}

void sgm_meta_release_table(sgm_meta_table *table)
{
    free(table->text);
    free((void *)table->rows);
}

/* No value can start a line of its own, whatever a reader takes for the end of one. */
static void print_entry(const sgm_meta_entry *entry, FILE *file)
{
    fprintf(file, "%s=", entry->key);
    for (const char *c = entry->value; *c; c++)
        fputc((unsigned char)*c < ' ' ? ' ' : *c, file);
    fputc('\n', file);
}

static bool is_changed(const char *key, const sgm_meta_entry *changes, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(key, changes[i].key + (*changes[i].key == '~' && *key != '~')) == 0)
            return true;
    return false;
}

void sgm_meta_print(const sgm_meta *meta, sgm_meta_entry *changes, int count, FILE *file)
{
    qsort(changes, (size_t)count, sizeof *changes, compare_keys);
    int done = 0;
    for (int64_t i = 0; i < meta->count; i++) {
        while (done < count && compare_keys(&changes[done], &meta->entries[i]) < 0)
            print_entry(&changes[done++], file);
        if (!is_changed(meta->entries[i].key, changes, count))
            print_entry(&meta->entries[i], file);
    }
    while (done < count)
        print_entry(&changes[done++], file);
}

/* Puts a point for whatever the program's locale has. */
static void use_point(char *text)
{
    char *point = text + strspn(text, "-0123456789");
    const char *rest = point + strcspn(point, "0123456789");
    if (*point && *point != 'e') {
        *point = '.';
        memmove(point + 1, rest, strlen(rest) + 1);
    }
}

sgm_decimal sgm_decimal_of(double value)
{
    sgm_decimal decimal;
    bool exact = false;
    for (int places = 0; !exact && places <= MOST_PLACES && fabs(value) < LARGEST_PLAIN; places++) {
        snprintf(decimal.text, sizeof decimal.text, "%.*f", places, value);
        exact = strtod(decimal.text, NULL) == value;
    }
    if (!exact)
        snprintf(decimal.text, sizeof decimal.text, "%.17g", value);
    use_point(decimal.text);
    return decimal;
}
