/* Tables of numbers in text, as a format. */
#include "io/table/table.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/table/number.h"

#include <string.h>

#define OWN_EXTENSIONS "csv|tsv|txt|tab|lvm"

/* ASCII with a gap in it. Only zeros follow the end of a short file. */
static bool starts_as_text(const unsigned char *head)
{
    char start[SGM_HEAD_SIZE + 1] = "";
    memcpy(start, head, SGM_HEAD_SIZE);
    bool is_text = strpbrk(start, ",; \t\r\n");
    for (const char *at = start + sgm_byte_order_mark(start); at < start + SGM_HEAD_SIZE; at++)
        is_text &= *at ? (*at >= ' ' && *at <= '~') || strchr("\t\r\n", *at) : !at[1];
    return is_text;
}

bool sgm_is_surely_a_table(const char *path, const unsigned char *head)
{
    return sgm_path_has_extension(path, OWN_EXTENSIONS) && starts_as_text(head);
}

static bool is_table(const char *path, const unsigned char *head)
{
    return sgm_path_has_extension(path, OWN_EXTENSIONS) ||
           (sgm_path_has_extension(path, "dat|data|asc|log|out|prn|xy") && starts_as_text(head));
}

static sgm_status understand(sgm_text_table *table)
{
    SGM_TRY(sgm_read_table_options(table));
    SGM_TRY(sgm_choose_separator(table));
    SGM_TRY(sgm_find_body(table));
    SGM_TRY(sgm_choose_decimal_mark(table));
    SGM_TRY(sgm_read_header(table));
    SGM_TRY(sgm_check_titles(table));
    /* Empty rows are in no sample, and those just above the values may be the first instants. */
    const sgm_sampled_row *first = &table->sample.rows[table->first_row];
    table->first_line =
        sgm_max(table->first_row > 0 ? first[-1].row.line : 0, table->options->skip_lines) + 1;
    sgm_read_titles(table);
    SGM_TRY(sgm_assign_roles(table));
    sgm_free_sample(&table->sample);
    SGM_TRY(sgm_scan_table(table, true, !table->options->header_suffices));
    return sgm_describe_table(table);
}

static sgm_status open_table(sgm_recording *recording, const sgm_recording_options *options)
{
    sgm_text_table *table = recording->state = sgm_allocate(1, sizeof *table);
    if (!table)
        return SGM_ERROR_MEMORY;
    recording->name = "csv";
    recording->layout = SGM_INTERLEAVED;
    table->recording = recording;
    table->options = options;
    table->time_column = table->clock_column = table->index_column = -1;
    locale_t before = (locale_t)0;
    SGM_TRY(sgm_enter_c_locale(&before));
    const sgm_status status = understand(table);
    sgm_leave_c_locale(before);
    table->options = NULL;
    return status;
}

/* For a table that was opened just to be described. */
static sgm_status store_values(sgm_text_table *table)
{
    locale_t before = (locale_t)0;
    SGM_TRY(sgm_enter_c_locale(&before));
    const sgm_status status = sgm_scan_table(table, false, true);
    sgm_leave_c_locale(before);
    const sgm_signal *whole = table->recording->whole;
    if (status != SGM_OK ||
        (table->length == whole->length && table->channel_count == whole->channel_count))
        return status;
    table->store.is_whole = false;
    return sgm_fail(SGM_ERROR_FILE, "%s: has changed since it was opened; open it again",
                    table->recording->file.path);
}

static sgm_status read_table(sgm_recording *recording, sgm_sample_run run, void *samples)
{
    sgm_text_table *table = recording->state;
    if (!table->store.is_whole)
        SGM_TRY(store_values(table));
    return sgm_value_store_read(&table->store, run.first * table->channel_count,
                                run.count * table->channel_count, samples);
}

static void close_table(void *state)
{
    sgm_text_table *table = state;
    for (int i = 0; i < table->width && table->columns; i++)
        free(table->columns[i].name);
    free(table->columns);
    free(table->missing);
    sgm_free_sample(&table->sample);
    sgm_value_store_free(&table->store);
    free(table);
}

const sgm_file_format sgm_table_format = {
    .recognises = is_table,
    .open = open_table,
    .read = read_table,
    .close = close_table,
    .storage = sgm_table_storage,
    .extensions = ".csv .tsv .txt",
    .start = sgm_table_start,
    .write = sgm_table_write,
    .discard = free,
};
