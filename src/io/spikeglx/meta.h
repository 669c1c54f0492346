/* The text of a SpikeGLX .meta file: lines of key=value, where a key that starts with ~ holds a
 * table, (header)(row)(row)... Errors name the file and the key. */
#ifndef SGM_IO_SPIKEGLX_META_H
#define SGM_IO_SPIKEGLX_META_H

#include "base/error.h"

#include <stdio.h>

#define SGM_META_WARNINGS 8

typedef struct sgm_meta_entry {
    const char *key;
    const char *value;
} sgm_meta_entry;

typedef struct sgm_meta {
    char *path;              /* for messages */
    char *text;              /* cut up into the keys and values */
    sgm_meta_entry *entries; /* sorted by key, as SpikeGLX writes them */
    int64_t count;
    char warnings[SGM_META_WARNINGS][SGM_MESSAGE_SIZE / 2];
    int warning_count;
} sgm_meta;

/* `meta` starts zeroed, and is released by the caller even if this fails. */
sgm_status sgm_meta_parse(const char *path, const char *text, sgm_meta *meta);
void sgm_meta_release(sgm_meta *meta);

void sgm_meta_warn(sgm_meta *meta, const char *format, ...) SGM_PRINTF(2);

/* Says that the key is missing, or that its value is not what is `wanted`. */
void sgm_meta_complain(const sgm_meta *meta, const char *key, const char *wanted);
#define sgm_meta_fail(meta, key, wanted) (sgm_meta_complain(meta, key, wanted), SGM_ERROR_FORMAT)

/* NULL if the key is absent or its value blank. A table's key is also found without its ~. */
const char *sgm_meta_text(const sgm_meta *meta, const char *key);

/* An absent key leaves *value as it is, unless that is not allowed either. */
sgm_status sgm_meta_positive(const sgm_meta *meta, const char *key, double *value);
sgm_status sgm_meta_whole(const sgm_meta *meta, const char *key, int64_t least, int64_t most,
                          int64_t *value);

/* Sets the marks of a list such as 0:35,384, all of whose numbers must be below `count`. */
sgm_status sgm_meta_ranges(const sgm_meta *meta, const char *key, int64_t count, bool *marks);

/* Reads the numbers in `text`, which are apart by spaces, commas or colons. Returns how many there
 * are, or -1 if there is anything else, a negative number, or more than `room`. */
int sgm_meta_numbers(const char *text, double *numbers, int room);

typedef struct sgm_meta_table {
    char *text;         /* cut up into the rest */
    const char *header; /* NULL if the key is absent */
    const char **rows;
    int64_t count;
} sgm_meta_table;

/* `table` starts zeroed, and is released by the caller even if this fails. */
sgm_status sgm_meta_read_table(const sgm_meta *meta, const char *key, sgm_meta_table *table);
void sgm_meta_release_table(sgm_meta_table *table);

/* Prints the file with `changes` to it, which are sorted here. */
void sgm_meta_print(const sgm_meta *meta, sgm_meta_entry *changes, int count, FILE *file);

typedef struct sgm_decimal {
    char text[64];
} sgm_decimal;

/* The fewest digits that give the value back, with a point in any locale, and with no exponent,
 * which some readers of these files would take for text. */
sgm_decimal sgm_decimal_of(double value);

#endif
